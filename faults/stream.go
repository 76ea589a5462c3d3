package faults

import (
	"context"
	"errors"
	"slices"
	"time"
)

// The ways in which a fault ends a watch.
var (
	ErrClosed  = errors.New("a fault closed the watch")
	ErrExpired = errors.New("a fault expired the watch")
)

// Stream is the queue between the server's end of a watch and its watcher. It keeps order and has no
// bound, so the server never sees a slow reader and drops nothing.
type Stream struct {
	set     *Set
	id      int
	watcher Watcher
	wake    chan struct{}

	// These are guarded by the lock of the Set.
	queue []entry
	ended bool
}

// entry is an event, a freeze or a lag that all later entries wait behind, or the end of the stream.
type entry struct {
	due     time.Time
	deliver func() error
	thawed  <-chan struct{}
	end     error
}

// EventKind says which faults can take a watch event.
type EventKind int

const (
	// Change is an object's change, which any watch fault can take.
	Change EventKind = iota
	// Initial is part of a streaming list. It is neither closed nor expired, because client-go would
	// start the list again at once, for ever.
	Initial
	// Notice is a bookmark or an error. No fault takes it, but it keeps its place in the queue.
	Notice
)

// OpenWatch starts a stream for the watch request with that id. [Stream.Run] must follow.
func (s *Set) OpenWatch(id int, watcher Watcher) *Stream {
	stream := &Stream{set: s, id: id, watcher: watcher, wake: make(chan struct{}, 1)}
	if watcher.isSpared() {
		return stream
	}
	s.lock()
	defer s.mu.Unlock()
	s.streams = append(s.streams, stream)
	if freeze := s.freezeOf(watcher); freeze != nil {
		stream.freeze(freeze)
		return stream
	}
	for _, in := range s.injected {
		if in.Do.freezes() {
			stream.offerWhole(in)
		} else if in.Watch != nil && in.live() && in.Do != Stale {
			stream.matches(in)
		}
	}
	return stream
}

// WaitToList holds the list with which a frozen watcher would catch up. An informer's list names a
// resourceVersion or comes after its watch has ended; any other is a direct read, and passes.
func (s *Set) WaitToList(ctx context.Context, watcher Watcher, hasResourceVersion bool) error {
	s.lock()
	freeze := s.freezeOf(watcher)
	relists := freeze != nil && freeze.Do != Stale &&
		(hasResourceVersion || !slices.ContainsFunc(s.streams, func(open *Stream) bool { return open.watcher == watcher }))
	s.mu.Unlock()
	if !relists {
		return nil
	}
	return waitFor(ctx, freeze.healed)
}

func (s *Set) freezeOf(watcher Watcher) *injection {
	if in := s.frozen[watcher]; in != nil && in.heal == nil {
		return in
	}
	return nil
}

// Push queues an event that has come from the server. [Stream.Run] calls deliver when its turn has
// come, and no sooner than latency from now.
func (st *Stream) Push(kind EventKind, latency time.Duration, deliver func() error) {
	s := st.set
	s.lock()
	defer s.mu.Unlock()
	event := entry{due: s.clock.Now().Add(latency), deliver: deliver}
	in := st.offerEvent(kind)
	switch {
	case in == nil:
		st.enqueue(event)
	case in.Do == Delay:
		s.fire(in, st.id)
		event.due = event.due.Add(in.By.Duration)
		st.enqueue(event)
	case in.Do == Close:
		// Were the event dropped, the next watch would start with it and be closed in turn.
		st.enqueue(event)
		st.suffer(in)
	default:
		st.suffer(in)
		st.enqueue(event)
	}
}

// End says that the server's end is over. [Stream.Run] returns cause, which must not be nil, once all
// earlier events are delivered.
func (st *Stream) End(cause error) {
	st.set.mu.Lock()
	defer st.set.mu.Unlock()
	st.enqueue(entry{end: cause})
}

// Run delivers events until the stream ends, and returns why: [ErrClosed], [ErrExpired], the cause given
// to [Stream.End], or the error of ctx or of a delivery.
func (st *Stream) Run(ctx context.Context) error {
	defer st.forget()
	for {
		if err := waitFor(ctx, st.wake); err != nil {
			return err
		}
		st.set.mu.Lock()
		entries := st.queue
		st.queue = nil
		st.set.mu.Unlock()
		for _, e := range entries {
			if err := st.serve(ctx, e); err != nil {
				return err
			}
		}
	}
}

func (st *Stream) serve(ctx context.Context, e entry) error {
	switch {
	case e.end != nil:
		return e.end
	case e.thawed != nil:
		return waitFor(ctx, e.thawed)
	}
	if err := st.set.Sleep(ctx, e.due.Sub(st.set.clock.Now())); err != nil {
		return err
	}
	return e.deliver()
}

func (st *Stream) forget() {
	s := st.set
	s.mu.Lock()
	defer s.mu.Unlock()
	st.ended, st.queue = true, nil
	s.streams = slices.DeleteFunc(s.streams, func(open *Stream) bool { return open == st })
}

func (st *Stream) enqueue(e entry) {
	if st.ended {
		return
	}
	st.queue, st.ended = append(st.queue, e), e.end != nil
	select {
	case st.wake <- struct{}{}:
	default:
	}
}

func (st *Stream) offerEvent(kind EventKind) *injection {
	s := st.set
	if kind == Notice || st.ended || st.watcher.isSpared() || s.freezeOf(st.watcher) != nil {
		return nil
	}
	return s.offer(&st.watcher, func(in *injection) ([]difference, bool) {
		if in.Watch == nil || in.Do == Stale || (kind == Initial && (in.Do == Close || in.Do == Expire)) {
			return nil, false
		}
		return in.Watch.differences(nil, &st.watcher), true
	})
}

// offerWhole offers the stream itself, so that a fault need not wait for an event. Delay and skip
// count only events.
func (st *Stream) offerWhole(in *injection) {
	if in.Do == Stale || !in.live() || st.ended || !st.matches(in) || in.Do == Delay || in.skipped < in.Skip {
		return
	}
	if freeze := st.set.freezeOf(st.watcher); freeze != nil {
		in.noteOlder(&st.watcher, freeze)
	} else if st.set.takes(in, &st.watcher) {
		st.suffer(in)
	}
}

func (st *Stream) matches(in *injection) bool {
	differences := in.Watch.differences(nil, &st.watcher)
	if len(differences) > 0 {
		in.noteDifferences(&st.watcher, differences)
	} else if in.Do == Delay {
		in.noteMatch(&st.watcher, "it had no event to delay")
	}
	return len(differences) == 0
}

func (st *Stream) suffer(in *injection) {
	s := st.set
	s.fire(in, st.id)
	switch in.Do {
	case Close:
		st.enqueue(entry{end: ErrClosed})
	case Expire:
		st.enqueue(entry{end: ErrExpired})
	case Freeze, Miss:
		s.frozen[st.watcher] = in
		for _, open := range s.streams {
			if open.watcher == st.watcher {
				open.freeze(in)
			}
		}
	}
}

// lag keeps the watches behind that a caller has on the resource of its request. It reports whether there are any.
func (s *Set) lag(r *Request, by time.Duration) (found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.streams {
		if w := open.watcher; w.From == r.From && w.Group == r.Group && w.Resource == r.Resource {
			open.enqueue(entry{due: s.clock.Now().Add(by), deliver: func() error { return nil }})
			found = true
		}
	}
	return found
}

func (st *Stream) freeze(by *injection) {
	st.enqueue(entry{thawed: by.healed})
	if by.Do == Miss {
		st.enqueue(entry{end: ErrExpired})
	}
}
