package suite

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// Leaving out a stall changes the order of all that follows, so a run that no longer fails proves little.
// Shrinking therefore first looks for few places at which many stalls fail, on any seed. That run has few
// stalls, and those are then left out one by one.

// Search runs trials for Shrink.
type Search struct {
	Suite *Suite
	// First runs trials, in parallel if it can, and returns the first in their order that fails as the spec
	// did. Its index is -1 if none does.
	First func(context.Context, []Trial) (index int, outcome Outcome, err error)
	// Failure is the spec as it has failed, and Stalls are those of that run.
	Failure Spec
	Stalls  []conductor.Stall
	// Tell hears of progress.
	Tell func(format string, args ...any)
}

// Shrunk is a run that fails with few stalls.
type Shrunk struct {
	// With Seed and stalls at Places, the spec fails.
	Seed   uint64
	Places []string
	// Stalls are those of that run that are enough. Without any one of them, it does not fail.
	Stalls []conductor.Stall
}

// patience is how many trials in a row may pass before the places count as few enough.
const patience = 96

// SameFailure returns the spec if it has failed again, and at the same line.
func (o Outcome) SameFailure(earlier Spec) (Spec, bool) {
	i := slices.IndexFunc(o.Specs, func(spec Spec) bool { return spec.failed() && spec.Name == earlier.Name && spec.Place == earlier.Place })
	if i < 0 {
		return Spec{}, false
	}
	return o.Specs[i], true
}

// Shrink reports false if the failure never came again.
func (s Search) Shrink(ctx context.Context) (shrunk Shrunk, found bool, err error) {
	candidates := s.placesOf(slices.DeleteFunc(s.before(s.Failure, s.Stalls), func(stall conductor.Stall) bool { return stall.At+stall.For < s.Failure.Began }))
	for round := uint64(0); !found || len(shrunk.Places) > 1; round++ {
		s.Tell("Trying %d places", len(candidates))
		trials, places := s.trials(candidates, round, len(candidates) != len(shrunk.Places))
		index, outcome, err := s.First(ctx, trials)
		if err != nil {
			return shrunk, false, err
		}
		if index < 0 {
			break
		}
		failure, _ := outcome.SameFailure(s.Failure)
		shrunk, found = Shrunk{trials[index].Seed, places[index], s.before(failure, outcome.Stalls)}, true
		candidates = s.placesOf(shrunk.Stalls)
		if len(candidates) == 0 {
			break
		}
	}
	if !found {
		return shrunk, false, nil
	}
	shrunk.Stalls, err = s.fewestStalls(ctx, shrunk.Seed, shrunk.Stalls)
	return shrunk, true, err
}

// before leaves out the stalls that came too late to matter.
func (Search) before(failure Spec, stalls []conductor.Stall) []conductor.Stall {
	return slices.DeleteFunc(slices.Clone(stalls), func(stall conductor.Stall) bool { return failure.FailedAt != 0 && stall.At > failure.FailedAt })
}

func (s Search) placesOf(stalls []conductor.Stall) (places []string) {
	for _, stall := range stalls {
		places = append(places, s.Suite.PlaceOf(stall.Site))
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// trials deals the candidates out into ever larger parts, again and again. A small part is as likely to
// fail as a large one, because its odds are higher, and says more. The whole is tried only if it is news.
func (s Search) trials(candidates []string, round uint64, wholeToo bool) (trials []Trial, places [][]string) {
	random := rand.New(rand.NewPCG(round, 0))
	add := func(part []string) {
		part = slices.Sorted(slices.Values(part))
		trials = append(trials, Trial{Seed: round*patience + uint64(len(trials)) + 1, Odds: s.Suite.OddsAt(part)})
		places = append(places, part)
	}
	if len(candidates) == 0 {
		add(nil)
	}
	for len(candidates) > 0 && len(trials) < patience {
		for _, parts := range []int{8, 4, 2} {
			dealt := slices.Clone(candidates)
			random.Shuffle(len(dealt), func(i, j int) { dealt[i], dealt[j] = dealt[j], dealt[i] })
			for part := range slices.Chunk(dealt, (len(dealt)+parts-1)/parts) {
				add(part)
			}
		}
		if wholeToo {
			add(candidates)
		}
	}
	return trials, places
}

// fewestStalls is delta debugging: it leaves out ever shorter stretches while the spec fails.
func (s Search) fewestStalls(ctx context.Context, seed uint64, stalls []conductor.Stall) ([]conductor.Stall, error) {
	for stretch := len(stalls); stretch > 0 && len(stalls) > 0; {
		var trials []Trial
		for start := 0; start < len(stalls); start += stretch {
			trials = append(trials, Trial{Seed: seed, Exactly: slices.Delete(slices.Clone(stalls), start, min(start+stretch, len(stalls)))})
		}
		index, outcome, err := s.First(ctx, trials)
		switch {
		case err != nil:
			return nil, err
		case index < 0:
			stretch /= 2
		default:
			failure, _ := outcome.SameFailure(s.Failure)
			stalls = s.before(failure, outcome.Stalls)
			stretch = min(stretch, (len(stalls)+1)/2)
			s.Tell("%d stalls are enough", len(stalls))
		}
	}
	return stalls, nil
}
