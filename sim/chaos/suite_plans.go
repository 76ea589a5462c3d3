package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// specBudget is in how many specs an effect is tried on one site, before all else has been.
const specBudget = 3

// specPlan is one fault during one spec.
type specPlan struct {
	spec  *spec
	fault faults.Fault
	// site is that of the request which it is aimed at, and purpose what that changes. Both may be empty.
	site, purpose string
}

const specFaultName = "fault"

func (p specPlan) String() string {
	return fmt.Sprintf("%s, in %q", describe(scenarios.Step{Inject: &p.fault}, p.site), p.spec.Name)
}

// planAll tries each call site once before any twice. It returns how many of the plans that takes.
func (s *testSuite) planAll(events []trace.Event, rng *rand.Rand) (plans []specPlan, sites int) {
	var ofSpecs [][]candidate[specPlan]
	for i, one := range s.specs {
		// A test's subtests are specs too, and say more.
		isParent := i+1 < len(s.specs) && strings.HasPrefix(s.specs[i+1].Name, one.Name+"/")
		if !one.Troubled() && !isParent {
			ofSpecs = append(ofSpecs, one.candidates(events))
		}
	}
	// Each spec that is used needs runs of its own to compare with, so those that reach the most come first.
	slices.SortStableFunc(ofSpecs, func(a, b []candidate[specPlan]) int { return cmp.Compare(variety(b), variety(a)) })
	var later []specPlan
	tried := map[string]bool{"": true}
	for _, c := range inTurns(slices.Concat(ofSpecs...), specBudget, rng) {
		if tried[c.plan.site] {
			later = append(later, c.plan)
		} else {
			tried[c.plan.site] = true
			plans = append(plans, c.plan)
		}
	}
	return append(plans, later...), len(plans)
}

func variety(candidates []candidate[specPlan]) int {
	states := map[[2]string]bool{}
	for _, c := range candidates {
		states[[2]string{c.site, c.state}] = true
	}
	return len(states)
}

// candidates has one for each site, state and effect, on the last call that fits. Events are those of the whole suite.
func (s *spec) candidates(events []trace.Event) (candidates []candidate[specPlan]) {
	from, to := s.placesIn(events)
	events = events[from:to]
	calls := callsIn(events, s.of.index.Between(0, to))
	own := s.ownershipIn(events, func(uid string) *history.Version {
		if o := s.of.index.ByUID(uid); o != nil {
			return o.Last()
		}
		return nil
	})
	seen := map[[3]string]bool{}
	add := func(site, state string, p prospect, plan specPlan) {
		key := [3]string{site, state, effectOf(p.Fault)}
		if !seen[key] {
			seen[key] = true
			plan.spec, plan.fault = s, p.Fault
			plan.fault.Name = specFaultName
			candidates = append(candidates, candidate[specPlan]{plan, site, state, key[2], p.promise})
		}
	}
	tally, hooks := tallyOf(calls), webhookCallsOf(events, calls)
	// What the spec goes on to assert comes before its cleaning up.
	ordered := slices.Clone(calls)
	slices.Reverse(ordered)
	slices.SortStableFunc(ordered, func(a, b call) int { return compareBools(a.arrival > s.Decided, b.arrival > s.Decided) })
	for _, c := range ordered {
		if c.object != nil && !own.has(c.object) {
			continue
		}
		aimed, state := specPlan{site: c.Site, purpose: c.purpose}, c.state()
		for _, p := range prospectsOf(c) {
			// A controller in a test binary cannot die alone.
			if p.Do != faults.Crash {
				p.Request, p.Times = new(c.matcher()), cmp.Or(p.Times, new(1))
				p.Skip = tally.before(c, 0)
				add(c.target(), state, p, aimed)
			}
		}
		for _, p := range hooks[c.ID] {
			add(c.target(), state+p.Webhook, p, aimed)
		}
	}
	for _, watch := range watchesOf(events) {
		length := duration(min(s.Decided-s.Began, longestSpan).Round(time.Second) + time.Second)
		for _, p := range []prospect{
			{faults.Fault{Do: faults.Delay, By: duration(briefLag)}, 0.5},
			{faults.Fault{Do: faults.Delay, By: duration(longLag)}, 0.3},
			{faults.Fault{Do: faults.Miss}, 0.3},
		} {
			p.Watch, p.For = &watch, length
			add(watch.From+" watch "+watch.Resource, "", p, specPlan{})
		}
	}
	return candidates
}

// webhookCallsOf has faults on the webhook calls that each request of a controller has caused, by its ID.
func webhookCallsOf(events []trace.Event, calls []call) map[int][]prospect {
	caused, earlier := map[int][]prospect{}, map[string]int{}
	for _, event := range events {
		hook := event.Webhook
		if hook == nil || hook.Operation == "CONVERT" || strings.Contains(hook.Name, "/") {
			continue
		}
		i := slices.IndexFunc(calls, func(c call) bool { return hook.MadeFor(c.Request) && event.At <= c.arrival+c.Took })
		if i < 0 {
			continue
		}
		fault := faults.Fault{Webhook: hook.Name, Skip: earlier[hook.Name], Times: new(1), Do: faults.Refuse}
		slow := fault
		slow.Do, slow.By = faults.Delay, duration(longLag)
		// To the controller a dropped call is much like an error, unless the webhook may be skipped.
		caused[calls[i].ID] = append(caused[calls[i].ID], prospect{fault, 0.25}, prospect{slow, 0.1})
		earlier[hook.Name]++
	}
	return caused
}

func watchesOf(events []trace.Event) (watches []faults.WatchMatcher) {
	for _, event := range events {
		w := event.Watch
		if w != nil && w.To != "" && !isControlPlane(w.To) && w.Resource != "events" && w.Resource != "leases" {
			watches = addNew(watches, faults.WatchMatcher{From: parentOf(w.To), Resource: w.Resource})
		}
	}
	return watches
}
