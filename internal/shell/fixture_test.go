package shell_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/shell"
)

const (
	unknownExit = 99
	patience    = time.Hour
)

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// network has one host, "web", and another, "slow", that never answers.
type network struct{}

func (network) LookupHost(ctx context.Context, name string) ([]netip.Addr, error) {
	switch name {
	case "web":
		return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
	case "slow":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return nil, &net.DNSError{Name: name, IsNotFound: true}
}

func (n network) Connect(ctx context.Context, hostPort string) error {
	host, port, _ := net.SplitHostPort(hostPort)
	if _, err := n.LookupHost(ctx, host); err != nil || port == "80" || port == "" {
		return err
	}
	return syscall.ECONNREFUSED
}

func (n network) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := n.Connect(r.Context(), net.JoinHostPort(r.URL.Hostname(), r.URL.Port())); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	if r.URL.Path == "/gone" {
		w.WriteHeader(http.StatusNotFound)
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s%s\n", r.Method, r.URL.Path, body)
	return w.Result(), nil
}

// newContainer has a volume at /data and a read-only one at /config. Of unknown programs, only "server" keeps running.
func newContainer(t *testing.T) *shell.Container {
	files, config := shell.NewFiles(), filetree.NewTree()
	config.Project(map[string][]byte{
		"run.sh":  []byte("#!/usr/bin/env bash\necho $0 $1 $$\n"),
		"trap.sh": []byte("trap 'exit 7' TERM\nsleep infinity &\nwait\n"),
		"lib.sh":  []byte("greet() { echo hi $1; }\nLOADED=1\nreturn 0\nLOADED=2\n"),
		"tool.py": []byte("#!/usr/bin/python3\n"),
	})
	must(t, files.Mount("/data", filetree.NewTree(), "", false))
	must(t, files.Mount("/config", config, "", true))
	return &shell.Container{
		Files: files, Env: []string{"PAUSE=7", "I=3"}, Hostname: "pod-0", Network: network{},
		Unknown: func(ctx context.Context, argv []string, _ io.Writer) int32 {
			if len(argv) > 0 && argv[0] == "server" {
				<-ctx.Done()
			}
			return unknownExit
		},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sh(script string) []string { return []string{"/bin/sh", "-c", script} }

// example is a command and how it should end. It is killed when patience runs out.
type example struct {
	script    string
	args      []string
	notInit   bool
	terminate time.Duration

	out   string
	exit  int32
	after time.Duration
	slack time.Duration // how much later it may end
}

// check runs each example in a bubble, which also fails if a goroutine is left.
func check(t *testing.T, examples []example) {
	for _, e := range examples {
		if e.args == nil {
			e.args = sh(e.script)
		}
		name := strings.Join(e.args, " ")
		t.Run(name[:min(len(name), 100)], func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out, diagnostics transcript
				start := time.Now()
				p := newContainer(t).Start(shell.Command{Args: e.args, Stdout: &out, Stderr: &diagnostics, Init: !e.notInit})
				defer time.AfterFunc(patience, p.Kill).Stop()
				if e.terminate > 0 {
					defer time.AfterFunc(e.terminate, p.Terminate).Stop()
				}
				exit, after := p.Wait().Exit, time.Since(start)
				if exit != e.exit || out.String() != e.out || after < e.after || after > e.after+e.slack {
					t.Errorf("ended with %d after %v and printed %.200q; want %d, %v and %q\n%.300s", exit, after, out.String(), e.exit, e.after, e.out, diagnostics.String())
				}
			})
		})
	}
}
