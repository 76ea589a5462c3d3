// Package suite runs a Go test binary in virtual time, together with the programs that it starts, and
// finds out which stalls make one of its specs fail.
package suite

import (
	"errors"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/scenarios"
)

// Suite is a built test package, and how to run it.
type Suite struct {
	Package build.TestPackage
	Program build.TestProgram
	// Assets are the programs that it may start, by name.
	Assets map[string]string
	// Cluster, unless nil, runs beside it.
	Cluster *Cluster
	// Args are the user's flags for the test binary, and Env the user's environment.
	Args, Env []string
	Limits    conductor.Limits
}

// Cluster is one that a test binary finds through KUBECONFIG.
type Cluster struct {
	Recipe host.Recipe
	// Run has its nodes and pod rules.
	Run scenarios.Run
}

// UsesEnvtest says whether a test binary needs Assets.
func UsesEnvtest(program build.TestProgram) bool {
	return slices.Contains(program.Imports, "sigs.k8s.io/controller-runtime/pkg/envtest")
}

func (s *Suite) usesGinkgo() bool {
	return slices.Contains(s.Program.Imports, "github.com/onsi/ginkgo/v2")
}

const (
	// process is the name of the test binary's process and of its folder.
	process = "test"
	// ownDir is where the suite sees that folder, of which each run has a copy.
	ownDir = "/lockstep"

	logsFolder   = "logs"
	logFile      = "test.log"
	ginkgoReport = "ginkgo.json"
)

var address = netip.MustParseAddr("10.1.0.3")

// spec prepares a simulation's empty folder for the test binary.
func (s *Suite) spec(dir string, kubeconfig []byte) (conductor.Spec, error) {
	own := filepath.Join(dir, process)
	err := errors.Join(
		os.MkdirAll(filepath.Join(own, "tmp"), 0o700),
		os.Mkdir(filepath.Join(own, "assets"), 0o700),
		os.WriteFile(filepath.Join(own, "hosts"), []byte("127.0.0.1 localhost\n"+address.String()+" "+process+"\n"), 0o600),
	)
	self := path.Join(ownDir, path.Base(s.Package.ImportPath)+".test")
	// The suite has the machine's files, as under go test, but none that describe the machine.
	mounts := []conductor.Mount{{At: "/", From: "/"}, {At: ownDir, From: "."}, {At: self, From: s.Program.Path}, {At: "/etc/hosts", From: "hosts"}}
	if mounts = append(mounts, conductor.Mount{At: "/etc/resolv.conf", From: "resolv.conf"}); s.Cluster != nil {
		err = errors.Join(err, os.WriteFile(filepath.Join(own, "kubeconfig"), kubeconfig, 0o600),
			os.WriteFile(filepath.Join(own, "resolv.conf"), network.ResolvConf("default"), 0o600))
	}
	for _, hidden := range []string{"/proc", "/sys", "/dev", "/etc/nsswitch.conf", "/etc/localtime", "/var/run/secrets", "/run/secrets"} {
		mounts = append(mounts, conductor.Mount{At: hidden, From: "missing"})
	}
	for name, program := range s.Assets {
		mounts = append(mounts, conductor.Mount{At: path.Join(ownDir, "assets", name), From: program})
	}
	workDir, linkErr := filepath.EvalSymlinks(s.Package.Dir)
	return conductor.Spec{
		Name: process, Address: address, Mounts: mounts, WorkDir: workDir, FullPath: s.fullPath,
		Spec: child.Spec{Path: s.Program.Path, Args: s.args(self), Env: s.env(), Dir: own, Log: filepath.Join(dir, logsFolder, logFile)},
	}, errors.Join(err, linkErr)
}

// args puts the user's last, where they win.
func (s *Suite) args(self string) []string {
	// The timeout is in simulated time, and leaves Ginkgo's own hour the first word.
	args := []string{self, "-test.v", "-test.paniconexit0", "-test.timeout=90m"}
	if s.usesGinkgo() {
		args = append(args, "-ginkgo.no-color", "-ginkgo.json-report="+path.Join(ownDir, ginkgoReport))
	}
	return append(args, s.Args...)
}

func (s *Suite) env() []string {
	own := []string{
		"PWD=" + s.Package.Dir, "TMPDIR=" + ownDir + "/tmp", "XDG_CACHE_HOME=" + ownDir + "/cache", "KUBEBUILDER_ASSETS=" + ownDir + "/assets",
	}
	if s.Cluster != nil {
		own = append(own, "KUBECONFIG="+ownDir+"/kubeconfig", "KUBECACHEDIR="+ownDir+"/cache/kube", "KUBERC=off",
			"PATH="+ownDir+"/assets:"+os.Getenv("PATH"))
	}
	replaced := []string{"GOTMPDIR", "TEST_ASSET_ETCD", "TEST_ASSET_KUBE_APISERVER"}
	for _, variable := range own {
		replaced = append(replaced, nameOf(variable))
	}
	env := slices.DeleteFunc(slices.Clone(s.Env), func(variable string) bool { return slices.Contains(replaced, nameOf(variable)) })
	// Collecting less often saves time and changes no run.
	if !slices.ContainsFunc(env, func(variable string) bool { return nameOf(variable) == "GOGC" }) {
		own = append(own, "GOGC=300")
	}
	return append(env, own...)
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

func (s *Suite) fullPath(trimmed string) string {
	if dir, known := s.Program.SourceDirs[path.Dir(trimmed)]; known {
		return filepath.Join(dir, path.Base(trimmed))
	}
	return trimmed
}
