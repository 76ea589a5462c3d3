package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/shell"
)

func (t *task) newShell() *shell.Container {
	w, files := t.worker, shell.NewFiles()
	// The root is new, and has room.
	for _, name := range t.image.files {
		_ = files.WriteFile(name, nil)
	}
	workDir, env := t.spec.WorkingDir, environment{}
	if t.mapped != nil {
		t.unpack(files)
		workDir = cmp.Or(workDir, t.mapped.WorkDir)
		maps.Copy(env, t.mapped.Env)
	}
	maps.Copy(env, t.env)
	for name, content := range t.names.Files(false) {
		_ = files.WriteFile("/"+name, content)
	}
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	t.mountInto(files)
	t.files.Store(files)
	security := securityOf(t.pod, t.spec)
	if ptr.Deref(security.ReadOnlyRootFilesystem, false) {
		files.Seal()
	}
	if limit, limited := t.spec.Resources.Limits[corev1.ResourceEphemeralStorage]; limited {
		files.Disk().Watch(limit.Value(), func() { t.unmodelled("it outgrows its ephemeral-storage, for which a kubelet would evict it") })
	}
	usualUser := int64(shell.UnknownUser)
	if t.image.bare {
		usualUser = 0
	}
	box := &shell.Container{
		Files: files, Env: env.list(), WorkDir: workDir,
		Hostname: t.names.Hostname, FullName: t.names.FullName, Address: w.address().String(),
		User: ptr.Deref(security.RunAsUser, usualUser), Group: ptr.Deref(security.RunAsGroup, usualUser),
		Bare: t.image.bare, BusyBox: t.image.busyBox,
		Network: w.kubelets.Network.SeenFrom(t.names, w.address()), Namespace: w.namespace(),
		Answer: t.answerCommand, MayHave: func(name string) bool { return t.mayHave(files, name) }, MayRunMore: t.mayRunMore, Assume: t.unmodelled,
	}
	if w.kubelets.runtime != nil {
		box.ProgramMark, box.Launch = link.ProgramMark, t.runProgram
	}
	context.AfterFunc(t.ctx, box.Kill)
	return box
}

// securityOf lays a container's settings over its pod's.
func securityOf(pod *corev1.Pod, spec *corev1.Container) corev1.SecurityContext {
	own, shared := ptr.Deref(spec.SecurityContext, corev1.SecurityContext{}), ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	own.RunAsUser = cmp.Or(own.RunAsUser, shared.RunAsUser)
	own.RunAsGroup = cmp.Or(own.RunAsGroup, shared.RunAsGroup)
	own.RunAsNonRoot = cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot)
	own.SeccompProfile = cmp.Or(own.SeccompProfile, shared.SeccompProfile)
	own.AppArmorProfile = cmp.Or(own.AppArmorProfile, shared.AppArmorProfile)
	return own
}

func (w *worker) namespace() *shell.Namespace {
	if !w.sharesProcesses() {
		return &shell.Namespace{}
	}
	if w.processes == nil {
		w.processes = &shell.Namespace{Shared: true}
	}
	return w.processes
}

func (w *worker) sharesProcesses() bool {
	return ptr.Deref(w.pod.Spec.ShareProcessNamespace, false) || w.pod.Spec.HostPID
}

// systemFolders have files in every image.
var systemFolders = []string{"/etc/", "/proc/", "/sys/", "/usr/", "/bin/", "/sbin/", "/lib/", "/lib64/", "/dev/"}

func (t *task) mayHave(files *filetree.Files, name string) bool {
	at, _ := files.Locate(name, true)
	if disk := at.Disk(); disk != files.Disk() && !at.IsWayToMount() {
		return disk.Incomplete()
	}
	isSystem := slices.ContainsFunc(systemFolders, func(folder string) bool { return strings.HasPrefix(name, folder) })
	return t.opaque.Load() && !t.image.modelled || isSystem || name == "/*" || !t.image.bare && !strings.HasPrefix(name, "/tmp/")
}

func (t *task) mayRunMore() bool {
	w := t.worker
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	isOpaque := func(t *task) bool { return t.opaque.Load() }
	return isOpaque(t) || t.pod.Spec.HostPID || w.sharesProcesses() && slices.ContainsFunc(w.tasks(), isOpaque)
}

// becomeOpaque notes that a program of which we know nothing is at work. The kubelets' mutex is held.
func (t *task) becomeOpaque() {
	t.opaque.Store(true)
	for mount, volume := range mounts(t.pod, t.spec) {
		if !mount.ReadOnly && projections(volume) == nil && !t.image.modelled {
			tree, _ := t.worker.tree(t.pod, volume)
			tree.Disk().MarkIncomplete()
		}
	}
}

