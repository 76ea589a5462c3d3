// Package link is the conversation between the host, which owns a simulation's processes, and the
// director, which runs among them.
//
// Messages are lines of JSON. In virtual time they travel over the simulated network, so they arrive at
// an exact point of the run. The order is:
//
//	host      Plan
//	director  Start, for each process of the cluster; then Booted
//	host      Nodes
//	director  Next
//	host      Play
//	director  Next, for each step; between them Start, Signal, Pause, Stall and Project, as the steps demand
//	host      Steps, for each Next
//	director  Done
//
// A test binary takes the place of the steps. After the first Next, the host sends Tests, the director answers with Up,
// and the host starts the binary. Play follows when that has set itself up, and empty Steps when it has ended.
// Meanwhile the host sends a Server for each API server that it starts or stops, and the director a Tap for each port.
// A Focus comes when the spec begins that is to be disturbed.
//
// A snapshot can be taken after Booted, after each Next, and at any time after a test binary has set itself up.
//
// The host sends Exited whenever a process ends a Log for each ReadLog and a Volume for each ReadVolume, and answers nothing else.
package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Where the two ends are in virtual time. The director gives other processes addresses from FirstAddress on.
var (
	HostAddress     = netip.MustParseAddrPort("10.1.0.1:7000")
	DirectorAddress = netip.MustParseAddr("10.1.0.2")
	TestAddress     = netip.MustParseAddr("10.1.0.3")
	FirstAddress    = netip.MustParseAddr("10.1.1.1")
)

// In virtual time, the connections to the addresses of nodes, Services and pods lead to the director's GatewayAddress.
var (
	SimulatedAddresses = []netip.Prefix{netip.MustParsePrefix("10.2.0.0/16"), netip.MustParsePrefix("10.96.0.0/12"), netip.MustParsePrefix("10.128.0.0/9")}
	GatewayAddress     = netip.AddrPortFrom(DirectorAddress, 7001)
)

// In virtual time, the connections to the API server's Service lead to the API proxy.
var (
	APIService      = netip.MustParseAddr("10.96.0.1")
	APIProxyAddress = netip.AddrPortFrom(DirectorAddress, 20001)
)

// APIHosts are the ways in which URLs name the API proxy in virtual time.
var APIHosts = []string{
	APIProxyAddress.String(), APIService.String(), APIService.String() + ":443",
	"kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc:443", "kubernetes.default.svc.cluster.local",
}

// RolloutTime is how long the pods of one Controller may take to come up.
const RolloutTime = 4 * time.Minute

// RealClockDescriptor is the director's end of the link under the real clock, a Unix socket.
const RealClockDescriptor = 3

// TraceFile is written by the director, in its working directory.
const TraceFile = "trace.jsonl"

// Message has exactly one field set.
type Message struct {
	Plan   *Plan   `json:"plan,omitempty"`
	Nodes  *Nodes  `json:"nodes,omitempty"`
	Play   *Play   `json:"play,omitempty"`
	Steps  *Steps  `json:"steps,omitempty"`
	Exited *Exited `json:"exited,omitempty"`
	Tests  *Tests  `json:"tests,omitempty"`
	Server *Server `json:"server,omitempty"`
	Focus  *Focus  `json:"focus,omitempty"`
	Log    *Log    `json:"log,omitempty"`
	Volume *Volume `json:"volume,omitempty"`

	Start   *Start   `json:"start,omitempty"`
	Signal  *Signal  `json:"signal,omitempty"`
	Pause   *Pause   `json:"pause,omitempty"`
	Stall   *Pause   `json:"stall,omitempty"`
	ReadLog *ReadLog `json:"readLog,omitempty"`
	// ReadVolume asks for the Files of the volume that has this number as Shared.
	ReadVolume int `json:"readVolume,omitempty"`
	// Barriers replace the last ones.
	Barriers *Barriers `json:"barriers,omitempty"`
	// Project brings the volumes of a running process up to date.
	Project *Project `json:"project,omitempty"`
	Booted  *Booted  `json:"booted,omitempty"`
	Next    *Next    `json:"next,omitempty"`
	Done    *Done    `json:"done,omitempty"`
	Up      *Up      `json:"up,omitempty"`
	Tap     *Tap     `json:"tap,omitempty"`
	// Credentials are values of a Secret, which the host masks in what it saves of the programs' words.
	Credentials *[]string `json:"credentials,omitempty"`
	// Unmodelled is what a cluster that stays up has leant on, and is not modelled.
	Unmodelled string `json:"unmodelled,omitempty"`
}

