package reports

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// attempt is one write, from when it was sent until it was answered.
type attempt struct {
	sent, answered float64
	request        *trace.Request
	fault          string
	// landed is when a write took effect although its caller was told otherwise.
	landed *float64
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

// writesOf has chatter only where a fault took it or it worked, which is what ends a streak.
func writesOf(events []trace.Event) []attempt {
	behind, landings := trace.FaultsBehind(events), objects.Landings(events)
	var writes []attempt
	for _, event := range events {
		r := event.Request
		if r == nil || !r.IsWrite() || event.At < 0 || (isChatter(r) && r.Fault == "" && !r.Succeeded()) {
			continue
		}
		write := attempt{sent: (event.At - r.Took).Seconds(), answered: event.At.Seconds(), request: r, fault: behind[r.ID]}
		switch {
		case landings[r]:
			if i := slices.IndexFunc(writes, func(a attempt) bool { return a.awaitsLanding(r) }); i >= 0 {
				writes[i].landed = &write.answered
			}
			continue
		case !r.Succeeded() && r.ResourceVersion != "":
			write.landed = &write.answered
		}
		writes = append(writes, write)
	}
	return writes
}

func (a attempt) awaitsLanding(landing *trace.Request) bool {
	return a.fault == landing.Fault && a.landed == nil && !a.request.Succeeded() && targetOf(a.request) == targetOf(landing)
}

func targetOf(r *trace.Request) writeTarget {
	target := writeTarget{r.Caller(), r.Resource, r.Namespace, r.Name}
	if r.Verb == "create" && !strings.Contains(r.Resource, "/") {
		// The next try may have another generated name.
		target.name = ""
	}
	return target
}

func streaksOf(writes []attempt) []*streak {
	var streaks []*streak
	open := map[writeTarget]*streak{}
	for _, write := range writes {
		r := write.request
		// A scenario's own write is never retried, and its step says so. So does a spec. Older traces have no By.
		if r.By == trace.BySpec || r.From == "scenario" {
			continue
		}
		target := targetOf(r)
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

// subject is the request that best names the object: a create that worked has the generated name.
func (s *streak) subject() *trace.Request {
	if s.success != nil {
		return s.success.request
	}
	return s.lastFailure().request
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

// routine says that it is the kind of failure that every healthy cluster has.
func (s *streak) routine() bool {
	const fewFailures = 3
	// Many controllers create what they need, or delete what they do not, without looking first.
	isBlind := func(a attempt) bool {
		r := a.request
		return r.Verb == "create" && (r.Code == http.StatusConflict || strings.HasSuffix(r.Error, "because it is being terminated")) && s.success == nil ||
			r.Verb == "delete" && r.Code == http.StatusNotFound
	}
	return !slices.ContainsFunc(s.failures, func(a attempt) bool {
		isStale := len(s.failures) <= fewFailures && (a.request.Code == http.StatusConflict || a.request.Code == http.StatusNotFound)
		return a.fault != "" || !isStale && !isBlind(a)
	})
}

// droppedConflict says that an update lost a race and was then given up.
func (s *streak) droppedConflict() bool {
	last := s.lastFailure().request
	return s.success == nil && last.Code == http.StatusConflict && last.Verb != "create" && last.Verb != "delete"
}

func (s *streak) onlyConflicts() bool {
	return !slices.ContainsFunc(s.failures, func(a attempt) bool { return a.request.Code != http.StatusConflict })
}

// tell words the streak as it stood when the run ended.
func (s *streak) tell(run *Run) string {
	first, last := s.failures[0], s.lastFailure()
	story := describeWrite(first.request)
	if len(s.failures) > 1 {
		story += fmt.Sprintf(" failed %d times from %s to %s, backing off %s",
			len(s.failures), wording.Seconds(first.answered), wording.Seconds(last.answered), s.backOffs())
	} else {
		story += " failed once, at " + wording.Seconds(last.answered)
	}
	story += s.sequel(run.SimulatedSeconds-last.answered, run.subject())
	if i := slices.IndexFunc(s.failures, func(a attempt) bool { return a.landed != nil }); i >= 0 {
		story += " The failed write took effect all the same, at " + wording.Seconds(*s.failures[i].landed) + "."
	}
	for _, name := range s.faults() {
		story += " Behind it: " + run.describeFault(name, last.answered) + "."
	}
	if site := objects.AtSite(last.request); site != "" {
		story += " The call is" + site + "."
	}
	return story + " The answer: " + describeAnswer(last.request)
}

// subject is "run", or "spec" for the part of one that a spec is.
func (r *Run) subject() string {
	if len(r.Steps) > 0 && r.Steps[0].Action == specs.Action {
		return "spec"
	}
	return "run"
}

// sequel ends the sentence on the failures with what came of them. Left is how long the run went on.
func (s *streak) sequel(left float64, run string) string {
	const (
		// The kubelet's 10s are the longest that a first retry is known to wait.
		longestFirstPause = 11.0
		// A back-off doubles, and may have jitter.
		mostGrowth = 2.5
	)
	count, pause := len(s.failures), 0.0
	if count > 1 {
		pause = s.pauseBefore(count - 1)
	}
	switch overdue := left > max(longestFirstPause, mostGrowth*pause); {
	case s.success != nil:
		return fmt.Sprintf(". Its next write came %s later and worked, at %s.",
			wording.Seconds(max(0, s.success.sent-s.lastFailure().answered)), wording.Seconds(s.success.answered))
	case overdue && count == 1:
		return fmt.Sprintf(", and was never retried in the %s that followed.", wording.Seconds(left))
	case overdue:
		return fmt.Sprintf(". It did not try again in the %s that followed.", wording.Seconds(left))
	case left <= mostGrowth*pause:
		return fmt.Sprintf(". It was still backing off when the %s ended, %s later.", run, wording.Seconds(left))
	}
	return fmt.Sprintf(". The %s ended %s later, too soon to tell whether it would try again.", run, wording.Seconds(left))
}

func (s *streak) pauseBefore(failure int) float64 {
	return max(0, s.failures[failure].sent-s.failures[failure-1].answered)
}

// backOffs lists the pauses between the failures: the first few, and the last few.
func (s *streak) backOffs() string {
	const shownAtEachEnd = 3
	var pauses []string
	for i := 1; i < len(s.failures); i++ {
		pauses = append(pauses, wording.Seconds(s.pauseBefore(i)))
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
		if fault.SpentAtSeconds != nil {
			until = "used up at " + wording.Seconds(*fault.SpentAtSeconds)
		} else if fault.HealedAtSeconds != nil {
			until = "healed at " + wording.Seconds(*fault.HealedAtSeconds)
		}
		return fmt.Sprintf("the fault %q (%s from %s, %s)", name, fault.Effect, wording.Seconds(fault.AtSeconds), until)
	}
	return fmt.Sprintf("the fault %q", name)
}
