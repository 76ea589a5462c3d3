package chaos

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// targetOf names what a step disturbs, and leaves out how and when. It is empty for any other step.
func targetOf(step scenarios.Step) string {
	switch fault := step.Inject; {
	case step.Restart != nil:
		return step.Restart.Process
	case step.Kill != nil:
		return step.Kill.Process
	case step.Pause != nil:
		return step.Pause.Process
	case step.Stall != nil:
		return step.Stall.Process
	case step.Node != nil && (step.Node.State == scenarios.NodeDown || step.Node.State == scenarios.NodeGone):
		return "node " + step.Node.Name
	case fault == nil:
		return ""
	case fault.Request != nil:
		r := fault.Request
		return fmt.Sprintf("%s's %s of %s", cmp.Or(r.From, "anyone"), cmp.Or(r.Verb, "use"), cmp.Or(r.Resource, "anything"))
	case fault.Watch != nil:
		return fmt.Sprintf("%s's watch of %s", cmp.Or(fault.Watch.From, "anyone"), cmp.Or(fault.Watch.Resource, "anything"))
	case fault.Webhook != "":
		return "the call to " + fault.Webhook
	default:
		return "the conversion of " + fault.Conversion
	}
}

var effectWords = map[faults.Effect]string{
	faults.Refuse: "is refused", faults.Timeout: "times out", faults.Conflict: "conflicts with another write",
	faults.LoseResponse: "loses its response", faults.HoldRequest: "is held", faults.HoldResponse: "has its response held",
	faults.Crash: "is followed by a crash", faults.Freeze: "is frozen", faults.Close: "is closed", faults.Expire: "expires",
	faults.Miss: "misses its events", faults.Stale: "starts from a stale list",
}

func effectInWords(fault faults.Fault) string {
	switch {
	case fault.Do == faults.Error:
		return fmt.Sprintf("gets a %d error", fault.Code)
	case fault.Do == faults.LandLate:
		return fmt.Sprintf("lands %s after its connection broke", fault.By.Duration)
	case fault.Do == faults.Crash && fault.By != nil:
		return fmt.Sprintf("lands %s after a crash", fault.By.Duration)
	case fault.Do == faults.Lag:
		return fmt.Sprintf("reaches its caller's cache %s late", fault.By.Duration)
	case fault.By != nil:
		return fmt.Sprint("is delayed by ", fault.By.Duration)
	}
	return effectWords[fault.Do]
}

// describe words a step that has a target as a clause. Site, unless empty, is that of the request which it took.
func describe(step scenarios.Step, site string) string {
	target := targetOf(step)
	switch {
	case step.Restart != nil:
		return target + " restarts"
	case step.Pause != nil:
		return fmt.Sprintf("%s is paused for %s", target, step.Pause.For.Duration)
	case step.Stall != nil:
		return fmt.Sprintf("goroutines of %s stall for %s", target, step.Stall.For.Duration)
	case step.Node != nil && step.Node.State == scenarios.NodeGone:
		return target + " is gone"
	case step.Inject == nil:
		return target + " goes down"
	}
	fault := step.Inject
	if r := fault.Request; r != nil {
		target = strings.TrimSpace(target + " " + r.Name)
		if site = cmp.Or(site, r.Site); site != "" {
			target += " at " + path.Base(site)
		}
	}
	words := []string{target, effectInWords(*fault)}
	if fault.Times != nil && *fault.Times == 1 {
		words = append(words, "once")
	} else if fault.Times != nil {
		words = append(words, fmt.Sprint(*fault.Times, " times"))
	}
	if fault.For != nil {
		words = append(words, fmt.Sprint("for ", fault.For.Duration))
	}
	if fault.Skip > 0 {
		words = append(words, fmt.Sprintf("(after %d that went through)", fault.Skip))
	}
	if fault.Probability != nil {
		words = append(words, fmt.Sprintf("(with probability %v)", *fault.Probability))
	}
	return strings.Join(words, " ")
}

// sitesOfFaults has, by its name, the call site of the first request that each fault took.
type sitesOfFaults map[string]string

func sitesOfFaultsIn(events []trace.Event) sitesOfFaults {
	sites := sitesOfFaults{}
	behind := trace.FaultsBehind(events)
	for _, event := range events {
		if r := event.Request; r != nil && behind[r.ID] != "" && sites[behind[r.ID]] == "" && isFaultable(r) && isController(r) {
			sites[behind[r.ID]] = r.Site
		}
	}
	return sites
}

// of returns "" unless the step injects a fault on requests.
func (s sitesOfFaults) of(step scenarios.Step) string {
	if step.Inject == nil || step.Inject.Request == nil {
		return ""
	}
	return s[step.Inject.Name]
}

// sentence says what went wrong in a run that had these faults. Ending, unless empty, says how its end differs from the
// clean run's, in place of the name of a check that the search has added.
func sentence(disturbances []scenarios.Step, sites sitesOfFaults, run reports.Run, ending string) string {
	cause := "Without any fault"
	if len(disturbances) > 0 {
		clauses := make([]string, len(disturbances))
		for i, step := range disturbances {
			clauses[i] = describe(step, sites.of(step))
		}
		cause = "When " + strings.Join(clauses, " and ")
	}
	text := fmt.Sprintf("%s, %s fails: %s.", cause, run.FailedAt, run.Message)
	if ending != "" {
		text = fmt.Sprintf("%s, %s.", cause, ending)
	} else if run.Expected != "" {
		text = fmt.Sprintf("%s, %s fails. Expected: %s.", cause, run.FailedAt, run.Expected)
	}
	if found, _, _ := strings.Cut(run.Found, "\n"); found != "" {
		text += " Found: " + found + "."
	}
	return strings.Join(strings.Fields(text), " ")
}