// Plan is the cluster to boot. In virtual time it holds no path of the machine.
type Plan struct {
	// Programs are etcd, kube-apiserver, kube-controller-manager, kube-scheduler, and then the scenario's.
	// Each comes after those that it requires. There are none for a test binary that is given no cluster.
	Programs []Program `json:"programs"`
	// Nodes are registered during the boot if programs run in pods, and otherwise after it.
	Nodes []scenarios.NodeGroup `json:"nodes,omitempty"`
	// ForTests says that a test binary will drive the runs.
	ForTests bool `json:"forTests,omitempty"`
}

// RolloutTime is how much longer the boot may take for the programs that run in pods. It is 0 without any.
func (p Plan) RolloutTime() (total time.Duration) {
	for _, program := range p.Programs {
		if len(program.Controller.Images) > 0 {
			total += RolloutTime
		}
	}
	return total
}

// SetUpTime is how long before the date of a scenario's first step its cluster begins to boot.
func (p Plan) SetUpTime() time.Duration { return time.Minute + p.RolloutTime() }

// Program is a Controller with the scenario's changes applied.
type Program struct {
	Controller reconcilers.Controller `json:"controller"`
	Replicas   int                    `json:"replicas"`
	// Manifests are the objects that its source deploys.
	Manifests []json.RawMessage `json:"manifests,omitempty"`
	// Upgrades has those of the other versions that steps start.
	Upgrades map[string][]json.RawMessage `json:"upgrades,omitempty"`
	// Files are those of the source that its images hold, by version and then by path.
	Files map[string]map[string][]byte `json:"files,omitempty"`
	// Executable is set under the real clock for etcd and kube-apiserver, which envtest starts.
	Executable string `json:"executable,omitempty"`
	// ExecutableEnv goes with Executable.
	ExecutableEnv []string `json:"executableEnv,omitempty"`
	// OwnRoot says that the program sees its folder as "/". Otherwise only relative paths lead there.
	OwnRoot bool `json:"ownRoot,omitempty"`
}

// Nodes are those to register after the boot.
type Nodes struct {
	Groups []scenarios.NodeGroup `json:"groups,omitempty"`
}

// Next asks for what comes next, or with Rest for all the steps that are left.
type Next struct {
	Rest bool `json:"rest,omitempty"`
}

// Steps has none after the last.
type Steps struct {
	List []scenarios.Step `json:"list,omitempty"`
}

// Play is the run to play on the booted cluster.
type Play struct {
	// Run is its outline.
	Run scenarios.Run `json:"run"`
	// Header lacks only BootHash, which the director knows.
	Header trace.Header `json:"header"`
	// StayUp asks for the run's pod rules without its steps, and for no trace. The director answers
	// with Up, and later with Booted if the cluster fails.
	StayUp bool `json:"stayUp,omitempty"`
}

// Exited reports the end of a process, whatever caused it.
type Exited struct {
	Process string `json:"process"`
	// Status is "exit status 2" or "signal: killed".
	Status string `json:"status"`
	// Crashed says that its log ends in a panic or a fatal error.
	Crashed bool `json:"crashed,omitempty"`
}

// Start runs a program in the folder of a replica. The folder outlives the process.
type Start struct {
	// Process is the replica, such as "kueue/0".
	Process string `json:"process"`
	// Program and Version choose the build. An empty Version is that of the Plan.
	Program string `json:"program"`
	Version string `json:"version,omitempty"`
	// Address is its own in virtual time.
	Address netip.Addr `json:"address,omitzero"`
	Args    []string   `json:"args,omitempty"`
	Env     []string   `json:"env,omitempty"`
	// Files are written first. Their names are relative to the folder.
	Files map[string][]byte `json:"files,omitempty"`
	// Container is set for a process in a pod, whose folder is emptied first.
	Container *Container `json:"container,omitempty"`
}

// Container is what a pod gives its process.
type Container struct {
	// Command is the name that the program sees as its own.
	Command  string   `json:"command"`
	Hostname string   `json:"hostname"`
	WorkDir  string   `json:"workDir,omitempty"`
	Volumes  []Volume `json:"volumes,omitempty"`
	// Programs has the name of each that it can start, by path.
	Programs map[string]string `json:"programs,omitempty"`
}

