package terminal

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
)

const mostTimingRows = 10

// Failures follows runs that were printed a line each. It tells each unexpected ending in full, once for all
// the seeds that share it, and each doubt once.
func (p Printer) Failures(runs []reports.Run) {
	for _, group := range reports.Endings(runs) {
		first := group[0]
		if first.OK() {
			continue
		}
		p.line()
		p.RunLine(first)
		p.details(first)
		if len(group) > 1 {
			p.labelled("also", reports.DescribeSeeds(group[1:]))
		}
		p.explanations(first.Explanations)
	}
	for _, doubt := range tables.Doubts(runs) {
		p.line(p.paint(yellow, doubt.Label), "  ", text.Line(doubt.Text))
	}
}

// Summary closes the output: timings over seeds, the cost of faults, budgets, and the count of verdicts.
func (p Printer) Summary(report reports.Report) {
	for _, series := range reports.SeriesOf(report.Runs) {
		// One run of a scenario has been printed in full.
		if len(series.Runs) > 1 || len(series.Specs) > 0 && len(series.Conditions) > 0 {
			p.heading(series.Name + ": " + reports.Tally(series.Runs))
			p.table(tables.Awaits(series))
			p.table(tables.SlowestConditions(series, mostTimingRows))
		}
	}
	for _, cost := range report.FaultCosts() {
		title, table := tables.FaultCost(cost, mostTimingRows)
		p.heading(title)
		p.table(table)
	}
	p.line()
	for _, result := range report.CheckBudgets() {
		color := green
		if result.Exceeded() {
			color = red
		}
		p.line(p.paint(color, "budget"), "  ", text.Line(result.String()))
	}
	for _, warning := range report.Warnings {
		p.Warn(warning)
	}
	color := green
	if !report.OK() {
		color = red
	}
	p.line(p.paint(color, fmt.Sprintf("%s: %s", wording.Count(len(report.Runs), "run"), reports.Tally(report.Runs))))
	p.ClockNote(report)
}

// ClockNote says what simulated time leaves out, if any of the reports has such times.
func (p Printer) ClockNote(printed ...reports.Report) {
	if slices.ContainsFunc(printed, reports.Report.Simulated) {
		p.line(p.paint(faint, wording.NoCPUTime))
	}
}

// Comparison prints how B differs from A, with the findings of [reports.Comparison.Divergence] and
// [reports.Comparison.Regressions].
func (p Printer) Comparison(c reports.Comparison, divergence, regressions []string) {
	p.heading("A  " + c.A.Name + ": " + reports.Tally(c.A.Runs))
	p.line(p.paint(bold, text.Line("B  "+c.B.Name+": "+reports.Tally(c.B.Runs))))
	p.table(tables.Shifts(c, "A", "B", mostConditionRows))
	p.heading("First divergence")
	for _, finding := range divergence {
		p.bullet(finding)
	}
	p.line()
	for _, regression := range regressions {
		p.line(p.paint(red, "regression"), "  ", text.Line(regression))
	}
	if len(regressions) == 0 {
		p.line(p.paint(green, "no regression"))
	}
}

// Warn prints a doubt that changes no verdict.
func (p Printer) Warn(warning string) {
	p.line(p.paint(yellow, "warning"), "  ", text.Line(warning))
}
