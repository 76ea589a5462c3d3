// Package node stands in for all that runs on the nodes of a cluster. Rules or a shell in memory say what each container
// does, and the kubelets report that to the API server as real ones would.
package node

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/node/storage"
	"github.com/lockstep/lockstep/scenarios"
)

// Options are what the kubelets work with.
type Options struct {
	// Client is shared by all of them, so it should have no rate limit. See [Impersonation].
	Client kubernetes.Interface
	Clock  clock.Clock
	// Nodes and Pods are the addresses after which those of each are counted.
	Nodes, Pods netip.Addr
	// Unmodelled is told, once each, of the things that a run leans on and that are not modelled. It must not block.
	Unmodelled func(string)
	// Runtime is nil if no image is mapped.
	Runtime Runtime
}

// Kubelets is one simulated kubelet for each Node that exists. It is safe for concurrent use.
type Kubelets struct {
	// Network routes to Services and pods, and resolves their names.
	Network *network.Network

	client     kubernetes.Interface
	clock      clock.Clock
	version    string
	informers  informers.SharedInformerFactory
	configMaps corelisters.ConfigMapLister
	secrets    corelisters.SecretLister
	storage    *storage.Driver
	events     record.EventBroadcaster
	server     http.Handler
	unmodelled func(string)
	runtime    Runtime
	// undecided is a set of [Undecided].
	undecided sync.Map
	// metricsAddress is where the metrics API is served, once metricsOffered.
	metricsAddress netip.Addr
	metricsOffered atomic.Bool

	// mu guards what follows, and every node and worker. It is never held across a request.
	mu            sync.Mutex
	rules         ruleSet
	nodes         map[string]*node
	pods          map[types.NamespacedName]*worker
	addresses     map[netip.Addr][]*worker
	nodeAddresses map[netip.Addr]*node
	partitions    []partition
	// barriers are the last that the runtime was told of.
	barriers link.Barriers
	// sharedTrees are the volumes that programs have mounted, in the order of their numbers.
	sharedTrees []*filetree.Tree
	// nodesChanged is closed and replaced whenever a Node changes.
	nodesChanged          chan struct{}
	lastNodeIP, lastPodIP netip.Addr
}

// New returns kubelets that do nothing until Start.
func New(options Options) *Kubelets {
	shared := informers.NewSharedInformerFactory(options.Client, 0)
	k := &Kubelets{
		client: options.Client, clock: options.Clock, informers: shared, runtime: options.Runtime,
		configMaps: shared.Core().V1().ConfigMaps().Lister(), secrets: shared.Core().V1().Secrets().Lister(),
		nodes: map[string]*node{}, pods: map[types.NamespacedName]*worker{}, addresses: map[netip.Addr][]*worker{},
		nodeAddresses: map[netip.Addr]*node{},
		nodesChanged:  make(chan struct{}), lastNodeIP: options.Nodes, lastPodIP: options.Pods, metricsAddress: options.Nodes,
	}
	var told sync.Map
	k.unmodelled = func(what string) {
		if _, again := told.LoadOrStore(what, true); !again {
			options.Unmodelled(what)
		}
	}
	k.Network = network.New(shared, k)
	k.storage = storage.New(options.Client, shared, k.unmodelled)
	k.server = k.newServer()
	return k
}

// Start returns once the kubelets are watching nodes and pods. They work until ctx ends.
func (k *Kubelets) Start(ctx context.Context) error {
	server, err := k.client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("starting the kubelets: asking for the API server's version: %w", err)
	}
	k.version = server.GitVersion

	k.events = record.NewBroadcaster(record.WithContext(ctx))
	k.events.StartRecordingToSink(eventSink{ctx, k})
	k.informers.Start(ctx.Done())
	if k.informers.WaitForCacheSync(ctx.Done()); ctx.Err() != nil {
		return fmt.Errorf("starting the kubelets: %w", context.Cause(ctx))
	}
	if err := k.followPolicies(); err != nil {
		return fmt.Errorf("starting the kubelets: watching NetworkPolicies: %w", err)
	}
	if err := k.storage.Start(ctx); err != nil {
		return fmt.Errorf("starting the storage driver: %w", err)
	}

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
func (k *Kubelets) SetRules(ctx context.Context, rules []scenarios.PodRule) error {
	compiled, err := compileRules(rules)
	if err == nil && slices.ContainsFunc(rules, func(rule scenarios.PodRule) bool { return len(rule.Usage) > 0 }) {
		err = k.offerMetrics(ctx)
	}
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

// SetNodeState cuts a node off, has its kubelet report NotReady, switches it off, or ends any of these.
func (k *Kubelets) SetNodeState(ctx context.Context, name string, state scenarios.NodeState) error {
	if err := k.awaitKubelet(ctx, name); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	n := k.nodes[name]
	off, notReady := state == scenarios.NodePoweredOff, state == scenarios.NodeNotReady
	down := off || state == scenarios.NodeDown
	k.setPower(n, !off)
	if n.down != down || n.notReady != notReady {
		n.down, n.notReady = down, notReady
		k.separatePrograms()
		k.reconnect(n)
	}
	return nil
}

// Exit ends every running container of a pod now. It returns once the kubelet has tried to report that.
func (k *Kubelets) Exit(ctx context.Context, pod types.NamespacedName, code int32) error {
	return k.act(ctx, pod, func(w *worker) error {
		if w == nil || w.machine == nil || !w.machine.exit(code, k.clock.Now()) {
			return fmt.Errorf("pod %s has no running container", pod)
		}
		return nil
	})
}

// act changes a pod, whose worker is nil if it has none, and waits for the report.
func (k *Kubelets) act(ctx context.Context, pod types.NamespacedName, change func(*worker) error) error {
	k.mu.Lock()
	w := k.pods[pod]
	if w != nil && w.machine != nil {
		w.machine.advance(k.clock.Now())
		w.poke()
	}
	if err := change(w); err != nil {
		k.mu.Unlock()
		return err
	}
	reported := make(chan struct{})
	w.waiters = append(w.waiters, reported)
	k.mu.Unlock()

	select {
	case <-reported:
	case <-w.ctx.Done():
	case <-ctx.Done():
		return fmt.Errorf("reporting on pod %s: %w", pod, context.Cause(ctx))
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

// pause reports false if ctx has ended.
func (k *Kubelets) pause(ctx context.Context, length time.Duration) bool {
	return k.sleep(ctx, nil, after(k.clock.Now(), length))
}
