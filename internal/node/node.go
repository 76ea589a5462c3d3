package node

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/filetree"
)

// The real kubelet's defaults.
const (
	leaseSeconds = 40
	// heartbeatPeriod is how often the lease is renewed and the node's status is checked. It also bounds each attempt.
	heartbeatPeriod = 10 * time.Second
	// reportPeriod is how often the node's status is written though nothing has changed.
	reportPeriod    = 5 * time.Minute
	firstLeaseRetry = 200 * time.Millisecond
	maxLeaseRetry   = 7 * time.Second
)

// node is a name that pods can be bound to. It has a kubelet while its Node exists.
type node struct {
	name, ip string
	object   *corev1.Node
	// down cuts it off, and notReady has it report so.
	down, notReady bool
	// off says that nothing runs on it, and boots counts how often it has come back from that.
	off   bool
	boots int
	// disk holds its host paths, once there are any.
	disk    *filetree.Tree
	workers map[*worker]struct{}
	poked   signal
	stop    context.CancelFunc
}

func (n *node) connected() bool { return n.object != nil && !n.down }

func (k *Kubelets) node(name string) *node {
	if k.nodes[name] == nil {
		k.lastNodeIP = k.lastNodeIP.Next()
		k.nodes[name] = &node{name: name, ip: k.lastNodeIP.String(), workers: map[*worker]struct{}{}}
	}
	return k.nodes[name]
}

func (k *Kubelets) nodeChanged(ctx context.Context, object *corev1.Node) {
	n := k.node(object.Name)
	created := n.object == nil
	n.object = object
	if address, err := netip.ParseAddr(n.hostIP()); err == nil {
		k.nodeAddresses[address] = n
	}
	if created {
		k.setPower(n, true)
		n.down, n.notReady = false, false
		n.poked = newSignal()
		ctx, n.stop = context.WithCancel(asNode(ctx, n.name))
		go k.heartbeat(ctx, n, n.poked)
		k.reconnect(n)
	}
	close(k.nodesChanged)
	k.nodesChanged = make(chan struct{})
}

// nodeDeleted leaves the node's pods to the pod garbage collector: a real kubelet does not register twice either.
func (k *Kubelets) nodeDeleted(object *corev1.Node) {
	if n := k.node(object.Name); n.object != nil {
		n.stop()
		n.object = nil
	}
}

// reconnect lets a kubelet catch up with what happened while it was cut off, unless it still is.
func (k *Kubelets) reconnect(n *node) {
	if !n.connected() {
		return
	}
	n.poked.raise()
	// Oldest first, which is the order in which the real kubelet admits pods.
	for _, w := range slices.SortedFunc(maps.Keys(n.workers), oldestFirst) {
		k.deliver(w)
	}
}

// heartbeat keeps one Node alive until ctx ends.
func (k *Kubelets) heartbeat(ctx context.Context, n *node, poked signal) {
	var lease *coordinationv1.Lease
	var retry time.Duration
	var next time.Time
	for k.sleep(ctx, poked, next) {
		k.mu.Lock()
		object, connected := n.object, n.connected()
		k.mu.Unlock()
		if !connected {
			next = time.Time{}
			continue
		}
		// Counting from the start keeps nodes in step, so that an idle cluster wakes once for all of them.
		next = k.clock.Now().Add(heartbeatPeriod)
		var err error
		if lease, err = k.renewLease(ctx, object, lease); err != nil {
			klog.FromContext(ctx).Info("The kubelet could not renew its lease", "node", n.name, "err", err)
			retry = min(max(2*retry, firstLeaseRetry), maxLeaseRetry)
			next = k.clock.Now().Add(retry)
		} else {
			retry = 0
		}
		if err := k.reportNode(ctx, n); err != nil {
			klog.FromContext(ctx).Info("The kubelet could not report its node", "node", n.name, "err", err)
		}
	}
}

// renewLease returns the lease to renew next time, which is nil if it has to be read first.
func (k *Kubelets) renewLease(ctx context.Context, owner *corev1.Node, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, heartbeatPeriod)
	defer cancel()
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	var err error
	missing := false
	if lease == nil {
		lease, err = leases.Get(ctx, owner.Name, metav1.GetOptions{})
		if missing = apierrors.IsNotFound(err); missing {
			lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: owner.Name, Namespace: corev1.NamespaceNodeLease}}
		} else if err != nil {
			return nil, err
		}
	}
	lease.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: owner.Name, UID: owner.UID}}
	lease.Spec.HolderIdentity = ptr.To(owner.Name)
	lease.Spec.LeaseDurationSeconds = ptr.To[int32](leaseSeconds)
	lease.Spec.RenewTime = ptr.To(metav1.NewMicroTime(k.clock.Now()))
	if missing {
		lease, err = leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		lease, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, err
	}
	return lease, nil
}
