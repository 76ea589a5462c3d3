package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/terminal"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

const (
	defaultOut = "lockstep-out"
	// mostRunsInFull is how many runs are printed with their steps and conditions, not a line each.
	mostRunsInFull = 3
	mostSeeds      = 1_000_000
)

type runFlags struct {
	selection
	seed                    uint64
	seeds, jobs             int
	cold, baseline, verbose bool
	out                     string
	budgets                 []string
}

func runCommand(s simulator) *cobra.Command {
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
		Args: needs(scenarioPaths),
		RunE: action(func(command *cobra.Command, paths []string) error { return f.run(command, s, paths) }),
	}
	f.register(command)
	flags := command.Flags()
	flags.Uint64Var(&f.seed, "seed", 1, "the first seed, `N`")
	flags.IntVar(&f.seeds, "seeds", 1, "run `COUNT` seeds, from --seed on")
	flags.IntVar(&f.jobs, "jobs", 0, "`N` runs at once (default: to suit the machine)")
	flags.BoolVar(&f.cold, "cold", false, "boot a cluster for each run, instead of forking a snapshot")
	flags.StringVar(&f.out, "out", defaultOut, "the `DIR` for reports, traces and logs")
	flags.BoolVar(&f.baseline, "baseline", false, "also run without the faults, and show what they cost")
	flags.StringArrayVar(&f.budgets, "budget", nil, "fail if an await is slower over the seeds, as `AWAIT:p95=10s`; may be repeated")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print the steps and conditions of every run, however many")
	_ = command.MarkFlagDirname("out") // the flag exists
	return command
}

func (f *runFlags) check() error {
	switch {
	case f.seeds < 1 || f.seeds > mostSeeds:
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", mostSeeds, f.seeds)
	case f.seed > math.MaxUint64-uint64(f.seeds-1):
		return fmt.Errorf("--seeds %d from --seed %d goes past the largest seed", f.seeds, f.seed)
	case f.jobs < 0:
		return fmt.Errorf("--jobs must not be negative, but is %d", f.jobs)
	}
	return nil
}

func (f *runFlags) run(command *cobra.Command, s simulator, paths []string) error {
	if err := f.check(); err != nil {
		return badInput(err)
	}
	loaded, options, err := f.load(command, paths)
	if err != nil {
		return err
	}
	planned, err := runsOf(loaded, f.variant)
	if err != nil {
		return err
	}
	var report reports.Report
	if report.Budgets, err = budgetsOf(planned, f.budgets); err != nil {
		return badInput(err)
	}
	if err := prepareOut(f.out); err != nil {
		return badInput(err)
	}
	options.Seed, options.Seeds, options.Jobs, options.Cold, options.Out = f.seed, f.seeds, f.jobs, f.cold, f.out
	options.OwnSeeds = !command.Flags().Changed("seed")

	printer := terminal.New(command.OutOrStdout())
	inFull := f.verbose || (f.seeds == 1 && len(planned) <= mostRunsInFull)
	options.OnResult = printer.RunLine
	if inFull {
		options.OnResult = printer.Run
	}
	ctx := command.Context()
	report.Runs, err = s.run(ctx, loaded, options)
	if err == nil && f.baseline {
		err = s.addBaselines(ctx, &report, loaded, options)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if len(report.Runs) == 0 {
		return err
	}
	if missing := len(planned)*f.seeds - len(report.Runs); missing > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%d of %d runs did not finish", missing, len(planned)*f.seeds))
	}
	if !inFull {
		printer.Failures(report.Runs)
	}
	printer.Summary(report)
	if err := errors.Join(err, save(report, f.out, printer)); err != nil {
		return err
	}
	return judge(report)
}

func (s simulator) addBaselines(ctx context.Context, report *reports.Report, loaded []scenarios.Scenario, options sim.Options) error {
	calm, err := baselinesOf(loaded, options.Variant)
	if err != nil {
		return err
	}
	if len(calm) == 0 {
		report.Warnings = append(report.Warnings, "there is no baseline, because no scenario injects a fault")
		return nil
	}
	fmt.Fprintln(options.Progress, "Running again without the faults")
	options.Out, options.OnResult = filepath.Join(options.Out, reports.BaselineFolder), nil
	report.Baselines, err = s.run(ctx, calm, options)
	return err
}

// judge gives the exit code of the worst that happened: wrong input, then a broken run, then a failed one.
func judge(report reports.Report) error {
	switch {
	case slices.ContainsFunc(report.Runs, func(run reports.Run) bool { return run.BadInput }):
		return exitWith{code: exitBadInput}
	case slices.ContainsFunc(report.Runs, func(run reports.Run) bool { return run.Verdict == trace.Error }):
		return exitWith{code: exitError}
	case !report.OK():
		return exitWith{code: exitFailed}
	}
	return nil
}
