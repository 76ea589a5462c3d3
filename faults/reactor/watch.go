package reactor

import (
	"context"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lockstep/lockstep/faults"
)

// reactToWatch relays every watch, since a fault may be injected while it is open.
func (r *reactor) reactToWatch(action clienttesting.Action) (bool, watch.Interface, error) {
	r.lock.Unlock()
	defer r.lock.Lock()

	id, request := r.set.NextCall(), describe(r.From, action)
	var source watch.Interface
	err := r.apply(r.set.TakeRequest(id, request), request, faults.Transport{Send: func() (err error) {
		source, err = r.openWatch(action)
		return err
	}})
	if err != nil {
		if source != nil {
			source.Stop()
		}
		return true, nil, err
	}
	var options metav1.ListOptions
	if action, ok := action.(clienttesting.WatchActionImpl); ok {
		options = action.ListOptions
	}
	return true, startRelay(r.ctx, source, r.set.OpenWatch(id, watcherOf(request, options))), nil
}

func (r *reactor) openWatch(action clienttesting.Action) (watch.Interface, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, next := range r.watchReactors {
		if !next.Handles(action) {
			continue
		}
		if handled, source, err := next.React(action); handled {
			return source, err
		}
	}
	return nil, fmt.Errorf("no reactor of the fake handles a watch of %s", action.GetResource().Resource)
}

// relay is the client's end of a watch.
type relay struct {
	events chan watch.Event
	stop   context.CancelFunc
	done   chan struct{}
}

func startRelay(ctx context.Context, source watch.Interface, stream *faults.Stream) *relay {
	ctx, stop := context.WithCancel(ctx)
	r := &relay{events: make(chan watch.Event), stop: stop, done: make(chan struct{})}
	go r.read(ctx, source, stream)
	go func() {
		defer close(r.done)
		defer close(r.events)
		defer source.Stop()
		defer stop()
		if errors.Is(stream.Run(ctx), faults.ErrExpired) {
			_ = r.deliver(ctx, watch.Event{Type: watch.Error, Object: faults.ExpiredStatus()})
		}
	}()
	return r
}

func (r *relay) read(ctx context.Context, source watch.Interface, stream *faults.Stream) {
	for events := source.ResultChan(); ; {
		select {
		case <-ctx.Done():
			return
		case event, open := <-events:
			if !open {
				stream.End(io.EOF)
				return
			}
			kind := faults.Change
			if event.Type == watch.Bookmark || event.Type == watch.Error {
				kind = faults.Notice
			}
			stream.Push(kind, 0, func() error { return r.deliver(ctx, event) })
		}
	}
}

func (r *relay) deliver(ctx context.Context, event watch.Event) error {
	select {
	case r.events <- event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *relay) ResultChan() <-chan watch.Event { return r.events }

// Stop waits until the set has forgotten the stream, so that a list right after it counts as a relist.
func (r *relay) Stop() {
	r.stop()
	<-r.done
}
