package simtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// Timing is a Gomega matcher for something that must have happened, and in time. Its methods return copies.
type Timing struct {
	claim   string
	moments func(sim.Result) (moments []moment, missing string)
	limit   *time.Duration
	ofHeal  bool
}

// moment is when something happened, and when the wait for it began. Both are seconds since the first step.
type moment struct {
	what      string
	at, since float64
}

// Reach matches a result at whose end an object has a condition, such as "PodsReady" or "Active=False".
// The object is a kind, as in "workload" or "jobs.batch", or a kind and a name, as in "job/train". Of a kind, every
// object that is left and has ever had the condition counts.
// Time runs from the first step to the last change of the status.
//
//	Expect(result).To(simtest.Reach("workload", "PodsReady").Within(5 * time.Second).OfTheHeal())
func Reach(object, condition string) Timing {
	conditionType, wanted := scenarios.Check{Condition: condition}.ConditionParts()
	return Timing{claim: "reach " + condition + " on " + object, moments: func(result sim.Result) ([]moment, string) {
		var moments []moment
		missing := "that condition changed on no such object"
		for _, c := range result.Conditions {
			if c.Type != conditionType || !selects(result, object, c) {
				continue
			}
			if c.Deleted {
				missing = c.Object + " was deleted"
				continue
			}
			if c.Status != string(wanted) {
				return nil, fmt.Sprintf("%s ended with %s=%s", c.Object, c.Type, c.Status)
			}
			moments = append(moments, moment{what: c.Object, at: statusSince(c)})
		}
		if len(moments) == 0 {
			return nil, missing
		}
		return moments, ""
	}}
}

// selects takes any name that the run's API server has for the kind.
func selects(result sim.Result, selector string, c reports.Condition) bool {
	wantedKind, wantedName, named := strings.Cut(selector, "/")
	kind, name, _ := strings.Cut(c.Object, "/")
	own := builtin.Guess(kind)
	own.Group = c.APIGroup
	wanted, _ := builtin.Find(append(slices.Clip(result.Kinds), own), wantedKind)
	return strings.EqualFold(wanted.Kind, kind) && wanted.Group == c.APIGroup && (!named || strings.EqualFold(name, wantedName))
}

// statusSince looks past changes of the reason alone.
func statusSince(c reports.Condition) float64 {
	since := c.AtSeconds
	for _, earlier := range slices.Backward(c.History) {
		if earlier.Status != c.Status {
			break
		}
		since = earlier.AtSeconds
	}
	return since
}

// Meet matches a result in which the await step of that name passed. Time runs as in the report: from the
// step's start, or from its Since.
func Meet(await string) Timing {
	return Timing{claim: "meet " + await, moments: func(result sim.Result) ([]moment, string) {
		switch i := slices.IndexFunc(result.Awaits, func(a reports.Await) bool { return a.Name == await }); {
		case i < 0:
			return nil, "no await of that name began"
		case result.Awaits[i].Failed:
			return nil, "that await failed"
		default:
			met := result.Awaits[i]
			return []moment{{what: await, at: met.AtSeconds, since: met.AtSeconds - met.Seconds}}, ""
		}
	}}
}

// Within bounds the time.
func (t Timing) Within(limit time.Duration) Timing {
	t.limit = &limit
	return t
}

// OfTheHeal counts the time from the last heal before it happened. It does not match if there was none.
func (t Timing) OfTheHeal() Timing {
	t.ofHeal = true
	return t
}

// Match is for Gomega.
func (t Timing) Match(actual any) (bool, error) {
	if t.moments == nil {
		return false, errors.New("a Timing must come from Reach or Meet")
	}
	return t.matcher().Match(actual)
}

// FailureMessage is for Gomega.
func (t Timing) FailureMessage(actual any) string { return t.matcher().FailureMessage(actual) }

// NegatedFailureMessage is for Gomega.
func (t Timing) NegatedFailureMessage(actual any) string {
	return t.matcher().NegatedFailureMessage(actual)
}

func (t Timing) matcher() matcher {
	claim := t.claim
	if t.limit != nil {
		claim += " within " + t.limit.String()
	}
	if t.ofHeal {
		claim += " after the heal"
	}
	return matcher{claim, t.judge}
}

func (t Timing) judge(result sim.Result) (holds bool, found string, _ error) {
	moments, missing := t.moments(result)
	if missing != "" {
		return false, missing, nil
	}
	longest := time.Duration(-1)
	for _, m := range moments {
		if t.ofHeal {
			var healed bool
			if m.since, healed = lastHeal(result.Faults, m.at); !healed {
				return false, m.what + " got there before any heal", nil
			}
		}
		if took := time.Duration((m.at - m.since) * float64(time.Second)).Round(time.Microsecond); took > longest {
			longest, found = took, fmt.Sprintf("%s took %s", m.what, took)
		}
	}
	return t.limit == nil || longest <= *t.limit, found, nil
}

func lastHeal(injections []reports.Fault, before float64) (at float64, found bool) {
	for _, fault := range injections {
		if healed := fault.HealedAtSeconds; healed != nil && *healed <= before {
			at, found = max(at, *healed), true
		}
	}
	return at, found
}
