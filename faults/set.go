package faults

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/reports/trace"
)

// Scenario is the [Request.From] of the scenario's own requests, which no request or watch fault touches.
const Scenario = "scenario"

// Test is the caller that a test binary is, with its specs and its controllers.
const Test = "test"

// Set holds the faults of one run. It is safe for concurrent use.
type Set struct {
	recorder trace.Recorder
	clock    clock.Clock
	lastCall atomic.Int64

	mu       sync.Mutex
	draws    draws
	injected []*injection // oldest first
	streams  []*Stream    // oldest first
	revision int64        // the latest that a write has made
	frozen   map[Watcher]*injection
	shielded []*Request // those of specs that are under way, and those whose rival is writing now
	specs    specRequests
}

// injection is the life of one fault. Its changing fields are guarded by the lock of the Set.
type injection struct {
	Fault
	filter *RequestFilter
	ends   time.Time
	// revision is the latest when it was injected.
	revision int64

	skipped, taken, fired int
	firstFired            chan struct{}
	firstFiredAt          time.Time
	// spared says that its probability has let a match through.
	spared bool
	misses misses

	// heal is set before healed is closed, and does not change afterwards.
	heal   *Heal
	healed chan struct{}
}

// NewSet returns a set without faults, with the seed 0. It records the life of each fault, unless
// recorder is nil; the recorder must not call the set.
func NewSet(recorder trace.Recorder, clock clock.Clock) *Set {
	return &Set{recorder: recorder, clock: clock, draws: newDraws(0), frozen: map[Watcher]*injection{}}
}

// Clock returns the clock that the set was made with.
func (s *Set) Clock() clock.Clock { return s.clock }

// NextCall returns the ID for a request or a webhook call that has just arrived.
func (s *Set) NextCall() int { return int(s.lastCall.Add(1)) }

// SetSeed starts all draws afresh. It may be called while traffic flows.
func (s *Set) SetSeed(seed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draws = newDraws(seed)
}

// Inject puts a fault into effect. A name may be used again once its fault is healed.
func (s *Set) Inject(fault Fault) error {
	if err := fault.Validate(); err != nil {
		return err
	}
	in := &injection{Fault: fault, firstFired: make(chan struct{}), healed: make(chan struct{})}
	if fault.Request != nil {
		var err error
		if in.filter, err = fault.Request.Compile(); err != nil {
			return err
		}
	}

	s.lock()
	defer s.mu.Unlock()
	if earlier, err := s.find(fault.Name); err == nil && earlier.heal == nil {
		return fmt.Errorf("fault %q is already injected; heal it first, or choose another name", fault.Name)
	}
	s.injected, in.revision = append(s.injected, in), s.revision
	s.record(in, trace.FaultInjected, 0)
	if fault.For != nil {
		in.ends = s.clock.Now().Add(fault.For.Duration)
		go s.healOnTime(in, s.clock.NewTimer(fault.For.Duration))
	}
	if fault.Watch != nil {
		for _, stream := range s.streams {
			stream.offerWhole(in)
		}
	}
	return nil
}

// Heal ends a fault and lets go of what it holds. Healing it again, or after its time, does nothing.
func (s *Set) Heal(heal Heal) error {
	s.lock()
	defer s.mu.Unlock()
	in, err := s.find(heal.Name)
	if err != nil {
		return err
	}
	if err := heal.ValidateFor(in.Fault); err != nil {
		return err
	}
	s.end(in, heal)
	return nil
}

// Fired returns how often the latest fault of that name has fired.
func (s *Set) Fired(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in, err := s.find(name); err == nil {
		return in.fired
	}
	return 0
}

// FirstFired returns when the latest fault of that name first fired, or the zero time.
func (s *Set) FirstFired(name string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in, err := s.find(name); err == nil {
		return in.firstFiredAt
	}
	return time.Time{}
}

// WaitFired returns once the fault has fired, which it may have done already. If ctx ends first, the
// error is ctx's, and [Set.Explain] says what the fault missed.
func (s *Set) WaitFired(ctx context.Context, name string) error {
	s.mu.Lock()
	in, err := s.find(name)
	fired := err == nil && in.fired > 0
	s.mu.Unlock()
	if err != nil || fired {
		return err
	}
	return waitFor(ctx, in.firstFired)
}

// lock takes the lock and heals what is due, so that no call sees a fault after its time, however late
// the fault's timer is served.
func (s *Set) lock() {
	s.mu.Lock()
	for _, in := range s.injected {
		if in.For != nil && in.heal == nil && !s.clock.Now().Before(in.ends) {
			s.end(in, Heal{Name: in.Name})
		}
	}
}

func (s *Set) healOnTime(in *injection, timer clock.Timer) {
	defer timer.Stop()
	select {
	case <-in.healed:
	case <-timer.C():
		s.lock()
		defer s.mu.Unlock()
		s.end(in, Heal{Name: in.Name})
	}
}

func (s *Set) end(in *injection, heal Heal) {
	if in.heal != nil {
		return
	}
	in.heal = &heal
	s.record(in, trace.FaultHealed, 0)
	close(in.healed)
}

func (s *Set) find(name string) (*injection, error) {
	var names []string
	for _, in := range slices.Backward(s.injected) {
		if in.Name == name {
			return in, nil
		}
		names = append(names, in.Name)
	}
	return nil, fmt.Errorf("no fault named %q has been injected%s", name, suggest(name, names))
}

func (s *Set) fire(in *injection, call int) {
	s.record(in, trace.FaultFired, call)
	if in.fired++; in.fired == 1 {
		in.firstFiredAt = s.clock.Now()
		close(in.firstFired)
	}
}

func (s *Set) record(in *injection, state trace.FaultState, call int) {
	event := &trace.Fault{Name: in.Name, State: state, Effect: string(in.Do), Call: call}
	if holds := slices.Contains([]Effect{HoldRequest, HoldResponse, Freeze, Miss, Stale}, in.Do); state == trace.FaultInjected && in.Times != nil && !holds {
		event.Times = *in.Times
	}
	if s.recorder != nil {
		s.recorder.Record(trace.Event{Fault: event})
	}
}

func (in *injection) live() bool {
	return in.heal == nil && (in.Times == nil || in.taken < *in.Times)
}

// waitFor waits until done is closed, or returns the error of ctx.
func waitFor(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Sleep waits on the set's clock, or returns the error of ctx.
func (s *Set) Sleep(ctx context.Context, duration time.Duration) error {
	if duration <= 0 {
		return nil
	}
	timer := s.clock.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
