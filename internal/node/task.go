package node

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/shell"
)

// The real kubelet's limits on a termination message.
const (
	maxMessage                         = 4096
	maxMessageFromLog, maxMessageLines = 2048, 80
)

// task is one run of a container: its command, hooks and probes.
type task struct {
	worker    *worker
	container *container
	// pod and spec are as they were at its start.
	pod   *corev1.Pod
	spec  *corev1.Container
	image image
	env   environment
	log   *log
	// ctx lasts while it runs.
	ctx    context.Context
	cancel context.CancelFunc

	// shell is made on first use, because most containers never need one. files is nil until then.
	shell func() *shell.Container
	files atomic.Pointer[filetree.Files]
	names network.Names
	// opaque says that a program of which we know nothing is at work in it.
	opaque atomic.Bool
	// termed is closed on SIGTERM.
	termed chan struct{}

	// mapped is nil unless its image is.
	mapped *MappedImage
	// real says that it has started a real program as its own process.
	real atomic.Bool

	// The kubelets' mutex guards these. process is nil while no such program runs.
	answers answers
	process Process
	// occupied says that one runs or is starting, and asides counts those that have run beside it.
	occupied bool
	asides   int
}

func (w *worker) launch(pod *corev1.Pod, c *container) (life, *corev1.ContainerStateWaiting) {
	if _, err := reference.ParseNormalizedNamed(c.spec.Image); err != nil {
		message := fmt.Sprintf("Failed to apply default image tag %[1]q: couldn't parse image name %[1]q: %v", c.spec.Image, err)
		w.warn(c, "InspectFailed", message)
		return life{}, &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: message}
	}
	env, err := w.environment(pod, c.spec)
	if err != nil {
		w.warn(c, "Failed", "Error: "+err.Error())
		return life{}, &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: err.Error()}
	}
	if runtime := w.kubelets.runtime; runtime != nil && runtime.Holds(idOf(pod, c.spec.Name)) {
		return life{}, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "a step has killed it, and none has started it"}
	}
	t := &task{
		worker: w, container: c, pod: pod, spec: c.spec, image: imageOf(c.spec), env: env, answers: c.behaviour.answers,
		log: w.newLog(c.spec.Name), termed: make(chan struct{}), mapped: w.kubelets.mapped(c.spec), names: network.NamesOf(pod, w.address()),
	}
	t.ctx, t.cancel = context.WithCancel(w.ctx)
	t.shell = sync.OnceValue(t.newShell)
	if !c.behaviour.ownCommand {
		t.becomeOpaque()
	}
	if exceedsMemory(c.spec, t.answers.usage) {
		go t.update((*machine).killForMemory)
	}
	if c.behaviour.ownCommand {
		go t.runCommand()
	}
	return t.beginChecks(c.behaviour.ready), nil
}

func (t *task) unmodelled(what string) {
	t.worker.kubelets.unmodelled(t.title() + ": " + t.masked(what))
}

func (t *task) title() string {
	return fmt.Sprintf("container %s of image %s", t.spec.Name, t.spec.Image)
}

// masked takes the credentials of the pod's namespace out of a text that may quote its script's values.
func (t *task) masked(text string) string {
	secrets, _ := t.worker.kubelets.secrets.Secrets(t.pod.Namespace).List(labels.Everything()) // a cache does not fail
	var credentials []string
	for _, secret := range secrets {
		credentials = append(credentials, redact.Credentials(secret.Data)...)
	}
	return redact.Text(redact.Masker(credentials).Replace(text))
}

// update tells the machine of something, unless the task has ended.
func (t *task) update(change func(*machine, *container)) {
	w := t.worker
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	if w.ctx.Err() != nil {
		return
	}
	if w.machine.advance(w.kubelets.clock.Now()); t.ctx.Err() == nil {
		change(w.machine, t.container)
		w.machine.settle()
		if t.process != nil && t.ctx.Err() == nil && t.container.isReady() {
			t.process.Ready()
		}
	}
	w.poke()
}

func (t *task) terminate() { close(t.termed) }

func (t *task) end(code int32) (message string) {
	t.cancel()
	t.log.close()
	if files := t.files.Load(); files != nil {
		written, _ := files.ReadFile(t.spec.TerminationMessagePath) // no file is no message
		message = string(written[max(0, len(written)-maxMessage):])
	}
	// A real program's last words hold addresses, which differ from run to run.
	if message == "" && code != 0 && !t.real.Load() && t.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = t.log.tail(maxMessageLines)
		message = message[max(0, len(message)-maxMessageFromLog):]
	}
	return strings.ToValidUTF8(message, "\uFFFD")
}
