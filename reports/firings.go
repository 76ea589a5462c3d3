package reports

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// calls finds the requests and webhook calls of a trace.
type calls struct {
	byID map[int]*trace.Event
	// reads has the moments at which each replica read each resource with success.
	reads map[reader][]float64
}

type reader struct{ from, resource string }

func callsOf(events []trace.Event) calls {
	c := calls{byID: map[int]*trace.Event{}, reads: map[reader][]float64{}}
	for i, event := range events {
		if event.Webhook != nil {
			c.byID[event.Webhook.ID] = &events[i]
		}
		if r := event.Request; r != nil {
			c.byID[r.ID] = &events[i]
			if key := (reader{r.From, r.Resource}); !r.IsWrite() && r.Succeeded() {
				c.reads[key] = append(c.reads[key], event.At.Seconds())
			}
		}
	}
	return c
}

// holdsWatches has the effects that keep a watcher behind until they are healed.
var holdsWatches = []string{"freeze", "miss", "stale", "delay"}

// endOfFiring is when the caller was over what a fault did to one call at the given moment.
func (c calls) endOfFiring(fault Fault, call *trace.Event, at float64) float64 {
	watch := call != nil && call.Request != nil && call.Request.Verb == "watch"
	switch {
	case call == nil || (watch && slices.Contains(holdsWatches, fault.Effect)):
		if fault.HealedAtSeconds != nil {
			return *fault.HealedAtSeconds
		}
		return never
	case call.Request == nil || call.Request.IsWrite() || (call.Request.Succeeded() && call.At.Seconds() >= at):
		return call.At.Seconds()
	}
	// A read failed or a watch was ended, which lasts until the next read works.
	reads := c.reads[reader{call.Request.From, call.Request.Resource}]
	if next, _ := slices.BinarySearch(reads, at); next < len(reads) {
		return reads[next]
	}
	return never
}

// otherFaults are those that fired without failing a write: delays, holds, and faults on reads and watches.
func (in *investigator) otherFaults(w window) []suspect {
	var suspects []suspect
	for i, fault := range in.run.Faults {
		// A name may be used again once its fault has healed.
		last := never
		if next := slices.IndexFunc(in.run.Faults[i+1:], func(f Fault) bool { return f.Name == fault.Name }); next >= 0 {
			last = in.run.Faults[i+1+next].AtSeconds
		}
		failedAWrite := slices.ContainsFunc(in.streaks, func(s *streak) bool {
			return slices.ContainsFunc(s.failures, func(a attempt) bool {
				return a.fault == fault.Name && a.answered >= fault.AtSeconds && a.sent < last && w.reaches(a.sent)
			})
		})
		if s, fired := in.firings(fault, last, w); fired && !failedAWrite {
			suspects = append(suspects, s)
		}
	}
	return suspects
}

// firings sums up what an injection did before the moment last, and before the window ended.
func (in *investigator) firings(fault Fault, last float64, w window) (s suspect, fired bool) {
	s = suspect{from: never, planned: true, stranger: true, conflict: fault.Effect == "conflict"}
	var slowest *trace.Request
	count := 0
	for _, event := range in.events {
		f, at := event.Fault, event.At.Seconds()
		if f == nil || f.Name != fault.Name || f.State != trace.FaultFired || at < fault.AtSeconds || at >= last || !w.reaches(at) {
			continue
		}
		count++
		call := in.calls.byID[f.Call]
		s.from, s.until = min(s.from, at), max(s.until, in.calls.endOfFiring(fault, call, at))
		if call == nil || call.Request == nil {
			s.stranger = false
			continue
		}
		r := call.Request
		s.stranger, s.leavesTraces = s.stranger && w.family.Excludes(r), s.leavesTraces || r.Verb == "watch"
		if r.IsWrite() && r.Took.Seconds() >= slowSeconds && (slowest == nil || r.Took > slowest.Took) {
			slowest = r
		}
	}
	s.sentence = fmt.Sprintf("The run had %s, which fired on %s.", in.run.describeFault(fault.Name, fault.AtSeconds), wording.Count(count, "call"))
	if slowest != nil {
		s.sentence += fmt.Sprintf(" Under it, %s waited %s for its answer.", describeWrite(slowest), wording.Seconds(slowest.Took.Seconds()))
	}
	return s, count > 0
}
