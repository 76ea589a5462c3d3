package intercept

import (
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// record is a trace in memory, which can be read while it grows.
type record struct {
	clock trace.Clock

	mu     sync.Mutex
	origin time.Time
	events []trace.Event
	faults []injection
	steps  int
}

// injection is a fault, and how to learn whether it has fired.
type injection struct {
	faults.Fault
	explain func(*faults.Set) (why faults.Unfired, unfired bool)
}

func newRecord(clock trace.Clock) *record {
	r := &record{clock: clock}
	r.reset()
	return r
}

// reset keeps the last version of each object, placed before the origin, so that a later version shows
// only what has changed.
func (r *record) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	events := []trace.Event{{Header: &trace.Header{Version: trace.Version, Scenario: "envtest", Clock: "real"}}}
	seen := map[string]bool{}
	for _, event := range slices.Backward(r.events) {
		if object := event.Object; object != nil && !seen[object.UID] {
			if seen[object.UID] = true; !object.Deleted {
				events = append(events, trace.Event{Seq: len(events), Object: object})
			}
		}
	}
	r.origin, r.events, r.faults, r.steps = r.clock.Now(), events, nil, 0
	r.add(trace.Event{Origin: r.origin})
	r.addStep("begin", "")
}

func (r *record) Record(event trace.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(event)
}

func (r *record) add(event trace.Event) {
	event.Seq, event.At = len(r.events), r.clock.Now().Sub(r.origin)
	r.events = append(r.events, event)
}

func (r *record) step(action, summary string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addStep(action, summary)
}

func (r *record) addStep(action, summary string) {
	r.steps++
	for _, state := range []trace.StepState{trace.StepStarted, trace.StepPassed} {
		r.add(trace.Event{Step: &trace.Step{Number: r.steps, Action: action, Summary: summary, State: state}})
	}
}

// injected takes what had become of the last fault of that name, about which the set now says no more.
func (r *record) injected(fault faults.Fault, earlier func(*faults.Set) (faults.Unfired, bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, other := range slices.Backward(r.faults) {
		if other.Name == fault.Name {
			r.faults[i].explain = earlier
			break
		}
	}
	r.faults = append(r.faults, injection{fault, func(set *faults.Set) (faults.Unfired, bool) { return set.Explain(fault.Name) }})
	r.addStep("inject", fault.Name+": "+string(fault.Do))
}

func (r *record) faultsSoFar() []injection {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.faults)
}

// endedWith returns a copy of the events, as if the run ended now.
func (r *record) endedWith(outcome trace.Outcome) []trace.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append(slices.Clone(r.events), trace.Event{Seq: len(r.events), At: r.clock.Now().Sub(r.origin), Outcome: &outcome})
}
