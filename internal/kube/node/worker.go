package node

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
)

// statusRetryPeriod is how often the real kubelet goes over the statuses that it could not write.
const statusRetryPeriod = 10 * time.Second

// worker looks after one bound pod. Each has a goroutine, so that a held request delays no other pod.
type worker struct {
	node *node
	// pod is the newest version from the watch, which a kubelet that is cut off has not seen.
	pod *corev1.Pod
	// Both are nil until the kubelet has seen the pod. Then it has either admitted or rejected it.
	machine   *machine
	rejection *corev1.PodStatus
	// doubtful marks a rejection that rests on the watch's copy of the Node's labels.
	doubtful bool
	// waiters are closed after the next report.
	waiters []chan<- struct{}

	poked signal
	stop  context.CancelFunc
	done  chan struct{}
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
		w = &worker{node: k.node(pod.Spec.NodeName), poked: newSignal(), done: make(chan struct{})}
		k.pods[keyOf(pod)], w.node.workers[w] = w, struct{}{}
		ctx, w.stop = context.WithCancel(ctx)
		go k.work(ctx, w)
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
	}
}

// deliver shows the kubelet the newest version of a pod.
func (k *Kubelets) deliver(w *worker) {
	switch {
	case w.machine != nil:
		w.machine.observe(w.pod, k.clock.Now())
	case w.rejection == nil:
		k.admitOrReject(w, w.node.object)
		w.doubtful = w.rejection != nil && w.rejection.Reason == reasonNodeAffinity
	}
	w.poked.raise()
}

func (k *Kubelets) admitOrReject(w *worker, object *corev1.Node) {
	now := k.clock.Now()
	if w.rejection = admit(w.pod, k.described(object, w.node.ip), w.node.activePods(now), now); w.rejection == nil {
		k.lastPodIP = k.lastPodIP.Next()
		w.machine = newMachine(w.pod, addresses{host: w.node.hostIP(), pod: k.lastPodIP.String()}, k.choose, now)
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
	w.poked.raise()
}

func (k *Kubelets) choose(pod *corev1.Pod, spec *corev1.Container, role role) behaviour {
	return k.rules.choose(pod, spec, role)
}

// activePods lists the pods that hold some of the node's resources.
func (n *node) activePods(now time.Time) []*corev1.Pod {
	var pods []*corev1.Pod
	for w := range n.workers {
		if w.machine != nil && !terminal(w.pod.Status.Phase) {
			// A late worker must not make its pod seem to hold on. It is poked, in case this moved the next event.
			if reached(w.machine.wake(), now) {
				w.machine.advance(now)
				w.poked.raise()
			}
			if !w.machine.finished {
				pods = append(pods, w.pod)
			}
		}
	}
	return pods
}

// work plays a pod's events and reports them, until ctx ends.
func (k *Kubelets) work(ctx context.Context, w *worker) {
	defer close(w.done)
	var next time.Time
	for k.sleep(ctx, w.poked, next) {
		k.mu.Lock()
		if w.doubtful && w.node.connected() {
			k.mu.Unlock()
			k.reconsider(ctx, w)
			continue
		}
		pod, status, waiters, connected := w.pod, w.rejection, w.waiters, w.node.connected()
		w.waiters, next = nil, time.Time{}
		if w.machine != nil {
			w.machine.advance(k.clock.Now())
			status, next = new(w.machine.status), w.machine.wake()
		}
		k.mu.Unlock()

		if connected && status != nil {
			if err := k.reportPod(ctx, pod, status); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Info("The kubelet could not report a pod", "pod", keyOf(pod), "err", err)
				next = earliest(next, k.clock.Now().Add(statusRetryPeriod))
			}
		}
		for _, waiter := range waiters {
			close(waiter)
		}
	}
}
