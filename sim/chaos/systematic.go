package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// overhang is how long a fault that spans a step outlasts it, and longestSpan bounds the step's part.
	overhang    = 15 * time.Second
	longestSpan = 30 * time.Second
	// scenarioBudget is how often an effect is tried on one site in one state, before all else has been.
	scenarioBudget = 4
	// bystander is the share of its promise that a plan keeps if it is about the control plane, in a scenario that
	// has controllers of its own.
	bystander = 0.1
	// overtaken multiplies the promise of a delay during which the user acts again.
	overtaken = 2
)

// systematic returns a plan for each single fault and for each sweep, the likeliest first.
func (s *survey) systematic(teardown int, rng *rand.Rand) []plan {
	candidates := slices.Concat(s.onCalls(), s.silences(), s.outages(), s.restarts(), s.staleRestarts(), s.stalls(), s.upheavals(rng))
	if slices.ContainsFunc(s.processes, func(process string) bool { return !isControlPlane(process) }) {
		for i, c := range candidates {
			if isControlPlane(c.plan[0].process) {
				candidates[i].promise *= bystander
			}
		}
	}
	var plans []plan
	for _, c := range inTurns(withSweeps(inTurns(candidates, scenarioBudget, rng), teardown), scenarioBudget, rng) {
		plans = append(plans, c.plan)
	}
	return plans
}

// onCalls has first the last call of each sort that answers a step, since no later one covers for it. Of those, the
// ones whose objects stay come first.
func (s *survey) onCalls() []candidate[plan] {
	var last, fleeting, earlier []candidate[plan]
	seen := map[string]bool{}
	for _, c := range slices.Backward(s.calls) {
		state := c.state()
		sort := fmt.Sprint(c.target(), state, s.lastAct(c.arrival))
		among := &last
		if seen[sort] {
			among = &earlier
		} else if c.isFleeting {
			among = &fleeting
		}
		seen[sort] = true
		for _, p := range prospectsOf(c.call) {
			one := candidate[plan]{plan{c.disturb(p.Fault)}, c.target(), state, effectOf(p.Fault), p.promise}
			if p.By != nil && p.Do != faults.Crash && s.actsWithin(c.arrival, p.By.Duration) {
				one.state += " overtaken"
				one.promise *= overtaken
			}
			*among = append(*among, one)
		}
	}
	return slices.Concat(last, fleeting, earlier)
}

// disturb aims an effect at the call.
func (c placedCall) disturb(fault faults.Fault) disturbance {
	fault.Request = new(c.matcher())
	fault.Skip = c.earlier
	fault.Times = cmp.Or(fault.Times, new(1))
	return disturbance{c.after.step, c.after.offset, scenarios.Step{Inject: &fault}, processOf(c.Request)}
}

// single makes a candidate of what is not about one call. Each step is a state of its own.
func single(promise float64, effect string, p ...disturbance) candidate[plan] {
	last := p[len(p)-1]
	return candidate[plan]{p, targetOf(last.step), fmt.Sprint(last.before), effect, promise}
}

// spanOf is the length of a step, and somewhat more.
func (s *survey) spanOf(step int) *metav1.Duration {
	return duration(min(s.lengthOf(step), longestSpan).Round(time.Second) + overhang)
}

func (s *survey) across(step int, process string, fault faults.Fault) disturbance {
	fault.For = s.spanOf(step)
	return disturbance{before: step, step: scenarios.Step{Inject: &fault}, process: process}
}

func (s *survey) silences() (candidates []candidate[plan]) {
	for _, p := range []prospect{{faults.Fault{Do: faults.Freeze}, 0.6}, {faults.Fault{Do: faults.Miss}, 0.3}} {
		for _, use := range s.watches {
			p.Watch = &use.target
			silence := s.across(use.step, use.target.From, p.Fault)
			candidates = append(candidates, single(p.promise, string(p.Do), silence))
			// A step begins in a burst of writes, and a cache that is frozen after that is stale in another way.
			if s.lengthOf(use.step) > quietGap {
				silence.after = quietOffset
				candidates = append(candidates, single(p.promise, string(p.Do)+" later", silence))
			}
		}
	}
	return candidates
}

func (s *survey) outages() (candidates []candidate[plan]) {
	for _, use := range s.webhooks {
		candidates = append(candidates, single(0.5, "", s.across(use.step, parentOf(use.target), faults.Fault{Webhook: use.target, Do: faults.Refuse})))
	}
	return candidates
}

func restartOf(process string, at moment) disturbance {
	return disturbance{at.step, at.offset, scenarios.Step{Restart: &scenarios.ProcessChange{Process: process}}, process}
}

func (s *survey) restarts() (candidates []candidate[plan]) {
	for _, at := range s.quiet {
		for _, process := range s.processes {
			candidates = append(candidates, single(1, "", restartOf(process, at)))
		}
	}
	return candidates
}

// staleRestarts have a process come back to the state from before a step in which it wrote.
func (s *survey) staleRestarts() (candidates []candidate[plan]) {
	for _, use := range s.busy {
		for _, at := range s.quiet {
			age := s.timeOf(at) - s.starts[use.step]
			if age <= 0 || age > longestSpan {
				continue
			}
			stale := faults.Fault{Watch: &faults.WatchMatcher{From: use.target}, Do: faults.Stale, For: duration(age.Round(time.Second) + recovery + overhang)}
			since := disturbance{before: use.step, step: scenarios.Step{Inject: &stale}, process: use.target}
			candidates = append(candidates, single(0.4, fmt.Sprint("stale since ", use.step), since, restartOf(use.target, at)))
		}
	}
	return candidates
}

func (s *survey) stalls() (candidates []candidate[plan]) {
	for _, use := range s.busy {
		stall := &scenarios.Pause{Process: use.target, For: *duration(s.spanOf(use.step).Duration - overhang + lateWrite)}
		candidates = append(candidates, single(0.2, "stall", disturbance{before: use.step, step: scenarios.Step{Stall: stall}, process: use.target}))
	}
	return candidates
}

// upheavals cost the most, and so come once each.
func (s *survey) upheavals(rng *rand.Rand) (candidates []candidate[plan]) {
	if len(s.quiet) > 0 {
		restart := restartOf(reconcilers.APIServer, pick(rng, s.quiet))
		// It is a test of all who call it.
		restart.process = ""
		candidates = append(candidates, single(0.1, "", restart))
	}
	for _, node := range s.occupied {
		gone := scenarios.Step{Node: &scenarios.NodeChange{Name: node.name, State: scenarios.NodeGone}}
		candidates = append(candidates, single(0.1, "", disturbance{before: node.at.step, after: node.at.offset, step: gone}))
	}
	return candidates
}
