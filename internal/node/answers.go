package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/shell"
	"github.com/lockstep/lockstep/scenarios"
)

// answers are what rules and steps have scripted for a container.
type answers struct {
	http  []scenarios.HTTPAnswer
	tcp   []scenarios.TCPAnswer
	exec  []scenarios.ExecAnswer
	usage corev1.ResourceList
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
			if json.Valid([]byte(answer.Body)) && strings.IndexAny(strings.TrimSpace(answer.Body), "{[") == 0 {
				w.Header().Set("Content-Type", "application/json")
			}
			for name, value := range answer.Headers {
				w.Header().Set(name, value)
			}
			w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
			_, _ = io.WriteString(w, answer.Body)
			return
		}
	}
	if t.image.serve != nil {
		t.image.serve(t, w, r)
		return
	}
	w.Header().Set(shell.MadeUp, fmt.Sprintf("port %d of container %s", port, t.spec.Name))
}

func (t *task) standIn(port int32) network.StandIn {
	standIn := network.StandIn{
		Handler:      http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { t.serve(w, r, port) }),
		Certificates: t.certificates,
		Unheard: func() {
			t.unmodelled(fmt.Sprintf("a program speaks to its port %d, "+link.NotHTTP+". "+
				"The pod rule {container: %s, tcp: [{port: %[1]d, receive: …, send: …}]} would give one", port, t.spec.Name))
		},
	}
	replies := slices.DeleteFunc(slices.Clone(t.answers.tcp), func(answer scenarios.TCPAnswer) bool { return answer.Port != port })
	if len(replies) > 0 {
		standIn.Reply = func(message string) (string, bool) {
			for _, answer := range replies {
				if images.Matches(cmp.Or(answer.Receive, "*"), strings.ToValidUTF8(message, "?")) {
					return answer.Send, true
				}
			}
			return "", false
		}
	}
	return standIn
}

// certificates are those of the Secrets that the container mounts.
func (t *task) certificates() (found []tls.Certificate) {
	for _, volume := range mounts(t.pod, t.spec) {
		for _, projection := range projections(volume) {
			if projection.Secret == nil {
				continue
			}
			secret, err := t.worker.kubelets.secrets.Secrets(t.pod.Namespace).Get(projection.Secret.Name)
			if err != nil {
				continue
			}
			if pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err == nil {
				found = append(found, pair)
			}
		}
	}
	return found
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

// exec runs a further command in the container. One that cannot be followed succeeds as a whole.
func (t *task) exec(ctx context.Context, what string, command shell.Command) int32 {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	if exit, answered := t.answerCommand(ctx, command.Args, command.Stdout); answered {
		return exit
	}
	result := t.run(ctx, command)
	unknown := result.Unknown
	if unknown == nil {
		return result.Exit
	}
	settings := answerTo(command.Args)
	if unknown.Command != nil {
		settings = answerTo(unknown.Command)
	}
	if unknown.Rest == shell.FailureLeft {
		t.undecided(what+" then fails on every path", unknown, settings)
	} else {
		t.assume(what+" is taken to succeed", unknown, settings)
	}
	return 0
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

// listens is false while the container runs nothing but a script that is followed exactly. The kubelets' mutex is held.
func (t *task) listens() bool {
	return t.opaque.Load() || len(t.answers.http) > 0 || len(t.answers.tcp) > 0
}

// taskAt returns the container that declares the port, or else the pod's program, or else its first regular one.
// Only those that may listen count.
func (k *Kubelets) taskAt(at netip.AddrPort) *task {
	var tasks []*task
	for _, w := range k.addresses[at.Addr()] {
		tasks = append(tasks, w.tasks()...)
	}
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return !t.listens() })
	isPort := func(p corev1.ContainerPort) bool { return p.ContainerPort == int32(at.Port()) }
	for _, fits := range []func(*task) bool{
		func(t *task) bool { return slices.ContainsFunc(t.spec.Ports, isPort) },
		func(t *task) bool { return t.real.Load() },
		func(t *task) bool { return t.container.role == regular },
	} {
		if i := slices.IndexFunc(tasks, fits); i >= 0 {
			return tasks[i]
		}
	}
	return nil
}

func (k *Kubelets) containerAt(at netip.AddrPort) (http.Handler, bool) {
	switch t := k.taskAt(at); {
	case t == nil:
		return nil, false
	case t.real.Load():
		return network.Program(t.programAt(int32(at.Port()))), true
	default:
		return t.standIn(int32(at.Port())), true
	}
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
	if len(change.Usage) > 0 {
		if err := k.offerMetrics(ctx); err != nil {
			return err
		}
	}
	return k.act(ctx, pod, func(w *worker) error {
		tasks := slices.DeleteFunc(w.tasks(), func(t *task) bool {
			return t.spec.Name != change.Container && (change.Container != "" || t.container.role != regular)
		})
		if len(tasks) == 0 {
			return fmt.Errorf("pod %s has no running container%s", pod, strings.TrimSuffix(" "+change.Container, " "))
		}
		for _, t := range tasks {
			t.answers = answers{
				slices.Concat(change.HTTP, t.answers.http), slices.Concat(change.TCP, t.answers.tcp), slices.Concat(change.Exec, t.answers.exec),
				withDefaults(maps.Clone(change.Usage), t.answers.usage),
			}
			t.container.forcedReady = cmp.Or(change.Ready, t.container.forcedReady)
			if exceedsMemory(t.container.spec, t.answers.usage) {
				w.machine.killForMemory(t.container)
			}
		}
		w.machine.settle()
		return nil
	})
}
