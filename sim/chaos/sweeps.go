package chaos

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/faults"
)

// A sweep is one plan with the same effect at several sites. Most calls are retried without harm, so one run clears
// them all, and shrinking picks out the one that is not.
const (
	// sweepWidth is small, since each failure in a row doubles a controller's back-off.
	sweepWidth = 4
	// sweepable is the least promise of a fault in a sweep.
	sweepable = 0.5
	// swept is the share of its promise that such a fault keeps for a plan of its own. It still needs one, because the
	// retry after another fault can cover for it.
	swept = 0.3
)

// withSweeps takes candidates in the order of their turns. It sweeps the first for each site, state and effect. No
// sweep has faults on both sides of the step at which the teardown begins.
func withSweeps(candidates []candidate[plan], teardown int) []candidate[plan] {
	type sweep struct {
		effect  string
		isLate  bool
		sites   []string
		members []int
	}
	var sweeps []*sweep
	seen := map[[3]string]bool{}
	for i, c := range candidates {
		key := [3]string{c.site, c.state, c.effect}
		if seen[key] || c.promise < sweepable || !failsOneCall(c.plan) {
			continue
		}
		seen[key] = true
		isLate := c.plan[0].before >= teardown
		open := slices.IndexFunc(sweeps, func(s *sweep) bool {
			return s.effect == c.effect && s.isLate == isLate && len(s.sites) < sweepWidth && !slices.Contains(s.sites, c.site)
		})
		if open < 0 {
			open = len(sweeps)
			sweeps = append(sweeps, &sweep{effect: c.effect, isLate: isLate})
		}
		sweeps[open].sites = append(sweeps[open].sites, c.site)
		sweeps[open].members = append(sweeps[open].members, i)
	}
	for number, s := range sweeps {
		if len(s.members) == 1 {
			continue
		}
		all := candidate[plan]{site: fmt.Sprint("sweep ", number), effect: s.effect}
		for _, i := range s.members {
			all.plan = append(all.plan, candidates[i].plan...)
			all.promise += candidates[i].promise / 2
			candidates[i].promise *= swept
		}
		slices.SortStableFunc(all.plan, byTime)
		candidates = append(candidates, all)
	}
	return candidates
}

func failsOneCall(p plan) bool {
	fault := p[0].step.Inject
	return fault != nil && fault.Request != nil && *fault.Times == 1 && (fault.Do == faults.Error || fault.Do == faults.LoseResponse)
}
