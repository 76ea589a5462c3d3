package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/sim"
)

func diffCommand() *cobra.Command {
	var tolerance reports.Tolerance
	var slack time.Duration
	command := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two sets of saved runs, and exit 1 if B is worse",
		Long: `Compare saved runs by their timings, and show where they first part ways.

A and B are folders that lockstep run wrote. DIR@VARIANT takes one variant from a folder.
B is a regression if its verdicts are worse, or if the median or the 95th percentile of an
await grew by more than both --tolerance and --slack. A scenario or variant that only
one side has fails the comparison too.`,
		Example: `  lockstep diff out-main out-branch
  lockstep diff lockstep-out@fixed lockstep-out@before-the-fix`,
		Args: needs(2, "two folders that lockstep run wrote"),
		RunE: action(func(command *cobra.Command, sides []string) error {
			if tolerance.Seconds = slack.Seconds(); !(tolerance.Percent >= 0) || slack < 0 {
				return badinput.Errorf("--tolerance and --slack must be zero or more")
			}
			return diff(terminal.New(command.OutOrStdout()), sides[0], sides[1], tolerance)
		}),
	}
	command.Flags().Float64Var(&tolerance.Percent, "tolerance", 10, "how many `percent` slower an await may get")
	command.Flags().DurationVar(&slack, "slack", time.Second, "how much slower an await may always get")
	return command
}

func diff(printer terminal.Printer, sideA, sideB string, tolerance reports.Tolerance) error {
	a, errA := loadSide(sideA)
	b, errB := loadSide(sideB)
	if err := errors.Join(errA, errB); err != nil {
		return badinput.Mark(err)
	}
	comparisons, unpaired := reports.Compare(a.Runs, b.Runs)
	if len(comparisons) == 0 {
		return badinput.Errorf("nothing in %s pairs with anything in %s (found: %s); DIR@VARIANT picks one variant",
			sideA, sideB, strings.Join(unpaired, "; "))
	}
	var verdict error
	for _, comparison := range comparisons {
		divergence, err := comparison.Divergence()
		if err != nil {
			divergence = []string{"Unknown: " + err.Error()}
		}
		regressions := comparison.Regressions(tolerance)
		printer.Comparison(comparison, divergence, regressions)
		if len(regressions) > 0 {
			verdict = exitWith(exitFailed)
		}
	}
	for _, name := range unpaired {
		printer.Warn(name + " is on one side only, so the comparison fails; run it on both, or pick a variant with DIR@VARIANT")
		verdict = exitWith(exitFailed)
	}
	for _, warning := range slices.Concat(a.Warnings, b.Warnings) {
		printer.Warn(warning)
	}
	if a.Incomplete() || b.Incomplete() {
		printer.Warn("runs are missing, so the comparison fails; run that side again")
		verdict = exitWith(exitFailed)
	}
	printer.ClockNote(a, b)
	return verdict
}

// loadSide reads DIR or DIR@VARIANT. A folder whose own name has an @ wins.
func loadSide(side string) (reports.Report, error) {
	at := strings.LastIndex(side, "@")
	if _, err := os.Stat(side); err == nil || at < 0 {
		return sim.LoadReport(side)
	}
	path, variant := side[:at], side[at+1:]
	report, err := sim.LoadReport(path)
	if err != nil {
		return report, err
	}
	var names []string
	for _, series := range reports.SeriesOf(report.Runs) {
		names = append(names, series.Name)
	}
	report.Runs = slices.DeleteFunc(report.Runs, func(run reports.Run) bool { return run.Variant != variant })
	if len(report.Runs) == 0 {
		return report, fmt.Errorf("%s has no run of a variant %q; it has %s", path, variant, strings.Join(names, "; "))
	}
	return report, nil
}
