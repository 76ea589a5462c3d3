package node

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/apiserver/pkg/util/flushwriter"
	streams "k8s.io/client-go/tools/remotecommand"
	"k8s.io/kubelet/pkg/cri/streaming/remotecommand"
	"k8s.io/utils/exec"

	"github.com/lockstep/lockstep/internal/shell"
)

// kubeletPort is where the API server asks a kubelet for logs and for exec.
const kubeletPort = 10250

// Listener returns who answers at the address of a pod or a node, if anybody does.
func (k *Kubelets) Listener(at netip.AddrPort) (http.Handler, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if at.Addr() == k.metricsAddress {
		return k.metricsServer(), true
	}
	if at.Port() == kubeletPort && k.nodeAt(at.Addr()) != nil {
		return k.server, true
	}
	return k.containerAt(at)
}

func (k *Kubelets) newServer() http.Handler {
	server := http.NewServeMux()
	server.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	server.HandleFunc("/exec/{namespace}/{pod}/{container}", k.serveExec)
	server.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	server.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		endpoint, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		problem := fmt.Sprintf("the kubelet's /%s is not modelled", endpoint)
		k.unmodelled(problem)
		http.Error(w, problem, http.StatusNotImplemented)
	})
	return server
}

// find returns a container's logs, and its task if it runs.
func (k *Kubelets) find(r *http.Request) (logs containerLogs, running *task, restarting bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w, name := k.pods[types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}], r.PathValue("container")
	if w == nil || w.machine == nil {
		return logs, nil, false
	}
	if i := slices.IndexFunc(w.machine.containers, func(c *container) bool { return c.spec.Name == name }); i >= 0 {
		running, _ = w.machine.containers[i].process.(*task)
		restarting = w.machine.containers[i].waiting.Reason != ""
	}
	return w.logs[name], running, restarting
}

func (k *Kubelets) serveLog(w http.ResponseWriter, r *http.Request) {
	flag := func(name string) bool { return r.FormValue(name) == "true" }
	number := func(name string, usual int64) int64 {
		if value, err := strconv.ParseInt(r.FormValue(name), 10, 64); err == nil {
			return value
		}
		return usual
	}
	logs, _, restarting := k.find(r)
	wanted, problem := logs.latest, "container %q in pod %q is waiting to start"
	if flag("previous") && !restarting {
		wanted, problem = logs.previous, "previous terminated container %q in pod %q not found"
	}
	if wanted == nil {
		http.Error(w, fmt.Sprintf(problem, r.PathValue("container"), r.PathValue("pod")), http.StatusBadRequest)
		return
	}
	query := logQuery{last: int(number("tailLines", -1)), follow: flag("follow"), timestamps: flag("timestamps")}
	query.since, _ = time.Parse(time.RFC3339, r.FormValue("sinceTime")) // the API server has checked it, if there is one
	if since := number("sinceSeconds", 0); since > 0 {
		query.since = k.clock.Now().Add(-seconds(since))
	}
	_ = http.NewResponseController(w).Flush()
	wanted.copyTo(r.Context(), &limitedWriter{flushwriter.Wrap(w), number("limitBytes", math.MaxInt64)}, query)
}

type limitedWriter struct {
	out  io.Writer
	room int64
}

func (l *limitedWriter) Write(data []byte) (int, error) {
	n, err := l.out.Write(data[:min(int64(len(data)), l.room)])
	if l.room -= int64(n); l.room == 0 {
		return n, io.EOF
	}
	return n, err
}

func (k *Kubelets) serveExec(w http.ResponseWriter, r *http.Request) {
	const idleTimeout = 4 * time.Hour
	_, running, _ := k.find(r)
	if running == nil {
		http.Error(w, fmt.Sprintf("container not found (%q)", r.PathValue("container")), http.StatusNotFound)
		return
	}
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, running, "", "", "", r.URL.Query()[corev1.ExecCommandParam], options,
		idleTimeout, protocol.DefaultStreamCreationTimeout, protocol.SupportedStreamingProtocols)
}

// ExecInContainer implements [remotecommand.Executor].
func (t *task) ExecInContainer(ctx context.Context, _ string, _ types.UID, _ string, args []string,
	stdin io.Reader, stdout, stderr io.WriteCloser, tty bool, _ <-chan streams.TerminalSize, _ time.Duration,
) error {
	if tty {
		stderr = stdout
	}
	code := t.exec(ctx, "an exec", shell.Command{Args: args, Stdin: stdin, Stdout: stdout, Stderr: stderr})
	if code != 0 {
		return exec.CodeExitError{Err: fmt.Errorf("exit status %d", code), Code: int(code)}
	}
	return nil
}
