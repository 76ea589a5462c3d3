package suite

import (
	"context"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
)

// Leaving out a stall changes the order of all that follows, so a run that no longer fails proves little.
// Shrinking therefore first looks for few places at which many stalls fail, on any seed. That run has few
// stalls, and those are then left out one by one.

// Trial is one run of a search.
type Trial struct {
	Seed uint64
	// Odds and Exactly are those of [conductor.Stalls].
	Odds    func(*conductor.Site) int
	Exactly []conductor.Stall
}

// Failure is how a spec has failed in one run.
type Failure struct {
	reports.Spec
	// Stalls are all those of the run.
	Stalls []conductor.Stall
}

// Search runs trials for Shrink.
type Search struct {
	Suite *Suite
	// First runs trials, in parallel if it can, and returns the first in their order in which the spec fails at the
	// same line. Its index is -1 if there is none.
	First   func(context.Context, []Trial) (index int, failure Failure, err error)
	Failure Failure
	// Tell hears of progress.
	Tell func(format string, args ...any)
}

// FocusOn returns the flag that has the test binary run little else than a spec, or "".
func FocusOn(spec reports.Spec) string {
	if i := strings.LastIndexByte(spec.Declared, ':'); i >= 0 {
		return "-ginkgo.focus-file=" + regexp.QuoteMeta(filepath.Base(spec.Declared[:i])) + spec.Declared[i:]
	}
	if spec.Name == "TestMain" || strings.HasPrefix(spec.Name, "[") {
		return ""
	}
	parts := strings.Split(spec.Name, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return "-test.run=" + strings.Join(parts, "/")
}

// Shrunk is a run that fails with few stalls.
type Shrunk struct {
	// With Seed and stalls at Places, the spec fails.
	Seed   uint64
	Places []string
	// Stalls are those of that run that are enough.
	Stalls []conductor.Stall
}

// patience is how many trials in a row may pass before the places count as few enough.
const patience = 64

// Shrink reports false if the failure never came again. With an error, it returns the best that it had found by then.
func (s Search) Shrink(ctx context.Context) (shrunk Shrunk, found bool, err error) {
	// A line of the module's own says more than one in an informer, even if the run was stalled there.
	own, err := s.ownPlaces(ctx)
	stalled := s.placesOf(slices.DeleteFunc(s.Failure.inTime(), func(stall conductor.Stall) bool {
		return (stall.At + stall.For).Seconds() < s.Failure.AtSeconds
	}))
	for _, candidates := range [][]string{own, stalled} {
		if err == nil && !found {
			shrunk, found, err = s.fewestPlaces(ctx, candidates)
		}
	}
	if err == nil && found {
		shrunk.Stalls, err = s.fewestStalls(ctx, shrunk.Seed, shrunk.Stalls)
	}
	return shrunk, found, err
}

// ownPlaces are those in the package's module that a run without stalls comes to.
func (s Search) ownPlaces(ctx context.Context) ([]string, error) {
	places := map[string]bool{}
	_, _, err := s.First(ctx, []Trial{{Odds: func(site *conductor.Site) int {
		if s.Suite.owns(s.Suite.waiting(site)[0]) && conductor.UsualOdds(site) > 0 {
			places[s.Suite.PlaceOf(site)] = true
		}
		return 0
	}}})
	return slices.Sorted(maps.Keys(places)), err
}

func (s Search) fewestPlaces(ctx context.Context, candidates []string) (shrunk Shrunk, found bool, err error) {
	for round := uint64(0); !found || len(shrunk.Places) > 1 && len(candidates) > 0; round++ {
		s.Tell("Trying %s", wording.Count(len(candidates), "place"))
		trials, places := s.trials(candidates, round, len(candidates) != len(shrunk.Places))
		index, failure, err := s.First(ctx, trials)
		if err != nil || index < 0 {
			return shrunk, found, err
		}
		shrunk, found = Shrunk{trials[index].Seed, places[index], failure.inTime()}, true
		candidates = s.placesOf(shrunk.Stalls)
	}
	return shrunk, found, nil
}

// inTime leaves out the stalls that came too late to matter.
func (f Failure) inTime() []conductor.Stall {
	return slices.DeleteFunc(slices.Clone(f.Stalls), func(stall conductor.Stall) bool {
		return f.DecidedAtSeconds != 0 && stall.At.Seconds() > f.DecidedAtSeconds
	})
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

// fewestStalls tries none, each alone, and each alone at its longest. Then it is delta debugging, which leaves out ever shorter stretches
// while the spec fails and patience lasts.
func (s Search) fewestStalls(ctx context.Context, seed uint64, stalls []conductor.Stall) ([]conductor.Stall, error) {
	s.Tell("Trying %s", wording.Count(len(stalls), "stall"))
	trials := []Trial{{Seed: seed}}
	for _, stall := range slices.Backward(stalls[max(0, len(stalls)-patience):]) {
		trials = append(trials, Trial{Seed: seed, Exactly: []conductor.Stall{stall}})
	}
	// Several short ones may have added up.
	for _, stall := range slices.Backward(stalls[max(0, len(stalls)-patience/2):]) {
		if stall.For < conductor.LongestStall {
			stall.For = conductor.LongestStall
			trials = append(trials, Trial{Seed: seed, Exactly: []conductor.Stall{stall}})
		}
	}
	for stretch, left := len(stalls), 2*patience+patience/2; stretch > 0 && left > 0; {
		trials = trials[:min(len(trials), left)]
		index, failure, err := s.First(ctx, trials)
		if err != nil {
			return stalls, err
		}
		if index < 0 {
			stretch, left = stretch/2, left-len(trials)
		} else {
			stalls, left = failure.inTime(), left-index-1
			stretch = min(stretch, len(stalls)/2)
		}
		trials = nil
		for start := 0; stretch > 0 && start < len(stalls); start += stretch {
			trials = append(trials, Trial{Seed: seed, Exactly: slices.Delete(slices.Clone(stalls), start, min(start+stretch, len(stalls)))})
		}
	}
	return stalls, nil
}
