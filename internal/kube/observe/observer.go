package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/reports/trace"
)

const registry = "/registry/"

// bookkeeping lists where the API server keeps values that the API does not serve.
var bookkeeping = []string{registry + "ranges/", registry + "masterleases/", registry + "peerserverleases/"}

// Etcd is the part of a *clientv3.Client that an Observer uses. That client resumes a watch at the right
// revision when etcd restarts.
type Etcd interface {
	Get(ctx context.Context, key string, opts ...clientv3.OpOption) (*clientv3.GetResponse, error)
	Watch(ctx context.Context, key string, opts ...clientv3.OpOption) clientv3.WatchChan
}

// Observer follows the objects in etcd. It is safe for concurrent use.
type Observer struct {
	etcd  Etcd
	clock clock.PassiveClock

	mu        sync.Mutex
	state     State
	byEtcdKey map[string]*Object
	revision  int64
	followers []*follower
	// changed is closed and replaced whenever revision grows.
	changed chan struct{}
}

type follower struct{ take func(*Version) }

// New returns an Observer, which sees nothing until Run is called.
func New(etcd Etcd, clock clock.PassiveClock) *Observer {
	return &Observer{etcd: etcd, clock: clock, byEtcdKey: map[string]*Object{}, changed: make(chan struct{})}
}

// Run observes until ctx ends, and then returns nil. After an error versions are being missed, so the
// caller must end the run.
func (o *Observer) Run(ctx context.Context) error {
	err := o.listAndWatch(ctx)
	select {
	case <-ctx.Done():
		return nil
	default:
		return fmt.Errorf("observing etcd: %w", err)
	}
}

func (o *Observer) listAndWatch(ctx context.Context) error {
	list, err := o.etcd.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return err
	}
	existing := make([]*clientv3.Event, len(list.Kvs))
	for i, kv := range list.Kvs {
		existing[i] = &clientv3.Event{Type: mvccpb.PUT, Kv: kv}
	}
	if err := o.take(existing, list.Header.Revision); err != nil {
		return err
	}
	// The watch covers every key, not only the registry. Each revision then brings an event, and Sync
	// needs no progress notifications, which etcd drops while a watcher is catching up.
	for response := range o.etcd.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(list.Header.Revision+1)) {
		if err := response.Err(); err != nil {
			return err
		}
		if len(response.Events) == 0 {
			continue
		}
		if err := o.take(response.Events, response.Events[len(response.Events)-1].Kv.ModRevision); err != nil {
			return err
		}
	}
	return errors.New("the watch ended")
}

// take applies events, which bring the observer up to a revision.
func (o *Observer) take(events []*clientv3.Event, revision int64) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, event := range events {
		version, err := o.versionOf(event)
		if err != nil {
			return fmt.Errorf("%s: %w", event.Kv.Key, err)
		}
		if version == nil {
			continue
		}
		o.state.Apply(version)
		for _, f := range o.followers {
			f.take(version)
		}
	}
	o.revision = revision
	close(o.changed)
	o.changed = make(chan struct{})
	return nil
}

// versionOf returns nil for an event that is not about an API object.
func (o *Observer) versionOf(event *clientv3.Event) (*Version, error) {
	key := string(event.Kv.Key)
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	if !under(registry) || slices.ContainsFunc(bookkeeping, under) {
		return nil, nil
	}
	previous := o.byEtcdKey[key]
	if event.Type == mvccpb.DELETE {
		if previous == nil {
			return nil, errors.New("it was deleted, but never seen")
		}
		delete(o.byEtcdKey, key)
		return &Version{Object: previous.deletedAt(event.Kv.ModRevision), Previous: previous, Deleted: true, At: o.clock.Now()}, nil
	}
	object, err := Decode(event.Kv.Value, event.Kv.CreateRevision, event.Kv.ModRevision)
	if err != nil {
		return nil, err
	}
	o.byEtcdKey[key] = object
	return &Version{Object: object, Previous: previous, At: o.clock.Now()}, nil
}

// Follow returns the objects that exist, oldest first, and calls take with each later version until stop
// is called. take must not block or call the Observer.
func (o *Observer) Follow(take func(*Version)) (existing []*Version, stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.state.all(), o.addFollower(take)
}

// Record writes the objects of some kinds to the trace as they are, and then each later version of any, until
// stop is called.
func (o *Observer) Record(recorder trace.Recorder, kinds ...schema.GroupKind) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	record := func(v *Version) { recorder.Record(trace.Event{Object: traced(v)}) }
	for _, kind := range kinds {
		for _, v := range o.state.List(kind) {
			record(v)
		}
	}
	return o.addFollower(record)
}

func (o *Observer) addFollower(take func(*Version)) (stop func()) {
	added := &follower{take}
	o.followers = append(o.followers, added)
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.followers = slices.DeleteFunc(o.followers, func(f *follower) bool { return f == added })
	}
}

// Sync returns once everything that etcd has committed so far has been seen. It blocks while etcd is down.
func (o *Observer) Sync(ctx context.Context) error {
	response, err := o.etcd.Get(ctx, registry, clientv3.WithCountOnly())
	if err != nil {
		return fmt.Errorf("asking etcd for its revision: %w", err)
	}
	return o.Wait(ctx, func(*State) bool { return o.revision >= response.Header.Revision })
}

// Wait returns once the current objects satisfy met, which must not keep the State or call the Observer.
// It may overlook a state that does not last; Follow misses none.
func (o *Observer) Wait(ctx context.Context, met func(*State) bool) error {
	for {
		o.mu.Lock()
		done, changed := met(&o.state), o.changed
		o.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
