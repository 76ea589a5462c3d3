// Package node stands in for the kubelet of every node in a cluster. It runs nothing: rules say what each container
// does, and it reports that to the API server as the real kubelet would.
package node

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/scenarios"
)

// Kubelets is one simulated kubelet for each Node that exists. It is safe for concurrent use.
type Kubelets struct {
	client  kubernetes.Interface
	clock   clock.Clock
	version string

	// mu guards what follows, and every node and worker. It is never held across a request.
	mu    sync.Mutex
	rules ruleSet
	nodes map[string]*node
	pods  map[types.NamespacedName]*worker
	// nodesChanged is closed and replaced whenever a Node changes.
	nodesChanged          chan struct{}
	lastNodeIP, lastPodIP netip.Addr
}

// New returns kubelets that do nothing until Start. All of them share client, so it should have no rate limit.
func New(client kubernetes.Interface, clock clock.Clock) *Kubelets {
	return &Kubelets{
		client:       client,
		clock:        clock,
		nodes:        map[string]*node{},
		pods:         map[types.NamespacedName]*worker{},
		nodesChanged: make(chan struct{}),
		lastNodeIP:   netip.MustParseAddr("10.1.0.0"),
		lastPodIP:    netip.MustParseAddr("10.128.0.0"),
	}
}

// Start returns once the kubelets are watching nodes and pods. They work until ctx ends.
func (k *Kubelets) Start(ctx context.Context) error {
	server, err := k.client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("starting the kubelets: asking for the API server's version: %w", err)
	}
	k.version = server.GitVersion

	nodes := coreinformers.NewNodeInformer(k.client, 0, nil)
	pods := coreinformers.NewFilteredPodInformer(k.client, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = "spec.nodeName!="
	})
	if err := follow(ctx, nodes, &k.mu, k.nodeChanged, k.nodeDeleted); err != nil {
		return fmt.Errorf("starting the kubelets: watching nodes: %w", err)
	}
	if err := follow(ctx, pods, &k.mu, k.podChanged, k.podDeleted); err != nil {
		return fmt.Errorf("starting the kubelets: watching pods: %w", err)
	}
	return nil
}

// follow runs informer, calls the handlers with lock held, and returns once they have seen what exists.
func follow[T metav1.Object](ctx context.Context, informer cache.SharedInformer, lock sync.Locker,
	changed func(context.Context, T), deleted func(T),
) error {
	onChange := func(object any) {
		lock.Lock()
		defer lock.Unlock()
		changed(ctx, object.(T))
	}
	onDelete := func(object any) {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		lock.Lock()
		defer lock.Unlock()
		deleted(object.(T))
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    onChange,
		DeleteFunc: onDelete,
		UpdateFunc: func(old, object any) {
			// After a gap in the watch, an object that was deleted and created again looks like an update.
			if old.(T).GetUID() != object.(T).GetUID() {
				onDelete(old)
			}
			onChange(object)
		},
	})
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
		return context.Cause(ctx)
	}
	return nil
}

// SetRules replaces the rules that decide what containers do from their next start on.
func (k *Kubelets) SetRules(rules []scenarios.PodRule) error {
	compiled, err := compileRules(rules)
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rules = compiled
	return nil
}

// RuleUses says what has become of each rule so far.
func (k *Kubelets) RuleUses() []RuleUse {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.rules.uses()
}

// SetNodeDown cuts a node's kubelet off from the API server, or connects it again. Its containers carry on meanwhile.
func (k *Kubelets) SetNodeDown(ctx context.Context, name string, down bool) error {
	if err := k.awaitKubelet(ctx, name); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if n := k.nodes[name]; n.down != down {
		n.down = down
		k.reconnect(n)
	}
	return nil
}

// Exit ends every running container of a pod now. It returns once the kubelet has tried to report that.
func (k *Kubelets) Exit(ctx context.Context, pod types.NamespacedName, code int32) error {
	k.mu.Lock()
	w := k.pods[pod]
	if w == nil || w.machine == nil || !w.machine.exit(code, k.clock.Now()) {
		k.mu.Unlock()
		return fmt.Errorf("pod %s has no running container", pod)
	}
	reported := make(chan struct{})
	w.waiters = append(w.waiters, reported)
	w.poked.raise()
	k.mu.Unlock()

	select {
	case <-reported:
	case <-w.done:
	case <-ctx.Done():
		return fmt.Errorf("reporting the exit of pod %s: %w", pod, context.Cause(ctx))
	}
	return nil
}

// signal wakes one goroutine. Raising it twice is the same as raising it once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// sleep waits for poked or for a moment, which may be zero for never. It reports false once ctx has ended.
func (k *Kubelets) sleep(ctx context.Context, poked signal, until time.Time) bool {
	var due <-chan time.Time
	if !until.IsZero() {
		left := until.Sub(k.clock.Now())
		if left <= 0 {
			return ctx.Err() == nil
		}
		timer := k.clock.NewTimer(left)
		defer timer.Stop()
		due = timer.C()
	}
	select {
	case <-ctx.Done():
	case <-poked:
	case <-due:
	}
	return ctx.Err() == nil
}