func (t *task) answerCommand(ctx context.Context, argv []string, stdout io.Writer) (exit int32, answered bool) {
	answer, scripted := t.execAnswer(argv)
	if !scripted {
		return 0, false
	}
	return t.play(ctx, answer, stdout), true
}

func (t *task) run(ctx context.Context, command shell.Command) shell.Result {
	process := t.shell().Start(command)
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
	return process.Wait()
}

// runCommand is the container's first process.
func (t *task) runCommand() {
	defer t.retire()
	result := t.run(t.ctx, shell.Command{Args: t.command(), Stdout: t.log, Stderr: t.log, Init: true})
	t.update(func(m *machine, c *container) {
		unknown := result.Unknown
		if unknown == nil {
			m.ended(c, result.Exit)
			return
		}
		t.becomeOpaque()
		c.behaviour.termAfter = 0
		endsPod := c.role == regular && !c.restartsAfter(0, t.pod.Spec.RestartPolicy)
		switch {
		case !c.termAt.IsZero():
			t.assume("it is taken to end on SIGTERM", unknown, "onTerm: {exit: 0}")
		case unknown.Rest == shell.FailureLeft:
			t.undecided("its script then fails on every path", unknown, "run: 1s, exit: 1")
		case endsPod && unknown.Rest == shell.SomethingLeft:
			t.undecided("the rest of its script decides how the pod ends", unknown, "run: 10s, exit: 0")
		case c.role == initializer:
			t.assume("it is taken to succeed at once", unknown, "run: 1s")
			m.ended(c, 0)
		case unknown.InScript || unknown.Command == nil:
			t.assume("it is taken to run on", unknown, "run: forever")
		}
	})
}

// FinishUnknown ends with success those of a hook's containers that run what Lockstep does not know. The pod is the
// hook itself, or belongs to it.
func (k *Kubelets) FinishUnknown(hook types.UID) {
	k.mu.Lock()
	var tasks []*task
	for _, key := range slices.SortedFunc(maps.Keys(k.pods), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		w := k.pods[key]
		if w.pod.UID == hook || slices.ContainsFunc(w.pod.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == hook }) {
			tasks = append(tasks, w.tasks()...)
		}
	}
	k.mu.Unlock()
	for _, t := range tasks {
		t.update(func(m *machine, c *container) {
			if !t.opaque.Load() || t.real.Load() || c.role != regular {
				return
			}
			for found := range k.undecided.Range {
				if found.(Undecided).Container == t.title() {
					k.undecided.Delete(found)
				}
			}
			t.unmodelled("it belongs to a chart's hook, and is taken to succeed at once. Map its image to run it")
			m.ended(c, 0)
		})
	}
}

// assume lists a guess. settings are those of a rule that would settle it, unless an answer to a command would.
func (t *task) assume(guess string, unknown *shell.Unknown, settings string) {
	t.unmodelled(fmt.Sprintf("%s, since Lockstep does not know %s. %s", guess, unknown.What, t.remedy(unknown, settings)))
}

func (t *task) remedy(unknown *shell.Unknown, settings string) string {
	remedy := fmt.Sprintf("The pod rule {container: %s, %s} would settle it", t.spec.Name, settings)
	if unknown.Command != nil && unknown.InScript && !strings.HasPrefix(settings, "exec") {
		remedy += ", or one with " + answerTo(unknown.Command)
	}
	return remedy
}

// answerTo leaves out the arguments, which may be passwords.
func answerTo(command []string) string {
	return fmt.Sprintf("exec: [{command: %q, stdout: …}]", command[0]+"*")
}

// Undecided is a container whose script could not be followed, and for which no guess is right.
type Undecided struct{ Container, Reason string }

func (u Undecided) String() string { return u.Container + ": " + u.Reason }

// undecided keeps the run from passing.
func (t *task) undecided(why string, unknown *shell.Unknown, settings string) {
	found := Undecided{t.title(), t.masked(fmt.Sprintf("Lockstep does not know %s, and %s. %s", unknown.What, why, t.remedy(unknown, settings)))}
	t.worker.kubelets.undecided.Store(found, nil)
	t.worker.kubelets.unmodelled(found.String())
}

// Undecided returns those so far, in order.
func (k *Kubelets) Undecided() (list []Undecided) {
	for found := range k.undecided.Range {
		list = append(list, found.(Undecided))
	}
	slices.SortFunc(list, func(a, b Undecided) int { return cmp.Compare(a.String(), b.String()) })
	return list
}
