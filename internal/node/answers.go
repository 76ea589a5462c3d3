package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/shell"
	"github.com/lockstep/lockstep/scenarios"
)

// answers are what rules and steps have scripted for a container.
type answers struct {
	http []scenarios.HTTPAnswer
	exec []scenarios.ExecAnswer
}

func (t *task) scripted() answers {
	t.worker.kubelets.mu.Lock()
	defer t.worker.kubelets.mu.Unlock()
	return t.answers
}

func (t *task) serve(w http.ResponseWriter, r *http.Request, port int32) {
	for _, answer := range t.scripted().http {
		if cmp.Or(answer.Port, port) == port && images.Matches(cmp.Or(answer.Path, "*"), r.URL.Path) {
			t.worker.kubelets.pause(r.Context(), answer.After.Duration)
			w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
			_, _ = io.WriteString(w, answer.Body)
			return
		}
	}
	if t.image.serve != nil {
		t.image.serve(t, w, r)
	}
}

func (t *task) execAnswer(argv []string) (scenarios.ExecAnswer, bool) {
	for _, answer := range t.scripted().exec {
		if images.Matches(cmp.Or(answer.Command, "*"), strings.Join(argv, " ")) {
			return answer, true
		}
	}
	return scenarios.ExecAnswer{}, false
}

func (t *task) play(ctx context.Context, answer scenarios.ExecAnswer, stdout io.Writer) int32 {
	if !t.worker.kubelets.pause(ctx, answer.After.Duration) {
		return exitKilled
	}
	if stdout != nil {
		_, _ = io.WriteString(stdout, answer.Stdout)
	}
	return answer.Exit
}

// exec runs a further command in the container, and returns what [task.run] does.
func (t *task) exec(ctx context.Context, command shell.Command) (code int32, doubt string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	if answer, scripted := t.execAnswer(command.Args); scripted {
		return t.play(ctx, answer, command.Stdout), ""
	}
	return t.run(ctx, command, t.succeed)
}

// tasks returns those of the pod's containers that run.
func (w *worker) tasks() (tasks []*task) {
	if w == nil || w.machine == nil {
		return nil
	}
	for _, c := range w.machine.containers {
		if t, runs := c.process.(*task); runs {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// containerAt returns the container that declares the port, or else the pod's program, or else its first regular one.
func (k *Kubelets) containerAt(at netip.AddrPort) (http.Handler, bool) {
	port := int32(at.Port())
	var tasks []*task
	for _, w := range k.addresses[at.Addr()] {
		if !w.node.down {
			tasks = append(tasks, w.tasks()...)
		}
	}
	i := slices.IndexFunc(tasks, func(t *task) bool {
		return slices.ContainsFunc(t.spec.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port })
	})
	if i < 0 {
		i = slices.IndexFunc(tasks, func(t *task) bool { return t.real })
	}
	if i < 0 {
		i = slices.IndexFunc(tasks, func(t *task) bool { return t.container.role == regular })
	}
	if i < 0 {
		return nil, false
	}
	if tasks[i].real {
		return network.Program(tasks[i].programAt(port)), true
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { tasks[i].serve(w, r, port) }), true
}

// PodAt returns the first pod that has an address, or nothing.
func (k *Kubelets) PodAt(address netip.Addr) types.NamespacedName {
	k.mu.Lock()
	defer k.mu.Unlock()
	if workers := k.addresses[address]; len(workers) > 0 {
		return types.NamespacedName{Namespace: workers[0].pod.Namespace, Name: workers[0].pod.Name}
	}
	return types.NamespacedName{}
}

// Change changes how a pod's running containers answer. It returns once the kubelet has tried to report that.
func (k *Kubelets) Change(ctx context.Context, pod types.NamespacedName, change scenarios.ContainerChange) error {
	return k.act(ctx, pod, func(w *worker) error {
		tasks := slices.DeleteFunc(w.tasks(), func(t *task) bool {
			return t.spec.Name != change.Container && (change.Container != "" || t.container.role != regular)
		})
		if len(tasks) == 0 {
			return fmt.Errorf("pod %s has no running container%s", pod, strings.TrimSuffix(" "+change.Container, " "))
		}
		for _, t := range tasks {
			t.answers = answers{slices.Concat(change.HTTP, t.answers.http), slices.Concat(change.Exec, t.answers.exec)}
			t.container.forcedReady = cmp.Or(change.Ready, t.container.forcedReady)
		}
		w.machine.settle()
		return nil
	})
}
