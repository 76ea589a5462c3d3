package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/internal/filetree"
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
	// opaque says that a program of which we know nothing is at work in it.
	opaque atomic.Bool
	// termed is closed on SIGTERM.
	termed chan struct{}

	// real says that it runs a program.
	real bool

	// The kubelets' mutex guards these. process is nil until the program has started.
	answers answers
	process Process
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
	if c.behaviour.program && w.kubelets.runtime.Holds(idOf(pod, c.spec.Name)) {
		return life{}, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "a step has killed it, and none has started it"}
	}
	t := &task{
		worker: w, container: c, pod: pod, spec: c.spec, image: imageOf(c.spec), env: env, answers: c.behaviour.answers,
		log: w.newLog(c.spec.Name), termed: make(chan struct{}), real: c.behaviour.program,
	}
	t.ctx, t.cancel = context.WithCancel(w.ctx)
	t.shell = sync.OnceValue(t.newShell)
	t.opaque.Store(!c.behaviour.ownCommand)
	if c.behaviour.ownCommand {
		go t.runCommand()
	} else if t.real {
		go t.runProgram()
	}
	return t.beginChecks(c.behaviour.ready), nil
}

func (t *task) newShell() *shell.Container {
	w, files := t.worker, shell.NewFiles()
	for _, name := range t.image.files {
		_ = files.WriteFile(name, nil) // the root is new, and has room
	}
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	w.mountInto(files, t.spec, t.env)
	t.files.Store(files)
	box := &shell.Container{
		Files: files, Env: slices.Concat(w.serviceVariables(t.pod), t.env.list()), WorkDir: t.spec.WorkingDir, Hostname: hostnameOf(t.pod),
	}
	context.AfterFunc(t.ctx, box.Kill)
	return box
}

func hostnameOf(pod *corev1.Pod) string {
	if pod.Spec.HostNetwork {
		return pod.Spec.NodeName
	}
	return cmp.Or(pod.Spec.Hostname, pod.Name)
}

// run returns the command's exit code and, if a failure may be due to what is not modelled, what that is.
func (t *task) run(ctx context.Context, command shell.Command, unknown shell.StandIn) (code int32, doubt string) {
	box := t.shell()
	network := t.worker.kubelets.Network.SeenFrom(t.pod.Namespace, t.worker.address())
	command.Network, command.Unknown = network, func(ctx context.Context, argv []string, stdout io.Writer) int32 {
		if answer, scripted := t.execAnswer(argv); scripted {
			return t.play(ctx, answer, stdout)
		}
		return unknown(ctx, argv, stdout)
	}
	process := box.Start(command)
	defer context.AfterFunc(ctx, process.Kill)()
	if command.Init {
		go func() {
			select {
			case <-t.termed:
				process.Terminate()
			case <-ctx.Done():
			}
		}()
	}
	result := process.Wait()
	if result.Exit == 0 || ctx.Err() != nil {
		return result.Exit, ""
	}
	if outside := network.Outside(); outside != "" {
		return result.Exit, "it needs " + outside + ", which scripts cannot reach"
	}
	for _, name := range result.Missing {
		mayBeInImage := !t.image.bare && !box.Files.Mounted(name) && !strings.HasPrefix(name, "/tmp/")
		if mayBeInImage || t.opaque.Load() && !t.image.modelled {
			return result.Exit, "it needs " + name + ", which the real image may have or make"
		}
	}
	return result.Exit, ""
}

// runCommand is the container's first process.
func (t *task) runCommand() {
	args := commandOf(t.spec)
	for i, arg := range args {
		args[i] = t.env.expand(arg)
	}
	unknown := t.workForEver
	if t.container.role == initializer {
		unknown = t.succeed
	}
	code, doubt := t.run(t.ctx, shell.Command{Args: args, Stdout: t.log, Stderr: t.log, Init: true}, unknown)
	t.update(func(m *machine, c *container) {
		switch {
		case doubt == "" || !c.termAt.IsZero():
			m.ended(c, code)
		case c.role == initializer:
			t.unmodelled("its command failed, and is taken to have succeeded: " + doubt)
			m.ended(c, 0)
		default:
			t.unmodelled("its command failed, and is taken to run on: " + doubt)
			t.opaque.Store(true)
			c.behaviour.termAfter = 0
		}
	})
}

func (t *task) workForEver(ctx context.Context, _ []string, _ io.Writer) int32 {
	t.opaque.Store(true)
	<-ctx.Done()
	return exitTerminated
}

func (t *task) succeed(_ context.Context, argv []string, _ io.Writer) int32 {
	t.unmodelled(fmt.Sprintf("%q is not modelled, and is taken to succeed at once", argv[0]))
	return 0
}

func (t *task) unmodelled(what string) {
	t.worker.kubelets.unmodelled(fmt.Sprintf("container %s of image %s: %s", t.spec.Name, t.spec.Image, what))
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
	if message == "" && code != 0 && t.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = t.log.tail(maxMessageLines)
		message = message[max(0, len(message)-maxMessageFromLog):]
	}
	return strings.ToValidUTF8(message, "\uFFFD")
}