// ProgramMark and a program's name stand for its executable, among files in memory.
const ProgramMark = "\x7fELF lockstep "

// Volume is a folder, or with SubPath a part of it, that a process finds at a path.
type Volume struct {
	At      string `json:"at"`
	SubPath string `json:"subPath,omitempty"`
	// Shared, unless 0, numbers a folder that outlives the process, and that others may mount. It gets the
	// Files only when it is first mounted. Any other volume is the process's own.
	Shared int               `json:"shared,omitempty"`
	Files  map[string][]byte `json:"files,omitempty"`
}

// Project replaces all the files of volumes that are a process's own.
type Project struct {
	Process string   `json:"process"`
	Volumes []Volume `json:"volumes"`
}

// ReadLog asks for what one life of a replica has printed.
type ReadLog struct {
	Process string `json:"process"`
	// Life counts from 0, and From is how many of its bytes are known already.
	Life int   `json:"life"`
	From int64 `json:"from"`
}

// Log has the last of the bytes before End.
type Log struct {
	Text []byte `json:"text"`
	End  int64  `json:"end"`
}

// Signal ends a process: with SIGTERM if Graceful, and otherwise with SIGKILL.
type Signal struct {
	Process  string `json:"process"`
	Graceful bool   `json:"graceful,omitempty"`
}

// Pause keeps a process from running for a while or, as a Stall, now and then one of its goroutines.
type Pause struct {
	Process string        `json:"process"`
	For     time.Duration `json:"for"`
}

// Booted says that the cluster is ready for a Play, or why it is not.
type Booted struct {
	Error string `json:"error,omitempty"`
	// Process is the replica that the error is about, whose last log lines the host adds.
	Process string `json:"process,omitempty"`
	// BadInput says that the error lies in a Controller or its manifests.
	BadInput bool `json:"badInput,omitempty"`
}

// Done says that the trace is complete, outcome included.
type Done struct{}

// Up says that the cluster is ready for a user's own requests.
type Up struct {
	// Kubeconfig is empty if there is no cluster.
	Kubeconfig []byte `json:"kubeconfig"`
	// Env is for a test binary, and has the API servers that it starts trust the proxies.
	Env []string `json:"env,omitempty"`
}

// WriteFiles fills the replica's folder. It also provides what any container has: /tmp, and a name for the loopback address.
func (s Start) WriteFiles(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "tmp"), 0o700); err != nil {
		return err
	}
	all := map[string][]byte{"etc/hosts": []byte("127.0.0.1 localhost\n")}
	maps.Copy(all, s.Files)
	return WriteFiles(dir, all)
}

// WriteFiles makes a folder, and writes files that cannot leave it.
func WriteFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, files[name], 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// Conn is one end of the link.
type Conn struct {
	decoder *json.Decoder

	sending sync.Mutex
	encoder *json.Encoder
}

// NewConn speaks the protocol over a stream, which the caller closes.
func NewConn(stream io.ReadWriter) *Conn {
	return &Conn{decoder: json.NewDecoder(stream), encoder: json.NewEncoder(stream)}
}

// Send writes one message. It is safe for concurrent use.
func (c *Conn) Send(message Message) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.encoder.Encode(message); err != nil {
		return fmt.Errorf("writing to the link: %w", err)
	}
	return nil
}

// Receive waits for the next message. The error wraps io.EOF when the other end has closed the link.
func (c *Conn) Receive() (Message, error) {
	var message Message
	if err := c.decoder.Decode(&message); err != nil {
		return Message{}, fmt.Errorf("reading from the link: %w", err)
	}
	return message, nil
}

// MaxLog is how many bytes of a program's latest output can be read. A real kubelet rotates a log at that size.
const MaxLog = 10 << 20

// NotHTTP is in the warning about a simulated container that has been spoken to in a protocol which it does not know.
const NotHTTP = "not in HTTP, and gets no answer"

// Barriers stand between the programs in pods, which otherwise reach each other directly and past the gateway.
type Barriers struct {
	// Sides has, for each pod that is cut off, a word that it shares with those that it still reaches.
	Sides map[netip.Addr]string `json:"sides,omitempty"`
	// Guarded are those to which a NetworkPolicy may apply. Their connections go through the gateway, which knows.
	Guarded []netip.Addr `json:"guarded,omitempty"`
}
