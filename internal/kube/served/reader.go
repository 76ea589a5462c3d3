// Package served asks the API server how it serves a stored version of an object: with its defaults, and
// converted to the group and version that a client names.
//
// One watch for each resource brings most answers. A version that the watch has not brought, as after a
// restart of the API server, is read by a list at exactly its revision.
package served

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/kube/observe"
)

const (
	// watchLag is how long an open watch is given to bring a version, before that is asked for.
	watchLag = 100 * time.Millisecond
	// patience bounds the wait for an answer. The step that would end an outage may be the next.
	patience = 5 * time.Second
	// redefinitionLag lets the API server's own informer learn of a changed CRD, of which it gives no sign.
	redefinitionLag = 100 * time.Millisecond
)

var errNoAnswer = fmt.Errorf("the API server gave no answer within %s", patience)

// Reader reads served objects. Its methods are for one goroutine.
type Reader struct {
	ctx       context.Context
	stop      context.CancelFunc
	running   sync.WaitGroup
	client    dynamic.Interface
	clock     clock.Clock
	recovered func()
	streams   map[schema.GroupVersionResource]*stream
}

// NewReader calls recovered, which must not block, when a read that has failed is worth another try.
func NewReader(ctx context.Context, client dynamic.Interface, clock clock.Clock, recovered func()) *Reader {
	r := &Reader{client: client, clock: clock, recovered: recovered, streams: map[schema.GroupVersionResource]*stream{}}
	r.ctx, r.stop = context.WithCancel(ctx)
	return r
}

// Close ends all requests.
func (r *Reader) Close() {
	r.stop()
	r.running.Wait()
}

// Follow starts to gather the objects of a resource, which need not exist yet. Their kind is the stored one.
func (r *Reader) Follow(resource schema.GroupVersionResource, kind schema.GroupKind) {
	if r.streams[resource] == nil {
		ctx, stop := context.WithCancel(r.ctx)
		s := newStream(r.client.Resource(resource), kind, stop, r.recovered)
		r.streams[resource] = s
		r.running.Go(func() { s.run(ctx, r.clock) })
	}
}

// Read returns a version as a resource serves it.
func (r *Reader) Read(stored *observe.Object, resource schema.GroupVersionResource) (*observe.Object, error) {
	r.Follow(resource, stored.Key().Kind)
	s := r.streams[resource]
	if object := s.find(stored); object != nil {
		return object, nil
	}
	if s.isOverdue() {
		return nil, errNoAnswer
	}
	if s.mayBring(stored) {
		if object, _ := r.await(s, stored, watchLag, nil); object != nil {
			return object, nil
		}
	}
	s.wake()
	failed := make(chan error, 1)
	s.asking()
	r.running.Go(func() {
		err := r.fetch(s, stored)
		if s.answered(err); err != nil {
			failed <- err
		}
	})
	object, err := r.await(s, stored, patience, failed)
	if errors.Is(err, errNoAnswer) {
		s.giveUp()
	}
	return object, err
}

func (r *Reader) await(s *stream, stored *observe.Object, limit time.Duration, failed <-chan error) (*observe.Object, error) {
	timer := r.clock.NewTimer(limit)
	defer timer.Stop()
	for {
		if object := s.find(stored); object != nil {
			return object, nil
		}
		select {
		case <-s.arrived:
		case err := <-failed:
			return nil, err
		case <-timer.C():
			return nil, errNoAnswer
		case <-r.ctx.Done():
			return nil, context.Cause(r.ctx)
		}
	}
}

// fetch lists, because a get cannot name a revision of the past.
func (r *Reader) fetch(s *stream, stored *observe.Object) error {
	list, err := s.client.Namespace(stored.Namespace).List(r.ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector(metav1.ObjectNameField, stored.Name).String(),
		ResourceVersion: stored.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact,
	})
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from the API server: %w", transport.Err)
	} else if err != nil {
		return err
	}
	if len(list.Items) != 1 || list.Items[0].GetResourceVersion() != stored.ResourceVersion {
		return errors.New("the API server does not list that version")
	}
	s.add(&list.Items[0])
	return nil
}

// Pass says that the caller has come to a version, and has no use for those before its predecessor.
func (r *Reader) Pass(v *observe.Version) {
	for _, s := range r.streams {
		if s.kind == v.Key().Kind {
			s.forgetBefore(v)
			s.wake()
		}
	}
}

// Redefine forgets what was read of a resource whose CRD has changed. The same stored versions may have other
// defaults now.
func (r *Reader) Redefine(changed schema.GroupResource) {
	stale := map[schema.GroupVersionResource]*stream{}
	for resource, s := range r.streams {
		if resource.GroupResource() == changed {
			stale[resource] = s
		}
	}
	if len(stale) == 0 {
		return
	}
	<-r.clock.After(redefinitionLag)
	for resource, s := range stale {
		s.stop()
		delete(r.streams, resource)
		r.Follow(resource, s.kind)
	}
}
