package suite

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/reports/trace"
)

// A wait cannot be made longer from outside: its deadline may be a timer, a context or a loop's own sum. But a spec can
// be kept waiting at one of its requests while the controllers go on, and its next look is then at a later cluster.

// Requests are those of specs in a trace, as holds number them.
type Requests []trace.Event

// RequestsOf returns them in the order of their arrival.
func RequestsOf(events []trace.Event) Requests {
	var own Requests
	for _, event := range events {
		if r := event.Request; r != nil && r.From == faults.Test && r.By != trace.ByController {
			own = append(own, event)
		}
	}
	slices.SortFunc(own, func(a, b trace.Event) int { return cmp.Compare(a.Request.ID, b.Request.ID) })
	return own
}

// Until returns those that had arrived by a time.
func (r Requests) Until(at time.Duration) Requests {
	return slices.DeleteFunc(slices.Clone(r), func(event trace.Event) bool { return event.At-event.Request.Took > at })
}

// Writes returns those that have succeeded, even if their caller gave up on a held answer.
func (r Requests) Writes() Requests {
	return slices.DeleteFunc(slices.Clone(r), func(event trace.Event) bool {
		gaveUp := event.Request.Code == 0 && event.Request.ResourceVersion != ""
		return !event.Request.IsWrite() || !event.Request.Succeeded() && !gaveUp
	})
}

// Held returns the request that a hold has kept for all its time, or nil.
func (r Requests) Held(hold trace.Hold) *trace.Event {
	number := hold.BeforeRequest
	if hold.AfterWrite > 0 {
		r, number = r.Writes(), hold.AfterWrite
	}
	if number > len(r) || r[number-1].Request.Took < hold.For {
		return nil
	}
	return &r[number-1]
}

// holdsFor returns the ways to give more time to a spec that has failed, the one that changes least first.
func holdsFor(events []trace.Event, failed specs.Part, length time.Duration) (holds []trace.Hold) {
	requests := RequestsOf(events).Until(failed.Decided)
	writes := requests.Writes()
	isOwn := func(r Requests) bool { return len(r) > 0 && r[len(r)-1].At >= failed.Began }
	if isOwn(requests) && (len(writes) == 0 || writes[len(writes)-1].Request != requests[len(requests)-1].Request) {
		holds = append(holds, trace.Hold{BeforeRequest: len(requests), For: length})
	}
	// A read may have the deadline of its wait, and a write before the wait has not.
	if isOwn(writes) {
		holds = append(holds, trace.Hold{AfterWrite: len(writes), For: length})
	}
	return holds
}

// Attempt is a run with some holds.
type Attempt struct {
	Events []trace.Event
	Holds  []trace.Hold
}

// WritesUntil counts those that the specs had made by a time.
func (a Attempt) WritesUntil(at time.Duration) int {
	return len(RequestsOf(a.Events).Until(at).Writes())
}

// Patience gives more time to a spec that fails.
type Patience struct {
	For time.Duration
	// Failure returns the spec if it has failed in a trace, and otherwise nil.
	Failure func([]trace.Event) *specs.Part
	Play    func([]trace.Hold) ([]trace.Event, error)
}

// Give returns what more time does to the spec, and the attempt that shows it.
func (p Patience) Give(attempt Attempt) (trace.GivenLonger, Attempt, error) {
	// Each wait that is too short may be followed by another.
	const mostWaits = 3
	for range mostWaits {
		failed := p.Failure(attempt.Events)
		if failed == nil {
			return trace.PassesGivenLonger, attempt, nil
		}
		longer, found, err := p.hold(attempt, *failed)
		if err != nil || !found {
			return "", attempt, err
		}
		// A helper fails at one place, however far the spec has got.
		again := p.Failure(longer.Events)
		if again != nil && again.Place == failed.Place && longer.WritesUntil(again.Decided) == attempt.WritesUntil(failed.Decided) {
			return trace.StaysWrong, longer, nil
		}
		attempt = longer
	}
	if p.Failure(attempt.Events) == nil {
		return trace.PassesGivenLonger, attempt, nil
	}
	return "", attempt, nil
}

// hold returns an attempt in which the spec was kept waiting just before it failed, if there can be one.
func (p Patience) hold(attempt Attempt, failed specs.Part) (longer Attempt, found bool, err error) {
	for _, hold := range holdsFor(attempt.Events, failed, p.For) {
		longer.Holds = slices.DeleteFunc(slices.Clone(attempt.Holds), func(other trace.Hold) bool {
			return other.BeforeRequest == hold.BeforeRequest && other.AfterWrite == hold.AfterWrite
		})
		longer.Holds = append(longer.Holds, hold)
		if longer.Events, err = p.Play(longer.Holds); err != nil {
			return longer, false, err
		}
		if RequestsOf(longer.Events).Held(hold) != nil {
			return longer, true, nil
		}
	}
	return longer, false, nil
}
