package served

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/kube/observe"
)

// retryPeriod is how often a watch is tried while a read has failed. At other times only a new version opens it
// again, so that a CRD which does not exist costs nothing.
const retryPeriod = time.Second

// stream holds what the API server has served of one resource.
type stream struct {
	client    dynamic.NamespaceableResourceInterface
	kind      schema.GroupKind
	stop      context.CancelFunc
	recovered func()
	// arrived has a value if an object may have been added, and woken if the watch should be open.
	arrived, woken chan struct{}

	mu      sync.Mutex
	objects map[types.UID][]*observe.Object
	// newest is the latest revision that the watch has brought.
	newest   int64
	watching bool
	// asked counts the lists that are under way, and overdue says that the reader has given up on one.
	asked   int
	overdue bool
	// failed says that a read has, and that recovered has not been called since.
	failed bool
}

func newStream(client dynamic.NamespaceableResourceInterface, kind schema.GroupKind, stop context.CancelFunc, recovered func()) *stream {
	return &stream{
		client: client, kind: kind, stop: stop, recovered: recovered,
		arrived: make(chan struct{}, 1), woken: make(chan struct{}, 1), objects: map[types.UID][]*observe.Object{},
	}
}

func (s *stream) run(ctx context.Context, clock clock.Clock) {
	for {
		s.watch(ctx)
		if !s.hasFailed() && !receive(ctx, s.woken) || s.hasFailed() && !receive(ctx, clock.After(retryPeriod)) {
			return
		}
	}
}

// receive returns false if ctx ends first.
func receive[T any](ctx context.Context, channel <-chan T) bool {
	select {
	case <-channel:
		return true
	case <-ctx.Done():
		return false
	}
}

// watch drops its errors. The read that misses a version for it asks, and gets an error of its own.
func (s *stream) watch(ctx context.Context) {
	// From "0" it starts with the objects that exist, and does not wait for etcd.
	watcher, err := s.client.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return
	}
	defer watcher.Stop()
	defer context.AfterFunc(ctx, watcher.Stop)()
	s.locked(func() { s.watching = true })
	defer s.locked(func() { s.watching = false })
	s.recover()
	for event := range watcher.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !isObject {
			return
		}
		if event.Type != watch.Deleted {
			revision := s.add(object)
			s.locked(func() { s.newest = max(s.newest, revision) })
		}
		s.recover()
	}
}

func (s *stream) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *stream) add(served *unstructured.Unstructured) (revision int64) {
	revision, _ = strconv.ParseInt(served.GetResourceVersion(), 10, 64) // it is etcd's
	object := observe.Served(served, revision)
	s.locked(func() { s.objects[object.UID] = append(s.objects[object.UID], object) })
	signal(s.arrived)
	return revision
}

// find returns nil for a version that has not been served.
func (s *stream) find(stored *observe.Object) *observe.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range s.objects[stored.UID] {
		if object.Revision == stored.Revision {
			// Only etcd knows this, and nobody has the object before it is found.
			object.Created = stored.Created
			return object
		}
	}
	return nil
}

func (s *stream) forgetBefore(v *observe.Version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.Deleted {
		delete(s.objects, v.UID)
	} else if v.Previous != nil {
		s.objects[v.UID] = slices.DeleteFunc(s.objects[v.UID], func(o *observe.Object) bool { return o.Revision < v.Previous.Revision })
	}
}

func (s *stream) mayBring(stored *observe.Object) (may bool) {
	s.locked(func() { may = s.watching && s.newest <= stored.Revision })
	return may
}

func (s *stream) isOverdue() (overdue bool) {
	s.locked(func() { overdue = s.overdue })
	return overdue
}

func (s *stream) hasFailed() (failed bool) {
	s.locked(func() { failed = s.failed })
	return failed
}

func (s *stream) asking() { s.locked(func() { s.asked++ }) }

// giveUp spares later reads the wait, until the API server answers.
func (s *stream) giveUp() {
	s.locked(func() { s.overdue, s.failed = s.asked > 0, true })
	s.wake()
}

func (s *stream) answered(err error) {
	s.locked(func() { s.asked, s.overdue, s.failed = s.asked-1, false, s.failed || err != nil })
	if err == nil {
		s.recover()
	} else {
		s.wake()
	}
}

func (s *stream) recover() {
	var due bool
	s.locked(func() {
		if due = s.failed && !s.overdue; due {
			s.failed = false
		}
	})
	if due {
		s.recovered()
	}
}

func (s *stream) wake() { signal(s.woken) }

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
