package chaos

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// overhang is how long a fault that spans a step outlasts it, and longestSpan bounds the step's part.
	overhang    = 15 * time.Second
	longestSpan = 30 * time.Second
	slowWrite   = 10 * time.Second
)

// systematic returns a plan for each single fault. The kinds take turns, so that a short search meets all.
func (s *survey) systematic(rng *rand.Rand) []plan {
	writes := s.writesByPromise(rng)
	onEach := func(effect faults.Fault) []disturbance {
		var kind []disturbance
		for _, w := range writes {
			if d, ok := w.disturb(effect); ok {
				kind = append(kind, d)
			}
		}
		return kind
	}
	failures := onEach(faults.Fault{Do: faults.Error, Code: 500})
	return takeTurns(
		// A plain error is the likeliest fault in a real cluster, and gets two turns.
		everyOther(failures, 0), everyOther(failures, 1),
		shuffled(rng, s.freezes()),
		onEach(faults.Fault{Do: faults.Conflict}),
		shuffled(rng, s.restarts()),
		onEach(faults.Fault{Do: faults.LoseResponse}),
		shuffled(rng, s.outages()),
		onEach(faults.Fault{Do: faults.Crash}),
		onEach(faults.Fault{Do: faults.Delay, By: duration(slowWrite)}),
	)
}

// writesByPromise puts the scenario's own controllers before the control plane, and the last write of a kind
// before the others, since no later one covers for it.
func (s *survey) writesByPromise(rng *rand.Rand) []write {
	rank := func(w write) int {
		if w.process == reconcilers.ControllerManager || w.process == reconcilers.Scheduler {
			return 2 + min(w.later, 1)
		}
		return min(w.later, 1)
	}
	writes := shuffled(rng, s.writes)
	slices.SortStableFunc(writes, func(a, b write) int { return cmp.Compare(rank(a), rank(b)) })
	return writes
}

// disturb aims an effect at the write. It fails if no API server could answer so.
func (w write) disturb(fault faults.Fault) (disturbance, bool) {
	fault.Request, fault.Skip, fault.Times = &w.matcher, w.earlier, cmp.Or(fault.Times, new(1))
	if fault.Do == faults.Conflict && w.matcher.Verb != "update" && w.matcher.Verb != "patch" {
		// A generated name can clash. For a chosen one, AlreadyExists would be a lie.
		if w.matcher.Verb != "create" || w.matcher.Resource != "pods" {
			return disturbance{}, false
		}
		fault.Do, fault.Code = faults.Error, 409
	}
	return disturbance{step: scenarios.Step{Inject: &fault}}, true
}

// across injects a fault for the length of a step, and somewhat longer.
func (s *survey) across(step int, fault faults.Fault) disturbance {
	fault.For = duration(min(s.lengthOf(step), longestSpan).Round(time.Second) + overhang)
	return disturbance{before: step, step: scenarios.Step{Inject: &fault}}
}

func (s *survey) freezes() []disturbance {
	var kind []disturbance
	for _, use := range s.watches {
		kind = append(kind, s.across(use.step, faults.Fault{Watch: &use.target, Do: faults.Freeze}))
		// A step begins in a burst of writes, and a cache that is frozen after that is stale in another way.
		if s.lengthOf(use.step) > quietGap {
			late := kind[len(kind)-1]
			late.after = quietOffset
			kind = append(kind, late)
		}
	}
	return kind
}

func (s *survey) outages() []disturbance {
	var kind []disturbance
	for _, use := range s.webhooks {
		kind = append(kind, s.across(use.step, faults.Fault{Webhook: use.target, Do: faults.Refuse}))
	}
	return kind
}

func (s *survey) restarts() []disturbance {
	var kind []disturbance
	for _, at := range s.quiet {
		for _, process := range s.processes {
			kind = append(kind, disturbance{at.step, at.offset, scenarios.Step{Restart: &scenarios.ProcessChange{Process: process}}})
		}
	}
	return kind
}

func shuffled[T any](rng *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func everyOther(kind []disturbance, first int) []disturbance {
	var half []disturbance
	for i := first; i < len(kind); i += 2 {
		half = append(half, kind[i])
	}
	return half
}

func takeTurns(kinds ...[]disturbance) []plan {
	var plans []plan
	for round, more := 0, true; more; round++ {
		more = false
		for _, kind := range kinds {
			if round < len(kind) {
				plans, more = append(plans, plan{kind[round]}), true
			}
		}
	}
	return plans
}
