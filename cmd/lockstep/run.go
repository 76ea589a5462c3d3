package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/sim"
)

const (
	defaultOut = results.DefaultFolder
	// mostRunsInFull is how many runs are printed with their steps and conditions, not a line each.
	mostRunsInFull = 3
)

type runFlags struct {
	selection
	seed                                           uint64
	seeds, jobs                                    int
	cold, cover, baseline, strict, stalls, verbose bool
	out                                            string
	budgets                                        []string
}

func runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenarios and report how they converged",
		Long: `Run every variant of the scenarios in the given files and folders.

The first run compiles the control plane, which takes some minutes. The folder --out gets
report.html, report.json, junit.xml and summary.md, and each run's trace and logs.`,
		Example: `  # One scenario, with its steps and conditions
  lockstep run outage.yaml

  # Percentiles over 50 seeds, and what the faults cost
  lockstep run outage.yaml --seeds 50 --baseline --budget pods-ready:p95=10s

  # A second opinion on the real clock
  lockstep run outage.yaml --variant fixed --clock real

  # Your own checkout of a controller
  lockstep run scenarios/kueue --source kueue=../kueue`,
		Args: needs(0, scenarioPaths),
		RunE: action(func(command *cobra.Command, paths []string) error { return f.run(command, paths) }),
	}
	f.register(command)
	flags := command.Flags()
	flags.Uint64Var(&f.seed, "seed", 1, "the first seed, `N`")
	flags.IntVar(&f.seeds, "seeds", 1, "run `COUNT` seeds, from --seed on")
	flags.IntVar(&f.jobs, "jobs", 0, "`N` runs at once (default: to suit the machine)")
	flags.BoolVar(&f.cold, "cold", false, "boot a cluster for each run, instead of forking a snapshot")
	flags.BoolVar(&f.stalls, "stalls", false, "keep goroutines of the controllers waiting now and then")
	flags.BoolVar(&f.cover, "cover", false, "write the controllers' Go coverage over all runs to "+sim.CoverFile+" in --out")
	flags.StringVar(&f.out, "out", defaultOut, "the `DIR` for reports, traces and logs")
	flags.BoolVar(&f.strict, "strict", false, "fail a run that relies on something which is not modelled, instead of warning")
	flags.BoolVar(&f.baseline, "baseline", false, "also run without the faults, and show what they cost")
	flags.StringArrayVar(&f.budgets, "budget", nil, "fail if an await is slower over the seeds, as `AWAIT:p95=10s`; may be repeated")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print the steps and conditions of every run, however many")
	_ = command.MarkFlagDirname("out") // the flag exists
	return command
}

func (f *runFlags) run(command *cobra.Command, paths []string) error {
	if f.seeds < 1 {
		return badinput.Errorf("--seeds must be at least 1, not %d", f.seeds)
	}
	if f.out == "" {
		return results.Create(f.out)
	}
	loaded, options, err := f.load(command, paths)
	if err != nil {
		return err
	}
	more := sim.ReportOptions{Baseline: f.baseline}
	for _, flag := range f.budgets {
		budget, err := parseBudget(flag)
		if err != nil {
			return badinput.Mark(err)
		}
		more.Budgets = append(more.Budgets, budget)
	}
	options.Seed, options.Seeds, options.Jobs, options.Cold, options.Out = f.seed, f.seeds, f.jobs, f.cold, f.out
	options.OwnSeeds, options.Strict, options.Stalls, options.Cover = !command.Flags().Changed("seed"), f.strict, f.stalls, f.cover

	chosen, err := variants.Choose(loaded, options.Variant, options.Sources, nil)
	if err != nil {
		return err
	}
	printer := terminal.New(command.OutOrStdout())
	inFull := f.verbose || (f.seeds == 1 && len(chosen) <= mostRunsInFull)
	options.OnResult = printer.RunLine
	if inFull {
		options.OnResult = printer.Run
	}
	report, err := sim.RunAndReport(command.Context(), loaded, options, more)
	if len(report.Runs) == 0 {
		return err
	}
	if !inFull {
		printer.Failures(report.Runs)
	}
	printer.Summary(report)
	printer.Text("Report: " + filepath.Join(f.out, reports.HTMLFile))
	if f.cover && err == nil {
		printer.Text("Coverage: " + filepath.Join(f.out, sim.CoverFile))
	}
	return cmp.Or(err, exitOf(report))
}

// exitOf gives the exit code of the worst that happened: wrong input, then a broken run, then a failed one.
func exitOf(report reports.Report) error {
	switch {
	case slices.ContainsFunc(report.Runs, func(run reports.Run) bool { return run.BadInput }):
		return exitWith(exitBadInput)
	case slices.ContainsFunc(report.Runs, func(run reports.Run) bool { return run.Verdict == trace.Error }):
		return exitWith(exitError)
	case !report.OK():
		return exitWith(exitFailed)
	}
	return nil
}

var budgetFlag = regexp.MustCompile(`^(.+):(?:max|p([1-9][0-9]?))=(.+)$`)

func parseBudget(flag string) (reports.Budget, error) {
	parts := budgetFlag.FindStringSubmatch(flag)
	if parts == nil {
		return reports.Budget{}, fmt.Errorf("--budget %s: write an await's name, p1 to p99 or max, and a duration, as in pods-ready:p95=10s", flag)
	}
	percentile, _ := strconv.Atoi(cmp.Or(parts[2], "100")) // the pattern admits only digits
	limit, err := time.ParseDuration(parts[3])
	if err != nil || limit < 0 {
		return reports.Budget{}, fmt.Errorf("--budget %s: %q is not a duration such as 10s", flag, parts[3])
	}
	return reports.Budget{Await: parts[1], Percentile: percentile, Seconds: limit.Seconds()}, nil
}
