package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

// walk is a short random search that builds on the plans which showed something new. It learns only from
// its own runs, which is what lets shards share nothing.
type walk struct {
	rng   *rand.Rand
	kinds []func() disturbance
	seen  map[string]bool
	// base is the last plan that led to unseen conditions.
	base plan
}

const mostFaults = 4

func newWalk(s *survey, cleanSignature string, rng *rand.Rand) *walk {
	// Faults that come close together meet more often, and what comes before them is played once.
	kinds := shuffled(rng, randomKinds(s.from(pick(rng, s.calls).after.step), rng))
	// With every kind enabled, the crude faults would always drown the subtle ones.
	enabled := min(1+rng.IntN(4), len(kinds))
	return &walk{rng: rng, kinds: kinds[:enabled], seen: map[string]bool{cleanSignature: true}}
}

func (w *walk) next() plan {
	next := slices.Clone(w.base)
	if len(next) == mostFaults {
		dropped := w.rng.IntN(len(next))
		next = slices.Delete(next, dropped, dropped+1)
	}
	for len(next) < max(2, min(len(w.base)+1, mostFaults)) {
		next = append(next, pick(w.rng, w.kinds)())
	}
	return next
}

func (w *walk) learn(tried plan, result Record) {
	// Whatever is added to a plan that ends the run early would not be tested.
	if !w.seen[result.Signature] && result.Verdict == Survived {
		w.base = tried
	}
	w.seen[result.Signature] = true
}

// signatureOf stands for the sequences that the run's conditions went through, without times or names.
func signatureOf(run reports.Run) string {
	var sequences []string
	for _, condition := range run.Conditions {
		sequence := condition.Group + " " + condition.Type
		for _, transition := range condition.History {
			sequence += fmt.Sprintf(" %s/%s", transition.Status, transition.Reason)
		}
		sequences = append(sequences, sequence)
	}
	slices.Sort(sequences)
	return digest(sequences...)
}

func pick[T any](rng *rand.Rand, items []T) T { return items[rng.IntN(len(items))] }

var spans = []time.Duration{time.Second, 3 * time.Second, 8 * time.Second, 20 * time.Second}

// randomKinds returns a generator for each kind of fault that has something to act on.
func randomKinds(s *survey, rng *rand.Rand) []func() disturbance {
	var kinds []func() disturbance
	// add takes a fault whose By and Times, if set, are to be drawn.
	add := func(targets int, aim func(faults.Fault) disturbance, effects ...faults.Fault) {
		if targets == 0 {
			return
		}
		for _, effect := range effects {
			kinds = append(kinds, func() disturbance {
				fault := effect
				if fault.By != nil {
					fault.By = duration(pick(rng, spans[:3]))
				}
				if fault.Times != nil {
					fault.Times = new(1 + rng.IntN(*fault.Times))
				}
				return aim(fault)
			})
		}
	}
	during := func(step int, process string, fault faults.Fault) disturbance {
		fault.For = duration(pick(rng, spans))
		offset := time.Duration(rng.Int64N(int64(min(s.lengthOf(step), longestSpan)) + 1))
		return disturbance{step, offset.Truncate(100 * time.Millisecond), scenarios.Step{Inject: &fault}, process}
	}
	slow := faults.Fault{Do: faults.Delay, By: duration(0)}
	writes := slices.DeleteFunc(slices.Clone(s.calls), func(c placedCall) bool { return !c.IsWrite() })
	add(len(writes), func(fault faults.Fault) disturbance {
		target := pick(rng, writes)
		if fault.Do == faults.Conflict && target.Verb != "update" && target.Verb != "patch" {
			fault = faults.Fault{Do: faults.Refuse}
		}
		return target.disturb(fault)
	}, faults.Fault{Do: faults.Error, Code: 500, Times: new(3)}, faults.Fault{Do: faults.Error, Code: 429, Times: new(3)},
		faults.Fault{Do: faults.Conflict, Times: new(3)}, faults.Fault{Do: faults.LoseResponse}, faults.Fault{Do: faults.Crash}, slow,
		faults.Fault{Do: faults.LandLate, By: duration(0)}, faults.Fault{Do: faults.Lag, By: duration(0)})
	add(len(s.watches), func(fault faults.Fault) disturbance {
		use := pick(rng, s.watches)
		fault.Watch = &use.target
		return during(use.step, use.target.From, fault)
	}, faults.Fault{Do: faults.Freeze}, faults.Fault{Do: faults.Miss},
		faults.Fault{Do: faults.Close, Times: new(2)}, faults.Fault{Do: faults.Expire, Times: new(2)}, slow)
	add(len(s.webhooks), func(fault faults.Fault) disturbance {
		use := pick(rng, s.webhooks)
		fault.Webhook = use.target
		return during(use.step, parentOf(use.target), fault)
	}, faults.Fault{Do: faults.Refuse}, slow)
	if restarts := s.restarts(); len(restarts) > 0 {
		kinds = append(kinds, func() disturbance { return pick(rng, restarts).plan[0] }, func() disturbance {
			d := pick(rng, restarts).plan[0]
			d.step = scenarios.Step{Pause: &scenarios.Pause{Process: d.step.Restart.Process, For: *duration(pick(rng, spans))}}
			return d
		})
	}
	if stalls := s.stalls(); len(stalls) > 0 {
		kinds = append(kinds, func() disturbance { return pick(rng, stalls).plan[0] })
	}
	return kinds
}
