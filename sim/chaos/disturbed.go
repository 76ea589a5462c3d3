package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/scenarios"
)

// disturbed is a subject with a plan's steps in it, and with its checks eased to what a cluster owes after
// a fault: to get there in the end.
type disturbed struct {
	scenarios.Scenario
	plan plan
	// inserted has the names of the plan's steps, and faults those of its faults.
	inserted, faults []string
	// processes has the one that each of those faults is aimed at.
	processes map[string]string
	// allowance is added to every wait.
	allowance time.Duration
	// settle names the sleep between the scenario's steps and the final conditions.
	settle string
	// fields has, by name, the steps that were added for a difference in the end state.
	fields map[string]difference
	// endings say, by the name of an added step, how the run has ended if that fails.
	endings map[string]string
}

func (s *subject) disturb(p plan, patience time.Duration) disturbed {
	// A back-off that doubles is at most as long as the outage that it has lasted through.
	d := disturbed{
		Scenario: s.Scenario, plan: p, allowance: patience + 2*p.length(),
		fields: map[string]difference{}, endings: map[string]string{}, processes: map[string]string{},
	}
	d.Steps = nil
	d.Never = slices.DeleteFunc(slices.Clone(s.Never), func(never scenarios.Never) bool {
		return never.Request != nil || p.mayDuplicate() && (isCounted(never.Check) || s.hasRationedPods())
	})
	for index := range len(s.Steps) + 1 {
		inserted, slept := d.insertions(s.Scenario, index)
		for _, step := range inserted {
			d.Steps, d.inserted = append(d.Steps, step), append(d.inserted, step.Name)
		}
		if index == len(s.Steps) || len(inserted) > 0 && p.losesNode() {
			break
		}
		// Until the first fault, all plans have the same steps.
		allowance := d.allowance
		if len(d.faults) == 0 {
			allowance = patience
		}
		d.Steps = append(d.Steps, ease(s.Scenario, s.Steps[index], slept, allowance)...)
	}
	d.settle = freeName(d.Scenario, "settle")
	d.Steps = append(d.Steps, scenarios.Step{Name: d.settle, Sleep: duration(s.overhangOf(p) + settling)})
	if p.losesNode() {
		d.Never = nil
		return d
	}
	for _, check := range s.finals {
		kind, _, _ := strings.Cut(check.Object, ".")
		name := freeName(d.Scenario, "final-"+kind+"-"+strings.ToLower(check.Condition))
		d.Steps = append(d.Steps, scenarios.Step{Name: name, Await: &scenarios.Await{Check: check, Within: duration(d.allowance)}})
		d.endings[name] = fmt.Sprintf("the conditions end differently: without the fault, %s=True is on %s", check.Condition, wording.Count(*check.Count, kind+" object"))
	}
	return d
}

// settling is how long the cluster is left alone before its end is looked at.
const settling = checkers.Calm + 5*time.Second

// overhangOf is how long a plan acts after the last step, if the steps are no slower than in the clean run.
func (s *subject) overhangOf(p plan) (longest time.Duration) {
	for _, d := range p {
		var left time.Duration
		if d.before < len(s.survey.starts) && !p.losesNode() {
			left = max(s.survey.starts[len(s.Steps)]-s.survey.timeOf(moment{d.before, d.after}), 0)
		}
		longest = max(longest, lingers(d.step)-left.Truncate(time.Second))
	}
	return longest
}

// sharedSteps counts the steps of a scenario before the first of the plan's faults.
func (d *disturbed) sharedSteps(scenario scenarios.Scenario) int {
	return max(slices.IndexFunc(scenario.Steps, func(step scenarios.Step) bool { return slices.Contains(d.faults, step.Name) }), 0)
}

func isCounted(check scenarios.Check) bool { return check.Count != nil && *check.Count > 0 }

// insertions returns the plan's steps that go before the original's step of that index, and how long they sleep.
func (d *disturbed) insertions(original scenarios.Scenario, index int) (steps []scenarios.Step, slept time.Duration) {
	here := slices.DeleteFunc(slices.Clone(d.plan), func(other disturbance) bool { return other.before != index })
	slices.SortStableFunc(here, byTime)
	for _, next := range here {
		step := next.step
		step.Name = freeName(original, fmt.Sprint("chaos-", len(d.faults)+1))
		d.faults = append(d.faults, step.Name)
		d.processes[step.Name] = next.process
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
	return steps, slept
}

// ease takes how much of the step's time has been slept already.
func ease(original scenarios.Scenario, step scenarios.Step, slept, allowance time.Duration) []scenarios.Step {
	eventually := func(name string, check scenarios.Check) scenarios.Step {
		return scenarios.Step{Name: name, Await: &scenarios.Await{Check: check, Within: duration(allowance)}}
	}
	switch {
	case step.Sleep != nil:
		step.Sleep = duration(max(step.Sleep.Duration-slept, 0))
	case step.Await != nil:
		await := *step.Await
		await.Within, await.NotBefore, await.Budget = duration(await.Timeout()+allowance), nil, nil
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

// settlingFor returns the scenario with another time to settle in.
func (d *disturbed) settlingFor(length time.Duration) scenarios.Scenario {
	scenario := d.Scenario
	scenario.Steps = slices.Clone(d.Steps)
	scenario.Steps[stepIndex(scenario, d.settle)].Sleep = duration(length)
	return scenario
}

// awaitField adds a step that fails unless the difference goes away.
func (d *disturbed) awaitField(found difference) {
	name := freeName(d.Scenario, nameFrom(found.place, "as-clean"))
	d.Steps = append(slices.Clip(d.Steps), scenarios.Step{Name: name, Await: &scenarios.Await{Check: found.check, Within: duration(d.allowance)}})
	d.fields[name] = found
	d.endings[name] = found.sentence
}
