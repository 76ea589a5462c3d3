package chaos

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
)

const (
	slowWrite = 10 * time.Second
	// A lateWrite lands after its first retries, and a deadWrite after its caller's successor has taken the Lease.
	lateWrite = 3 * time.Second
	deadWrite = recovery
	// A cache lags by briefLag in a healthy cluster, and by longLag in a busy one.
	briefLag = 100 * time.Millisecond
	longLag  = 3 * time.Second
)

// prospect is an effect, and how likely it is to show a bug. A likely one has 1.
type prospect struct {
	faults.Fault
	promise float64
}

// prospectsOf leaves out the effects that cannot change anything. After a write that changed nothing, for one, a
// lost answer is only an error.
func prospectsOf(c call) []prospect {
	failure := faults.Fault{Do: faults.Error, Code: http.StatusInternalServerError}
	switch {
	case c.isExec():
		return []prospect{{failure, 1}}
	case !c.IsWrite() && c.Succeeded():
		return []prospect{{failure, 0.5}}
	case !c.changes:
		return []prospect{{failure, 0.2}}
	}
	either := func(holds bool, likely, unlikely float64) float64 {
		if holds {
			return likely
		}
		return unlikely
	}
	creates := c.Verb == "create"
	isFollowed := c.sequel != nil
	prospects := []prospect{
		// Another write would wake the controller, and cover for an error that it has dropped.
		{failure, either(isFollowed, 0.7, 1)},
		// Several outlast the events that would.
		{faults.Fault{Do: faults.Error, Code: http.StatusInternalServerError, Times: new(3)}, either(isFollowed, 0.2, 0.5)},
		{faults.Fault{Do: faults.LoseResponse}, either(c.isMarked(), 1.5, either(isFollowed || creates, 1, 0.2))},
		{faults.Fault{Do: faults.Crash}, either(isFollowed, 0.8, 0.2)},
		{faults.Fault{Do: faults.Delay, By: duration(slowWrite)}, either(creates && c.unnamed, 0.6, 0.15)},
		{faults.Fault{Do: faults.LandLate, By: duration(lateWrite)}, 0.15},
		{faults.Fault{Do: faults.Crash, By: duration(deadWrite)}, 0.1},
	}
	if c.Verb == "update" || c.Verb == "patch" {
		prospects = append(prospects, prospect{faults.Fault{Do: faults.Conflict}, either(c.Verb == "update", 0.5, 0.2)})
	}
	if c.isWatched {
		// A controller that does not see these does the deed again.
		promise := either(creates && c.unnamed || c.Verb == "delete" || c.purpose == finalizers, 1, 0.5)
		// After a brief lag, an object that was let go vanishes in the middle of a reconcile.
		prospects = append(prospects,
			prospect{faults.Fault{Do: faults.Lag, By: duration(longLag)}, promise},
			prospect{faults.Fault{Do: faults.Lag, By: duration(briefLag)}, either(c.purpose == finalizers, 1.1, promise/2)})
	}
	return prospects
}

// candidate is a plan that waits for its turn.
type candidate[P any] struct {
	plan P
	// site is what it disturbs, state in which circumstances, and effect how.
	site, state, effect string
	promise             float64
}

func effectOf(fault faults.Fault) string {
	return fmt.Sprint(fault.Do, cmp.Or(fault.By, duration(0)).Duration, *cmp.Or(fault.Times, new(1)))
}

// inTurns goes round the sites, and within each round its states and effects, the likelier ones more often. Candidates
// that agree in all three keep their order, and those beyond the budget come when all else has been tried.
func inTurns[P any](candidates []candidate[P], budget int, rng *rand.Rand) []candidate[P] {
	type entry struct {
		candidate[P]
		worth, luck float64
		isSurplus   bool
	}
	entries := make([]entry, len(candidates))
	repeats := map[[3]string]int{}
	for i, c := range candidates {
		key := [3]string{c.site, c.state, c.effect}
		repeats[key]++
		entries[i] = entry{c, c.promise / float64(repeats[key]*repeats[key]), rng.Float64(), repeats[key] > budget}
	}
	sort := func() {
		slices.SortFunc(entries, func(a, b entry) int {
			return cmp.Or(compareBools(a.isSurplus, b.isSurplus), cmp.Compare(b.worth, a.worth), cmp.Compare(a.luck, b.luck))
		})
	}
	// Each turn that a state or a site has had makes its next one worth less.
	for _, group := range []func(entry) string{
		func(e entry) string { return e.site + "\x00" + e.state },
		func(e entry) string { return e.site },
	} {
		sort()
		turns := map[string]float64{}
		for i, e := range entries {
			turns[group(e)]++
			entries[i].worth /= math.Cbrt(turns[group(e)])
		}
	}
	sort()
	ordered := make([]candidate[P], len(entries))
	for i, e := range entries {
		ordered[i] = e.candidate
	}
	return ordered
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func shuffled[T any](rng *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
