package steps

import (
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/kube/observe"
)

// event is a version, a request, or the recovery of an API server that had failed to serve a version.
type event struct {
	at       time.Time
	version  *observe.Version
	call     checks.Call
	recovery bool
}

// inbox holds, in order, what has happened and the checks have not seen yet. Adding never blocks.
type inbox struct {
	mu     sync.Mutex
	events []event
	// arrived has a value if events may have been added since it was last received from.
	arrived chan struct{}
}

func newInbox() *inbox {
	return &inbox{arrived: make(chan struct{}, 1)}
}

func (in *inbox) addVersion(v *observe.Version) {
	in.add(event{at: v.At, version: v})
}

func (in *inbox) add(e event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.events = append(in.events, e)
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

// next removes the oldest event, unless that happened after the deadline.
func (in *inbox) next(deadline time.Time) (event, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.events) == 0 || in.events[0].at.After(deadline) {
		return event{}, false
	}
	e := in.events[0]
	in.events[0], in.events = event{}, in.events[1:]
	return e, true
}

// takeRequests removes the requests, and leaves the rest.
func (in *inbox) takeRequests() []event {
	in.mu.Lock()
	defer in.mu.Unlock()
	requests := slices.DeleteFunc(slices.Clone(in.events), func(e event) bool { return e.call.Request == nil })
	in.events = slices.DeleteFunc(in.events, func(e event) bool { return e.call.Request != nil })
	return requests
}

func (in *inbox) peek() []event {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.events)
}
