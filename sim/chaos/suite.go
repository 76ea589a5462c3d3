package chaos

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/sim"
)

// Test searches Go test packages, which are named as for [sim.Test]. Each plan plays one spec with one fault on what
// its controllers ask for. Options may leave out Workers, Patience and Shard.
func Test(ctx context.Context, packages []string, tests sim.TestOptions, options Options) (summary *Summary, err error) {
	if err := checkForFaults(tests); err != nil {
		return nil, err
	}
	err = sim.WithPackages(ctx, packages, tests, func(built []sim.Package) (err error) {
		var meetings []meeting
		for _, pkg := range built {
			meetings = append(meetings, func(ctx context.Context, s *search) (searchable, error) {
				return (&suiteSearch{search: s, testSuite: testSuite{Package: pkg, seed: s.Seed, patience: s.Patience}}).meet(ctx)
			})
		}
		summary, err = conduct(ctx, meetings, options.withDefaults(tests.Jobs))
		return err
	})
	if badinput.Is(err) {
		return nil, err
	}
	return summary, err
}

func checkForFaults(tests sim.TestOptions) error {
	if tests.Stalls || len(tests.StallAt) > 0 || tests.Baseline || tests.Seeds > 1 {
		return badinput.Errorf("faults are played with one seed and without stalls, so leave out --seeds, --stalls, --stall-at and --baseline")
	}
	return nil
}

// testSuite is a package, and what its run without faults has shown.
type testSuite struct {
	sim.Package
	seed     uint64
	patience time.Duration

	clean reports.Run
	// specs are those that ran, in the order in which they started.
	specs []*spec
	// index has the objects of the clean run.
	index *history.Index
	// nodes has a version of each. Which of them a pod gets is no part of an end state.
	nodes []*history.Version
}

// playClean returns the trace, which is too big to keep.
func (s *testSuite) playClean(ctx context.Context) (events []trace.Event, err error) {
	s.clean, events, err = s.Play(ctx, sim.PackageRun{Seed: s.seed})
	if err != nil || len(events) == 0 {
		return nil, err
	}
	s.index = history.Of(events)
	for _, object := range s.index.Objects {
		if first := object.Versions[0]; first.Kind == "Node" {
			s.nodes = append(s.nodes, first)
		}
	}
	var starts []time.Time
	for _, part := range specs.Split(events) {
		if part.State == trace.SpecSkipped {
			continue
		}
		start := events[0].Origin.Add(part.Began)
		// The snapshots on the way to a spec are at the starts of the earlier ones.
		if len(starts) == 0 || start.After(starts[len(starts)-1]) {
			starts = append(starts, start)
		}
		s.specs = append(s.specs, specOf(s, part, events, starts))
	}
	return events, nil
}

// suiteSearch is the search in one package.
type suiteSearch struct {
	*search
	testSuite
	plans []specPlan
	// sites counts the call sites that have a plan.
	sites int
}

func (s *suiteSearch) title() string { return s.ImportPath }

// meet returns nil if the package cannot be searched.
func (s *suiteSearch) meet(ctx context.Context) (searchable, error) {
	events, err := s.playClean(ctx)
	if err != nil {
		return nil, err
	}
	record := Record{Subject: s.ImportPath, Trial: cleanTrial, Seed: s.seed, Verdict: Clean, IsPackage: true, Hash: s.clean.TraceHash, Simulations: 1}
	s.plans, s.sites = s.planAll(events, rngFor(s.seed, s.ImportPath))
	for _, c := range callsIn(events, nil) {
		record.addSite(c.Site)
	}
	slices.Sort(record.Sites)
	for _, left := range s.specs {
		if left.Troubled() {
			record.Notes = append(record.Notes, fmt.Sprintf("%q is left out, because it %s without faults at %s",
				left.Name, map[bool]string{false: "fails", true: "is flaky"}[left.Flaky], cmp.Or(path.Base(left.Place), "its end")))
		}
	}
	switch {
	case s.clean.Verdict == trace.Error, len(s.plans) == 0 && s.clean.Verdict != trace.Passed:
		record.refuse(s.clean, cmp.Or(s.clean.Message, s.clean.FailedAt))
	case len(s.plans) == 0:
		record.Verdict, record.Notes = Skipped, append(record.Notes, whyNothingToFault(events))
	}
	if err := s.noteClean(record); err != nil || record.Verdict != Clean {
		return nil, err
	}
	return s, nil
}

func whyNothingToFault(events []trace.Event) string {
	direct := 0
	for _, event := range events {
		if event.Request != nil && event.Request.By == trace.ByDirectReconcile {
			direct++
		}
	}
	if direct == 0 {
		return "no controller makes a request to an API server during its specs"
	}
	return fmt.Sprintf("its specs call Reconcile themselves (%s) and run no controller, so nothing would try again after a fault. "+
		"Run the whole operator instead, with: lockstep audit", wording.Count(direct, "request"))
}

// suiteBatch is longer than a scenario's, because each batch plays the suite once more on the way to its specs.
const suiteBatch = 60

// batch is in the order of the specs, so that each start is forked from the one before it.
func (s *suiteSearch) batch(number, share int) (units []unit) {
	if s.Runs == 0 {
		share = max(share, s.sites)
	}
	for i := number * suiteBatch; i < min((number+1)*suiteBatch, share, len(s.plans)); i++ {
		units = append(units, unit{position: i, number: i})
	}
	slices.SortStableFunc(units, func(a, b unit) int { return cmp.Compare(s.plans[a.number].spec.Began, s.plans[b.number].spec.Began) })
	return units
}

func (s *suiteSearch) play(ctx context.Context, u unit, worker int) error {
	p := s.plans[u.number]
	record := Record{Subject: s.ImportPath, Trial: fmt.Sprint("single-", u.number+1), Seed: s.seed, Plan: p.String()}
	_, err := s.once(record, func(record *Record) error {
		t := specTrial{specPlan: p, worker: worker, record: record}
		harm, err := t.try(ctx)
		if err == nil && s.repeats(record) {
			err = t.repeat(ctx)
		}
		if err != nil || harm == nil {
			return err
		}
		return s.report(ctx, &t, *harm)
	})
	return err
}
