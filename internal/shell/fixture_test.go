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

// network has the hosts "web", "late", which takes no connection for 10s, and "slow", which never answers.
type network struct{ began time.Time }

func (network) Knows(name string) bool { return name == "web" || name == "late" || name == "slow" }

func (n network) LookupHost(name string) (shell.Host, error) {
	switch {
	case n.Knows(name):
		return shell.Host{Name: name + ".local", Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}, nil
	case name == "example.com":
		return shell.Host{}, shell.NotModelled(name)
	}
	return shell.Host{}, &net.DNSError{Name: name, IsNotFound: true}
}

func (n network) Connect(ctx context.Context, host, port string) error {
	_, err := n.LookupHost(host)
	switch {
	case host == "slow":
		<-ctx.Done()
		return ctx.Err()
	case port == "81" || host == "late" && time.Since(n.began) < 10*time.Second:
		return syscall.ECONNREFUSED
	}
	return err
}

func (network) Exchange(_ context.Context, _, _, text string) (string, error) {
	if text == "ruok\n" {
		return "imok", nil
	}
	return "", shell.NotModelled("the reply")
}

func (n network) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := n.Connect(r.Context(), r.URL.Hostname(), r.URL.Port()); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	if r.URL.Path == "/any" {
		w.Header().Set(shell.MadeUp, "web")
	}
	if r.URL.Path == "/gone" {
		w.WriteHeader(http.StatusNotFound)
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s%s\n", r.Method, r.URL.Path, body)
	return w.Result(), nil
}

// newContainer has a volume at /data and a read-only one at /config. Of unknown programs, "server" has an answer.
func newContainer(t *testing.T) *shell.Container {
	files, config := shell.NewFiles(), filetree.NewTree()
	script := func(text string) filetree.File { return filetree.File{Data: []byte(text), Perm: 0o755} }
	config.Project(map[string]filetree.File{
		"run.sh":  script("#!/usr/bin/env bash\necho $0 $1 $$\n"),
		"trap.sh": script("trap 'exit 7' TERM\nsleep infinity &\nwait\n"),
		"lib.sh":  script("greet() { echo hi $1; }\nLOADED=1\nreturn 0\nLOADED=2\n"),
		"tool.py": script("#!/usr/bin/python3\n"),
	})
	must(t, files.Mount("/data", filetree.NewTree(), "", false))
	must(t, files.Mount("/config", config, "", true))
	return &shell.Container{
		Files: files, Env: []string{"PAUSE=7", "I=3"}, Hostname: "pod-0", Network: network{time.Now()}, Namespace: &shell.Namespace{}, Bare: true,
		MayHave: func(name string) bool { return strings.HasPrefix(name, "/opt/") },
		Answer: func(ctx context.Context, argv []string, _ io.Writer) (int32, bool) {
			if argv[0] == "server" {
				<-ctx.Done()
			}
			return 0, argv[0] == "server"
		},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bash(script string) []string { return []string{"bash", "-c", script} }
func sh(script string) []string   { return []string{"/bin/sh", "-c", script} }

// example is a command and how it should end. It is killed when patience runs out.
type example struct {
	// script is for bash.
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
			e.args = bash(e.script)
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
				result := p.Wait()
				exit, after := result.Exit, time.Since(start)
				if result.Unknown != nil {
					exit = unknownExit
					fmt.Fprint(&diagnostics, result.Unknown.What)
				}
				if exit != e.exit || out.String() != e.out || after < e.after || after > e.after+e.slack {
					t.Errorf("ended with %d after %v and printed %.200q; want %d, %v and %q\n%.300s", exit, after, out.String(), e.exit, e.after, e.out, diagnostics.String())
				}
			})
		})
	}
}
