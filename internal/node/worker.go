package node

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/shell"
)

// statusRetryPeriod is how often the real kubelet goes over the statuses that it could not write.
const statusRetryPeriod = 10 * time.Second

// worker looks after one bound pod. It has a goroutine that plays the pod's events, and one that reports them, so
// that a held request delays neither its containers nor another pod.
type worker struct {
	kubelets *Kubelets
	node     *node
	// pod is the newest version from the watch, which a kubelet that is cut off has not seen.
	pod *corev1.Pod
	// Both are nil until the kubelet has seen the pod. Then it has either admitted or rejected it.
	machine   *machine
	rejection *corev1.PodStatus
	// doubtful marks a rejection that rests on the watch's copy of the Node's labels.
	doubtful bool
	// waiters are closed after the next report.
	waiters []chan<- struct{}

	// These are set when the pod is admitted.
	addresses   addresses
	hostNetwork bool
	allocatable corev1.ResourceList

	logs map[string]containerLogs
	// trees has the pod's own volumes, of which those from the API are due again at refreshAt.
	trees     map[string]*filetree.Tree
	refreshAt time.Time
	tokens    map[tokenPlace]token
	// attached are those of its volumes that the attach-detach controller brings.
	attached []corev1.UniqueVolumeName
	// processes is nil unless its containers share theirs, and one has needed a shell.
	processes *shell.Namespace

	played, reported signal
	ctx              context.Context
	stop             context.CancelFunc
}

// poke follows any change to the pod's machine.
func (w *worker) poke() {
	w.played.raise()
	w.reported.raise()
}

func (w *worker) address() netip.Addr {
	text := w.addresses.pod
	if w.hostNetwork {
		text = w.addresses.host
	}
	address, _ := netip.ParseAddr(text) // nothing can be reached at a Node's address that is none
	return address
}

func oldestFirst(a, b *worker) int {
	return cmp.Or(a.pod.CreationTimestamp.Compare(b.pod.CreationTimestamp.Time),
		cmp.Compare(a.pod.Namespace, b.pod.Namespace), cmp.Compare(a.pod.Name, b.pod.Name))
}

func keyOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

func (k *Kubelets) podChanged(ctx context.Context, pod *corev1.Pod) {
	if pod.Spec.NodeName == "" {
		return
	}
	w := k.pods[keyOf(pod)]
	if w == nil {
		w = &worker{
			kubelets: k, node: k.node(pod.Spec.NodeName), played: newSignal(), reported: newSignal(),
			logs: map[string]containerLogs{}, trees: map[string]*filetree.Tree{}, tokens: map[tokenPlace]token{},
		}
		k.pods[keyOf(pod)], w.node.workers[w] = w, struct{}{}
		w.ctx, w.stop = context.WithCancel(asNode(ctx, pod.Spec.NodeName))
		go k.play(w)
		go k.report(w)
	}
	w.pod = pod
	if w.node.connected() {
		k.deliver(w)
	}
}

func (k *Kubelets) podDeleted(pod *corev1.Pod) {
	if w := k.pods[keyOf(pod)]; w != nil {
		w.stop()
		delete(k.pods, keyOf(pod))
		delete(w.node.workers, w)
		for _, logs := range w.logs {
			logs.latest.close()
		}
		for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if k.runtime != nil {
				k.runtime.Retire(idOf(w.pod, spec.Name))
			}
		}
		w.leaveAddress()
		if len(w.attached) > 0 {
			w.node.poked.raise()
		}
		k.retryResizes(w.node)
	}
}

// deliver shows the kubelet the newest version of a pod.
func (k *Kubelets) deliver(w *worker) {
	switch {
	case w.machine != nil:
		before := w.machine.allocated
		w.machine.observe(w.pod, k.clock.Now())
		if k.resize(w); w.machine.finished || w.machine.allocated != before {
			k.retryResizes(w.node)
		}
		if len(w.pod.Spec.EphemeralContainers) > 0 {
			k.unmodelled("ephemeral containers are not modelled, and never start")
		}
	case w.rejection == nil:
		k.admitOrReject(w, w.node.object)
		w.doubtful = w.rejection != nil && w.rejection.Reason == reasonNodeAffinity
	}
	w.poke()
}

