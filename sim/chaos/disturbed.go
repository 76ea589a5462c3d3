package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/scenarios"
)

// disturbed is a subject with a plan's steps in it, and with its checks eased to what a cluster owes after
// a fault: to get there in the end.
type disturbed struct {
	scenarios.Scenario
	plan plan
	// inserted has the names of the plan's steps, and faults those of its faults.
	inserted, faults []string
	// allowance is added to every wait.
	allowance time.Duration
	// settle names the sleep between the scenario's steps and the final conditions.
	settle string
}

func (s *subject) disturb(p plan, patience time.Duration) disturbed {
	// A back-off that doubles is at most as long as the outage that it has lasted through.
	d := disturbed{Scenario: s.Scenario, plan: p, allowance: patience + 2*p.length()}
	d.Steps = nil
	d.Never = slices.DeleteFunc(slices.Clone(s.Never), func(never scenarios.Never) bool {
		return never.Request != nil || p.mayDuplicate() && (isCounted(never.Check) || s.hasRationedPods())
	})
	var lingering time.Duration
	for index := range len(s.Steps) + 1 {
		for _, step := range d.insertions(s.Scenario, index) {
			d.Steps, d.inserted = append(d.Steps, step), append(d.inserted, step.Name)
			lingering = max(lingering, lingers(step))
		}
		if index < len(s.Steps) {
			d.Steps = append(d.Steps, d.ease(s.Scenario, s.Steps[index])...)
		}
	}
	d.settle = freeName(d.Scenario, "settle")
	d.Steps = append(d.Steps, scenarios.Step{Name: d.settle, Sleep: duration(lingering + checkers.Calm + 5*time.Second)})
	for _, check := range s.finals {
		kind, _, _ := strings.Cut(check.Object, ".")
		name := freeName(d.Scenario, "final-"+kind+"-"+strings.ToLower(check.Condition))
		d.Steps = append(d.Steps, scenarios.Step{Name: name, Await: &scenarios.Await{Check: check, Within: duration(d.allowance)}})
	}
	return d
}

func isCounted(check scenarios.Check) bool { return check.Count != nil && *check.Count > 0 }

// insertions returns the plan's steps that go before the original's step of that index.
func (d *disturbed) insertions(original scenarios.Scenario, index int) []scenarios.Step {
	here := slices.DeleteFunc(slices.Clone(d.plan), func(other disturbance) bool { return other.before != index })
	slices.SortStableFunc(here, func(a, b disturbance) int { return cmp.Compare(a.after, b.after) })
	var steps []scenarios.Step
	var slept time.Duration
	for _, next := range here {
		step := next.step
		step.Name = freeName(original, fmt.Sprint("chaos-", len(d.faults)+1))
		d.faults = append(d.faults, step.Name)
		if next.after > slept {
			steps = append(steps, scenarios.Step{Name: freeName(original, "before-"+step.Name), Sleep: duration(next.after - slept)})
			slept = next.after
		}
		if step.Inject != nil {
			step.Inject = new(*step.Inject)
			step.Inject.Name = step.Name
		}
		steps = append(steps, step)
	}
	return steps
}

func (d *disturbed) ease(original scenarios.Scenario, step scenarios.Step) []scenarios.Step {
	eventually := func(name string, check scenarios.Check) scenarios.Step {
		return scenarios.Step{Name: name, Await: &scenarios.Await{Check: check, Within: duration(d.allowance)}}
	}
	switch {
	case step.Await != nil:
		await := *step.Await
		await.Within, await.NotBefore, await.Budget = duration(await.Timeout()+d.allowance), nil, nil
		step.Await = &await
	case step.Expect != nil && step.Expect.Request != nil:
		step.Expect, step.Sleep = nil, duration(0)
	case step.Keep != nil && step.Keep.Request != nil:
		step.Keep, step.Sleep = nil, &step.Keep.For
	case step.Expect != nil:
		step = eventually(step.Name, *step.Expect)
	case step.Keep != nil:
		reach := step.Keep.Check
		reach.As = ""
		return []scenarios.Step{eventually(freeName(original, "reach-"+step.Name), reach), step}
	}
	return []scenarios.Step{step}
}

// patient returns the scenario with the whole allowance to settle in.
func (d *disturbed) patient() scenarios.Scenario {
	scenario := d.Scenario
	scenario.Steps = slices.Clone(d.Steps)
	scenario.Steps[stepIndex(scenario, d.settle)].Sleep = duration(d.allowance + checkers.Calm)
	return scenario
}
