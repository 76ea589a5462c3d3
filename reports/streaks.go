package reports

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports/trace"
)

// attempt is one write, from when it was sent until it was answered.
type attempt struct {
	sent, answered float64
	request        *trace.Request
	fault          string
}

// streak is one caller's failed writes to one object, up to its next that worked.
type streak struct {
	failures []attempt
	success  *attempt
}

type writeTarget struct {
	caller, resource, namespace, name string
}

// isChatter picks out the writes that go on whatever the scenario does.
func isChatter(request *trace.Request) bool {
	return request.Resource == "events" || request.Resource == "leases" || strings.HasSuffix(request.Resource, "reviews")
}

func writesOf(events []trace.Event) []attempt {
	behind := trace.FaultsBehind(events)
	var writes []attempt
	for _, event := range events {
		if r := event.Request; r != nil && r.IsWrite() && event.At >= 0 && (!isChatter(r) || r.Fault != "") {
			writes = append(writes, attempt{
				sent: (event.At - r.Took).Seconds(), answered: event.At.Seconds(), request: r, fault: behind[r.ID],
			})
		}
	}
	return writes
}

func streaksOf(writes []attempt) []*streak {
	var streaks []*streak
	open := map[writeTarget]*streak{}
	for _, write := range writes {
		r := write.request
		// A scenario's own write is never retried, and its step says so.
		if r.From == "scenario" {
			continue
		}
		target := writeTarget{r.Caller(), r.Resource, r.Namespace, r.Name}
		if r.Verb == "create" && !strings.Contains(r.Resource, "/") {
			// The next try may have another generated name.
			target.name = ""
		}
		s := open[target]
		switch {
		case !r.Succeeded():
			if s == nil {
				s = &streak{}
				open[target], streaks = s, append(streaks, s)
			}
			s.failures = append(s.failures, write)
		case s != nil:
			s.success = &write
			delete(open, target)
		}
	}
	return streaks
}

func (s *streak) lastFailure() attempt { return s.failures[len(s.failures)-1] }

func (s *streak) end() float64 {
	if s.success != nil {
		return s.success.answered
	}
	return s.lastFailure().answered
}

func (s *streak) faults() []string {
	var names []string
	for _, failure := range s.failures {
		if failure.fault != "" && !slices.Contains(names, failure.fault) {
			names = append(names, failure.fault)
		}
	}
	return names
}

// routine says that it is the kind of failure that a stale cache causes in every healthy cluster.
func (s *streak) routine() bool {
	const fewFailures = 3
	return len(s.failures) <= fewFailures && !slices.ContainsFunc(s.failures, func(a attempt) bool {
		return a.fault != "" || (a.request.Code != http.StatusConflict && a.request.Code != http.StatusNotFound)
	})
}

// droppedConflict says that an update lost a race and was then given up.
func (s *streak) droppedConflict() bool {
	last := s.lastFailure().request
	return s.success == nil && last.Code == http.StatusConflict && last.Verb != "create" && last.Verb != "delete"
}

// tell words the streak as it stood when the run ended.
func (s *streak) tell(run *Run) string {
	first, last := s.failures[0], s.lastFailure()
	story := describeWrite(first.request)
	switch {
	case len(s.failures) > 1:
		story += fmt.Sprintf(" failed %d times from %s to %s, backing off %s.",
			len(s.failures), text.Seconds(first.answered), text.Seconds(last.answered), s.backOffs())
	case s.success == nil:
		story += fmt.Sprintf(" failed once, at %s, and was never retried in the %s that followed.",
			text.Seconds(last.answered), text.Seconds(run.SimulatedSeconds-last.answered))
	default:
		story += fmt.Sprintf(" failed once, at %s.", text.Seconds(last.answered))
	}
	if s.success != nil {
		story += fmt.Sprintf(" Its next write came %s later and worked, at %s.",
			text.Seconds(max(0, s.success.sent-last.answered)), text.Seconds(s.success.answered))
	} else if len(s.failures) > 1 {
		story += fmt.Sprintf(" It did not try again in the %s that followed.", text.Seconds(run.SimulatedSeconds-last.answered))
	}
	for _, name := range s.faults() {
		story += " Behind it: " + run.describeFault(name, last.answered) + "."
	}
	return story + " The answer: " + describeAnswer(last.request)
}

// backOffs lists the pauses between the failures: the first few, and the last few.
func (s *streak) backOffs() string {
	const shownAtEachEnd = 3
	var pauses []string
	for i, next := range s.failures[1:] {
		pauses = append(pauses, text.Seconds(max(0, next.sent-s.failures[i].answered)))
	}
	if len(pauses) > 2*shownAtEachEnd+1 {
		pauses = slices.Replace(pauses, shownAtEachEnd, len(pauses)-shownAtEachEnd, "…")
	}
	return strings.Join(pauses, ", ")
}

func describeWrite(r *trace.Request) string {
	return strings.TrimSpace(fmt.Sprintf("%s's %s of %s %s", r.Caller(), r.Verb, r.Resource, r.Name))
}

// calledURL is the part of a webhook's error that would crowd out its cause.
var calledURL = regexp.MustCompile(`Post "[^"]*": `)

func describeAnswer(r *trace.Request) string {
	const longestError = 200
	message := text.Clip(calledURL.ReplaceAllString(r.Error, ""), longestError)
	if r.Code == 0 {
		return "none (" + cmp.Or(message, "the connection broke") + ")"
	}
	return fmt.Sprintf("%d %s", r.Code, cmp.Or(message, http.StatusText(r.Code)))
}

// describeFault words the injection of that name which was the latest at the given moment.
func (r *Run) describeFault(name string, at float64) string {
	for _, fault := range slices.Backward(r.Faults) {
		if fault.Name != name || fault.AtSeconds > at {
			continue
		}
		until := "never healed"
		if fault.HealedAtSeconds != nil {
			until = "healed at " + text.Seconds(*fault.HealedAtSeconds)
		}
		return fmt.Sprintf("the fault %q (%s from %s, %s)", name, fault.Effect, text.Seconds(fault.AtSeconds), until)
	}
	return fmt.Sprintf("the fault %q", name)
}