func (k *Kubelets) admitOrReject(w *worker, object *corev1.Node) {
	now, object := k.clock.Now(), k.described(object, w.node)
	if w.rejection = admit(w.pod, object, w.node.activePods(now), now); w.rejection != nil {
		return
	}
	w.hostNetwork, w.allocatable = w.pod.Spec.HostNetwork, object.Status.Allocatable
	w.takeAddress()
	w.machine = newMachine(w.pod, w.addresses, w, now)
	for _, note := range unmodelledIn(w.pod) {
		k.unmodelled(note)
	}
}

// reconsider reads the Node before a pod is rejected for its labels, which the scheduler may have seen sooner.
func (k *Kubelets) reconsider(ctx context.Context, w *worker) {
	ctx, cancel := context.WithTimeout(ctx, podRequestTimeout)
	defer cancel()
	object, err := k.client.CoreV1().Nodes().Get(ctx, w.node.name, metav1.GetOptions{})
	k.mu.Lock()
	defer k.mu.Unlock()
	w.doubtful = false
	if err == nil && w.node.connected() {
		k.admitOrReject(w, object)
	}
	w.poke()
}

func (w *worker) choose(pod *corev1.Pod, spec *corev1.Container, role role) behaviour {
	switch k := w.kubelets; {
	case k.maps(*spec):
		return behaviour{start: defaultStart, run: forever, termAfter: forever, termExit: exitTerminated, ownCommand: true}
	case k.hostsProgram(pod):
		// A rule such as {run: 5s} is about the scenario's pods. It means an operator's sidecar only if it names that.
		return slices.DeleteFunc(slices.Clone(k.rules), func(r *rule) bool { return r.Container == "" }).choose(pod, spec, role)
	default:
		return k.rules.choose(pod, spec, role)
	}
}

// activePods lists the pods that hold some of the node's resources.
func (n *node) activePods(now time.Time) []*corev1.Pod {
	var pods []*corev1.Pod
	for w := range n.workers {
		if w.machine != nil && !terminal(w.pod.Status.Phase) {
			// A late worker must not make its pod seem to hold on. It is poked, in case this moved the next event.
			if reached(w.machine.wake(), now) {
				w.machine.advance(now)
				w.poke()
			}
			if !w.machine.finished {
				pods = append(pods, w.machine.allocated)
			}
		}
	}
	return pods
}

// play has a pod's events happen on time.
func (k *Kubelets) play(w *worker) {
	var next time.Time
	for k.sleep(w.ctx, w.played, next) {
		k.mu.Lock()
		if m, now := w.machine, k.clock.Now(); m != nil {
			if reached(m.wake(), now) {
				m.advance(now)
				w.reported.raise()
			}
			if reached(w.refreshAt, now) {
				w.refreshAt = time.Time{}
				for i := 0; i < len(m.pod.Spec.Volumes) && !m.finished; i++ {
					w.refresh(m.pod, &m.pod.Spec.Volumes[i])
				}
			}
			next = earliest(m.wake(), w.refreshAt)
		}
		k.mu.Unlock()
	}
}

// report keeps the API server up to date with a pod.
func (k *Kubelets) report(w *worker) {
	var retry time.Time
	for k.sleep(w.ctx, w.reported, retry) {
		k.mu.Lock()
		if w.doubtful && w.node.connected() {
			k.mu.Unlock()
			k.reconsider(w.ctx, w)
			continue
		}
		pod, waiters, connected := w.pod, w.waiters, w.node.connected()
		w.waiters, retry = nil, time.Time{}
		k.mu.Unlock()

		if connected {
			if err := k.reportPod(w.ctx, pod, w.status); err != nil && w.ctx.Err() == nil {
				klog.FromContext(w.ctx).Info("The kubelet could not report a pod", "pod", keyOf(pod), "err", err)
				retry = k.clock.Now().Add(statusRetryPeriod)
			}
		}
		for _, waiter := range waiters {
			close(waiter)
		}
	}
}

// status is nil until the kubelet has seen the pod.
func (w *worker) status() *corev1.PodStatus {
	w.kubelets.mu.Lock()
	defer w.kubelets.mu.Unlock()
	if w.machine != nil {
		return new(w.machine.status)
	}
	return w.rejection
}
