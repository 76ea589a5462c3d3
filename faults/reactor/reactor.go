// Package reactor applies a [faults.Set] to a fake clientset, so that a unit test can use the request
// and watch faults of a scenario. Time passes on the set's clock, which may be a fake one.
//
//	client, clock := fake.NewClientset(), clocktesting.NewFakeClock(time.Now())
//	set := faults.NewSet(nil, clock)
//	reactor.Install(t.Context(), &client.Fake, set, reactor.Options{})
//
//	err := set.Inject(faults.Fault{
//		Name:    "lost",
//		Request: &faults.RequestMatcher{Verb: "create", Resource: "pods"},
//		Do:      faults.LoseResponse,
//		Times:   new(1),
//	})
//	// Run the controller, and then:
//	for _, unfired := range set.NeverFired() {
//		t.Error(unfired)
//	}
//
// It works on anything that is built on client-go's testing.Fake. Install it after your own reactors. A held
// call does not block the fake's other calls. A fake differs from a cluster in these ways:
//
//   - There is no network latency, and there are no retries: each error reaches the controller.
//   - Under [faults.Conflict] every update gets 409, and so does a patch that names a resourceVersion.
//   - [faults.Timeout] gives [context.DeadlineExceeded] after [Options.Timeout].
//   - [faults.Crash] calls [Options.Crash], and the call fails with [faults.ErrCrashed].
//   - A write that lands late does so on another goroutine, once the set's clock has got that far.
//   - A fake keeps no history. After [faults.Close], a change made before the informer reconnects may be
//     missed, and [faults.Stale] never fires.
//   - For metadataOnly, every watch counts as one of whole objects.
package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lockstep/lockstep/faults"
)

// Options describes the client. The zero value will do.
type Options struct {
	// From is the name that a matcher's "from" is compared with. The default is "client".
	From string
	// Timeout is how long the client waits for an answer that never comes, since a fake call has no
	// context to say so. The default is to give up at once.
	Timeout time.Duration
	// Crash is called when a fault would kill the client. The call then fails with [faults.ErrCrashed].
	Crash func()
}

// Install puts the faults in front of the reactors that fake has now. When ctx ends, held calls fail and
// watches stop.
func Install(ctx context.Context, fake *clienttesting.Fake, set *faults.Set, options Options) {
	options.From = cmp.Or(options.From, "client")
	if options.Crash == nil {
		options.Crash = func() {}
	}
	r := &reactor{
		Options: options, ctx: ctx, set: set, lock: lockOf(fake),
		reactors: slices.Clone(fake.ReactionChain), watchReactors: slices.Clone(fake.WatchReactionChain),
	}
	fake.PrependReactor("*", "*", r.react)
	fake.PrependWatchReactor("*", r.reactToWatch)
}

type reactor struct {
	Options
	ctx           context.Context
	set           *faults.Set
	lock          sync.Locker
	reactors      []clienttesting.Reactor
	watchReactors []clienttesting.WatchReactor
}

func (r *reactor) react(action clienttesting.Action) (handled bool, object runtime.Object, err error) {
	r.lock.Unlock()
	defer r.lock.Lock()

	request := describe(r.From, action)
	if list, ok := action.(clienttesting.ListActionImpl); ok {
		options := list.ListOptions
		if err := r.set.WaitToList(r.ctx, watcherOf(request, options), options.ResourceVersion != ""); err != nil {
			return true, nil, err
		}
	}
	hit := r.set.TakeRequest(r.set.NextCall(), request)
	if hit == nil {
		return false, nil, nil
	}

	outdated := false
	faultErr := r.apply(hit, request, faults.Transport{
		Rival: func() error {
			err := r.writeAsRival(action, request)
			outdated = err == nil && hasPrecondition(request)
			return err
		},
		SendLate: func() { _, _ = r.passOn(action) }, // nobody is left to hear the answer
		Send: func() error {
			if outdated {
				// An object tracker does not compare resource versions, so the server's part is played here.
				err = (&faults.Failure{Code: http.StatusConflict}).StatusError(request)
			} else {
				object, err = r.passOn(action)
			}
			return nil
		},
	})
	if faultErr != nil {
		return true, nil, faultErr
	}
	return true, object, err
}

// apply returns the error that a real client would report for the fault, if any.
func (r *reactor) apply(hit *faults.Hit, request *faults.Request, transport faults.Transport) error {
	ctx := r.ctx
	if hit.Effect() == faults.Timeout {
		var giveUp context.CancelFunc
		ctx, giveUp = context.WithCancel(ctx)
		giveUp()
	}
	transport.Crash = r.Crash
	err := hit.Apply(ctx, transport)
	if failure, ok := errors.AsType[*faults.Failure](err); ok {
		return failure.StatusError(request)
	}
	switch {
	case errors.Is(err, faults.ErrRefused):
		return fmt.Errorf("%w: %w", err, syscall.ECONNREFUSED)
	case errors.Is(err, faults.ErrResponseLost):
		return fmt.Errorf("%w: %w", err, io.ErrUnexpectedEOF)
	case errors.Is(err, faults.ErrTimedOut):
		return fmt.Errorf("%w: %w", err, cmp.Or(r.set.Sleep(r.ctx, r.Timeout), context.DeadlineExceeded))
	}
	return err
}

func (r *reactor) passOn(action clienttesting.Action) (runtime.Object, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, next := range r.reactors {
		if !next.Handles(action) {
			continue
		}
		if handled, object, err := next.React(action); handled {
			return object, err
		}
	}
	return nil, nil
}

func (r *reactor) writeAsRival(action clienttesting.Action, request *faults.Request) error {
	// A fake tells its watchers even of a patch that changes nothing.
	rival := clienttesting.NewPatchAction(action.GetResource(), request.Namespace, request.Name, types.MergePatchType, []byte("{}"))
	rival.PatchOptions.FieldManager = faults.RivalFieldManager
	_, err := r.passOn(rival)
	return err
}
