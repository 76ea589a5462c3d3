package kube

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// logDir is where the host keeps the logs, as seen from the director's folder.
const logDir = "../logs"

// envtestLauncher has envtest start etcd or the API server. envtest offers neither the process nor its end,
// and lets it outlive us. So it is given a shim to start (see [RunShim]), which reports its pid on the
// output pipe and becomes the program. The pipe closes when the program ends.
type envtestLauncher struct {
	executable string
	env        []string
	cluster    *Cluster

	mu  sync.Mutex
	pid int
	// resume is set while the process is paused, until resumeAt.
	resume   *time.Timer
	resumeAt time.Time
}

func (l *envtestLauncher) start(start link.Start) error {
	name := logs.Base(start.Process)
	dir, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	shim, err := l.prepareFolder(dir, start)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(logDir, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(logDir, logs.File(start.Process)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	pipe, output, err := os.Pipe()
	if err != nil {
		log.Close()
		return err
	}
	server, failed := l.server(start, shim, dir, output), make(chan error, 1)
	go func() {
		// This returns only once the program is healthy or gone, which the probe and the pipe tell too.
		failed <- server.Start()
		output.Close()
	}()
	lines := bufio.NewReader(pipe)
	first, _ := lines.ReadString('\n')
	output.Close()
	pid, err := strconv.Atoi(strings.TrimSpace(first))
	if err != nil {
		log.Close()
		pipe.Close()
		return fmt.Errorf("envtest: %w", cmp.Or(<-failed, err))
	}
	l.mu.Lock()
	l.pid = pid
	l.mu.Unlock()
	go func() {
		crashed := copyLog(log, lines)
		log.Close()
		pipe.Close()
		l.mu.Lock()
		l.pid = 0
		l.resumeLocked()
		l.mu.Unlock()
		l.cluster.Exited(link.Exited{Process: start.Process, Status: "its output closed", Crashed: crashed})
	}()
	return nil
}

// prepareFolder writes the program's files and the shim, and returns the shim's path.
func (l *envtestLauncher) prepareFolder(dir string, start link.Start) (string, error) {
	target, err := json.Marshal(shimTarget{Executable: l.executable, Env: slices.Concat(l.env, start.Env), Parent: os.Getpid()})
	if err != nil {
		return "", err
	}
	start.Files[shimTargetFile] = target
	if err := start.WriteFiles(dir); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	shim := filepath.Join(dir, shimName)
	if err := os.Symlink(self, shim); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return shim, nil
}

// server describes the program to envtest. Args is deprecated, but the only way to have exactly the flags
// of virtual time, with none of envtest's defaults.
func (l *envtestLauncher) server(start link.Start, shim, dir string, output io.Writer) interface{ Start() error } {
	// The step or the boot decides when a start has taken too long.
	const noTimeout = 24 * time.Hour
	templates := make([]string, len(start.Args))
	for i, arg := range start.Args {
		templates[i] = strings.ReplaceAll(arg, "{{", `{{"{{"}}`)
	}
	if start.Program == reconcilers.Etcd {
		// With flags of our own, envtest uses the URL only to ask for etcd's health.
		health := &url.URL{Scheme: "http", Host: l.cluster.replicas[start.Process].address(etcdHealthPort).String()}
		return &envtest.Etcd{
			Path: shim, URL: health, DataDir: dir, Out: output, Err: output, StartTimeout: noTimeout,
			Args: templates, //nolint:staticcheck,nolintlint // see above; staticcheck does not always see the deprecation
		}
	}
	address := l.cluster.apiServerAddress
	return &envtest.APIServer{
		Path: shim, EtcdURL: l.cluster.etcdURL(), CertDir: dir, Out: output, Err: output, StartTimeout: noTimeout,
		Args: templates, //nolint:staticcheck,nolintlint // see above; staticcheck does not always see the deprecation
		SecureServing: envtest.SecureServing{
			ListenAddr: envtest.ListenAddr{Address: address.Addr().String(), Port: strconv.Itoa(int(address.Port()))},
			Authn:      tokenFileAuthn{},
		},
	}
}

// copyLog copies until the program ends, and reports whether it panicked.
func copyLog(log io.Writer, output *bufio.Reader) (crashed bool) {
	for {
		line, err := output.ReadString('\n')
		// A full disk must not stop the reading, or the program would block.
		_, _ = io.WriteString(log, line)
		crashed = crashed || logs.Crash.MatchString(line)
		if err != nil {
			return crashed
		}
	}
}

func (l *envtestLauncher) signal(signal link.Signal) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if signal.Graceful {
		return l.sendLocked(syscall.SIGTERM)
	}
	return l.sendLocked(syscall.SIGKILL)
}

func (l *envtestLauncher) pause(pause link.Pause) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	until := time.Now().Add(pause.For)
	if l.resume != nil {
		if until.Before(l.resumeAt) {
			return nil
		}
		l.resume.Stop()
	}
	l.resumeAt = until
	l.resume = time.AfterFunc(pause.For, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.resumeAt.Equal(until) {
			l.resumeLocked()
		}
	})
	return l.sendLocked(syscall.SIGSTOP)
}

func (l *envtestLauncher) resumeLocked() {
	if l.resume != nil {
		l.resume.Stop()
		l.resume = nil
		_ = l.sendLocked(syscall.SIGCONT) // it is our child, so this can only find it gone
	}
}

func (l *envtestLauncher) sendLocked(signal syscall.Signal) error {
	if l.pid == 0 {
		return nil
	}
	if err := syscall.Kill(l.pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("sending %v: %w", signal, err)
	}
	return nil
}

// tokenFileAuthn keeps envtest from adding client certificates. The flags name a token file already.
type tokenFileAuthn struct{}

func (tokenFileAuthn) Configure(string, *envtest.Arguments) error { return nil }
func (tokenFileAuthn) Start() error                               { return nil }
func (tokenFileAuthn) Stop() error                                { return nil }
func (tokenFileAuthn) AddUser(envtest.User, *rest.Config) (*rest.Config, error) {
	return nil, errors.New("users are fixed by the token file")
}
