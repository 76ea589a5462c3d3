package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// ReportOptions say what a report holds besides the runs.
type ReportOptions struct {
	// Baseline runs the scenarios again without their faults, to show what those cost.
	Baseline bool
	// Budgets are held against the runs, beside those of the scenarios. Each must name an await.
	Budgets []reports.Budget
}

// RunAndReport is [Run], and gathers the results in a report. Given an Out, it replaces the runs and the reports that
// are there, and refuses a folder that another command is writing to. If ctx ends, the report has the runs that had finished.
func RunAndReport(ctx context.Context, all []scenarios.Scenario, options Options, more ReportOptions) (reports.Report, error) {
	report := reports.Report{Budgets: more.Budgets}
	err := inSession(ctx, all, &options, func(s *Session, chosen []variants.Chosen) error {
		if err := checkBudgets(chosen, more.Budgets); err != nil {
			return err
		}
		if options.Cover && options.Out != "" {
			if err := results.MayWriteCoverage(options.Out); err != nil {
				return err
			}
		}
		return replaceResults(options.Out, &report, func() (err error) {
			report.Runs, err = s.run(ctx, chosen, options)
			if err == nil && more.Baseline {
				err = s.addBaselines(ctx, &report, chosen, options)
			}
			report.Warnings = append(report.Warnings, unfinished(len(chosen)*options.Seeds, report.Runs)...)
			return err
		})
	})
	return report, err
}

// replaceResults clears the folder out, lets play save runs there and fill in the report, and saves that. No other
// command writes there meanwhile. Without an out it only plays.
func replaceResults(out string, report *reports.Report, play func() error) error {
	if out == "" {
		return play()
	}
	folder, err := results.Claim(out)
	if err != nil {
		return err
	}
	defer folder.Release()
	if err := folder.Clear(); err != nil {
		return err
	}
	err = play()
	if len(report.Runs) == 0 {
		return err
	}
	return errors.Join(err, folder.Save(*report))
}

// unfinished has a warning if runs are missing.
func unfinished(planned int, runs []Result) []string {
	if len(runs) >= planned {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d %s", planned-len(runs), planned, reports.Unfinished)}
}

// checkBudgets refuses a budget that could never be exceeded.
func checkBudgets(chosen []variants.Chosen, budgets []reports.Budget) error {
	awaits := map[string]bool{}
	for _, c := range chosen {
		for i, step := range c.Run.Steps {
			if step.Await != nil {
				awaits[reports.Step{Number: i + 1, Name: step.Name}.Label()] = true
			}
		}
	}
	for _, budget := range budgets {
		if !awaits[budget.Await] {
			return badinput.Errorf("a budget is for an %s", spelling.Unknown("await", budget.Await, slices.Sorted(maps.Keys(awaits))))
		}
		if budget.Percentile < 1 || budget.Percentile > 100 {
			return badinput.Errorf("the budget of %s needs a percentile from 1 to 100", budget.Await)
		}
	}
	return nil
}

// Save writes report.json, junit.xml, summary.md and report.html into a folder. It refuses one that another command is
// writing to, or in which a file with such a name is not Lockstep's.
func Save(report reports.Report, dir string) error {
	folder, err := results.Claim(dir)
	if err != nil {
		return err
	}
	defer folder.Release()
	return folder.Save(report)
}

// LoadReport is [reports.Load], and judges each run again from its trace, if that is there and whole.
func LoadReport(paths ...string) (reports.Report, error) {
	report, err := reports.Load(paths...)
	if err != nil {
		return report, badinput.Mark(err)
	}
	for i := range report.Runs {
		run := &report.Runs[i]
		events, err := run.ReadTrace()
		if err != nil || events[len(events)-1].Outcome == nil || trace.Hash(events) != run.TraceHash {
			continue
		}
		o, err := judge.Judge(events, checkers.Outside{Panics: logs.Panics(os.DirFS(filepath.Join(run.Dir, reports.LogsFolder)))})
		if err != nil {
			return report, badinput.Errorf("%s: %w", run.Dir, err)
		}
		o = redact.Value(o)
		// A search has compared this run with others, which a trace alone cannot do again.
		if run.Suite != nil && run.Suite.Focus != nil && o.Verdict == trace.Passed {
			continue
		}
		if o.Verdict != run.Verdict {
			report.Warnings = append(report.Warnings, fmt.Sprintf("%s was saved as %s, and is judged %s", run.Title(), run.Verdict, o.Verdict))
		}
		if run.Suite != nil && o.Message == "" {
			o.Message = run.Message // it is the spec's
		}
		run.Verdict, run.FailedAt, run.Line, run.BadInput = o.Verdict, o.FailedAt, o.Line, o.BadInput
		run.Message, run.Expected, run.Found = o.Message, o.Expected, o.Found
		run.Warnings, run.Unjudged, run.Rulings = o.Warnings, o.Unjudged, o.Rulings
	}
	return report, nil
}
