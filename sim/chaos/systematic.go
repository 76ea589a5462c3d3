package chaos

import (
	"cmp"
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
	slowWrite   = 10 * time.Second
	// A lateWrite lands after its first retries, and a deadWrite after its caller's successor has taken the Lease.
	lateWrite = 3 * time.Second
	deadWrite = recovery
)

// systematic returns a plan for each single fault. The kinds take turns, so that a short search meets all.
func (s *survey) systematic(rng *rand.Rand) []plan {
	writes := s.writesByPromise(rng)
	onEach := func(effect faults.Fault) []plan {
		var kind []plan
		for _, w := range writes {
			if d, ok := w.disturb(effect); ok {
				kind = append(kind, plan{d})
			}
		}
		return kind
	}
	failures := onEach(faults.Fault{Do: faults.Error, Code: 500})
	return takeTurns(
		// A plain error is the likeliest fault in a real cluster, and gets two turns.
		everyOther(failures, 0), everyOther(failures, 1),
		shuffled(rng, s.silences(faults.Freeze)),
		onEach(faults.Fault{Do: faults.Conflict}),
		shuffled(rng, s.restarts()),
		onEach(faults.Fault{Do: faults.LoseResponse}),
		shuffled(rng, s.outages()),
		onEach(faults.Fault{Do: faults.Crash}),
		onEach(faults.Fault{Do: faults.Delay, By: duration(slowWrite)}),
		// The rarer ones share their turns.
		takeTurns(onEach(faults.Fault{Do: faults.LandLate, By: duration(lateWrite)}), onEach(faults.Fault{Do: faults.Crash, By: duration(deadWrite)})),
		takeTurns(shuffled(rng, s.silences(faults.Miss)), shuffled(rng, s.staleRestarts())),
		takeTurns(shuffled(rng, s.stalls()), s.upheavals(rng)),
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
	possible := fault.Do != faults.Conflict || w.matcher.Verb == "update" || w.matcher.Verb == "patch"
	return disturbance{w.after.step, w.after.offset, scenarios.Step{Inject: &fault}}, possible
}

// spanOf is the length of a step, and somewhat more.
func (s *survey) spanOf(step int) *metav1.Duration {
	return duration(min(s.lengthOf(step), longestSpan).Round(time.Second) + overhang)
}

func (s *survey) across(step int, fault faults.Fault) disturbance {
	fault.For = s.spanOf(step)
	return disturbance{before: step, step: scenarios.Step{Inject: &fault}}
}

func (s *survey) silences(effect faults.Effect) (kind []plan) {
	for _, use := range s.watches {
		silence := s.across(use.step, faults.Fault{Watch: &use.target, Do: effect})
		kind = append(kind, plan{silence})
		// A step begins in a burst of writes, and a cache that is frozen after that is stale in another way.
		if silence.after = quietOffset; s.lengthOf(use.step) > quietGap {
			kind = append(kind, plan{silence})
		}
	}
	return kind
}

func (s *survey) outages() (kind []plan) {
	for _, use := range s.webhooks {
		kind = append(kind, plan{s.across(use.step, faults.Fault{Webhook: use.target, Do: faults.Refuse})})
	}
	return kind
}

func restartOf(process string, at moment) disturbance {
	return disturbance{at.step, at.offset, scenarios.Step{Restart: &scenarios.ProcessChange{Process: process}}}
}

func (s *survey) restarts() (kind []plan) {
	for _, at := range s.quiet {
		for _, process := range s.processes {
			kind = append(kind, plan{restartOf(process, at)})
		}
	}
	return kind
}

// staleRestarts have a process come back to the state from before a step in which it wrote.
func (s *survey) staleRestarts() (kind []plan) {
	for _, use := range s.busy {
		for _, at := range s.quiet {
			if age := s.timeOf(at) - s.starts[use.step]; age > 0 && age <= longestSpan && slices.Contains(s.listers, use.target) {
				stale := faults.Fault{Watch: &faults.WatchMatcher{From: use.target}, Do: faults.Stale, For: duration(age.Round(time.Second) + recovery + overhang)}
				kind = append(kind, plan{{before: use.step, step: scenarios.Step{Inject: &stale}}, restartOf(use.target, at)})
			}
		}
	}
	return kind
}

func (s *survey) stalls() (kind []plan) {
	for _, use := range s.busy {
		length := duration(s.spanOf(use.step).Duration - overhang + lateWrite)
		kind = append(kind, plan{{before: use.step, step: scenarios.Step{Stall: &scenarios.Pause{Process: use.target, For: *length}}}})
	}
	return kind
}

// upheavals cost the most, and so come once each.
func (s *survey) upheavals(rng *rand.Rand) (kind []plan) {
	if len(s.quiet) > 0 && len(s.writes) > 0 {
		kind = append(kind, plan{restartOf(reconcilers.APIServer, pick(rng, s.quiet))})
	}
	for _, node := range s.occupied {
		gone := scenarios.Step{Node: &scenarios.NodeChange{Name: node.name, State: scenarios.NodeGone}}
		kind = append(kind, plan{{node.at.step, node.at.offset, gone}})
	}
	return kind
}

func shuffled[T any](rng *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func everyOther(kind []plan, first int) []plan {
	var half []plan
	for i := first; i < len(kind); i += 2 {
		half = append(half, kind[i])
	}
	return half
}

func takeTurns(kinds ...[]plan) []plan {
	var plans []plan
	for round, more := 0, true; more; round++ {
		more = false
		for _, kind := range kinds {
			if round < len(kind) {
				plans, more = append(plans, kind[round]), true
			}
		}
	}
	return plans
}
