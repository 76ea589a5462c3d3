package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/pool"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// longerWait outlasts an election, and a minute's back-off.
const longerWait = 90 * time.Second

// giveLonger plays the first run of each failure again with more time for its spec, and notes in the runs what that does.
func (s *Session) giveLonger(ctx context.Context, runs []Result, packages []task, options TestOptions) error {
	failures := reports.SpecFailures(runs)
	if len(failures) > 0 {
		fmt.Fprintf(options.Progress, "Giving more time to %s\n", wording.Count(len(failures), "failed spec"))
	}
	return pool.Each(ctx, Workers(options.Jobs), failures, func(ctx context.Context, worker int, failure reports.SpecFailure) error {
		first := failure.Runs[0]
		t := packages[slices.IndexFunc(packages, func(t task) bool { return t.run.Scenario == first.Scenario })]
		pkg := Package{first.Scenario, s, t.withTrial(suite.Trial{}), options}
		pkg.task.tests.keepsChanges = false
		patience := suite.Patience{
			For: longerWait,
			Failure: func(events []trace.Event) *specs.Part {
				parts := specs.Split(events)
				if i := slices.IndexFunc(parts, func(p specs.Part) bool { return p.Troubled() && p.Name == failure.Spec.Name }); i >= 0 {
					return &parts[i]
				}
				return nil
			},
			Play: func(holds []trace.Hold) ([]trace.Event, error) {
				_, events, err := pkg.Play(ctx, PackageRun{Seed: first.Seed, Holds: holds, Cold: options.Cold, Worker: worker})
				return events, err
			},
		}
		events, err := first.ReadTrace()
		if err != nil {
			// It was not saved.
			if events, err = patience.Play(nil); err != nil {
				return err
			}
		}
		answer, _, err := patience.Give(suite.Attempt{Events: events})
		// The copy of a run shares its specs.
		for i := range first.Suite.Specs {
			if spec := &first.Suite.Specs[i]; spec.Name == failure.Spec.Name && spec.Place == failure.Spec.Place {
				spec.GivenLonger = answer
			}
		}
		return err
	})
}
