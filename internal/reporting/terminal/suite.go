package terminal

import (
	"slices"

	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// Specs is Failures for the runs of Go test packages. It tells each failure of a spec once, with its rate,
// and counts the specs.
func (p Printer) Specs(runs []reports.Run) {
	p.Failures(slices.DeleteFunc(slices.Clone(runs), func(run reports.Run) bool {
		return run.Verdict == trace.Failed && slices.ContainsFunc(run.Suite.Specs, func(spec reports.Spec) bool { return spec.Name == run.FailedAt })
	}))
	const mostFailures = 20
	failures := reports.SpecFailures(runs)
	for _, failure := range failures[:min(len(failures), mostFailures)] {
		first := failure.Runs[0]
		color := red
		switch {
		case failure.Spec.Flaky:
			color = yellow
		case first.Verdict != trace.Failed:
			continue
		}
		p.line()
		p.line(p.paint(color, failure.Spec.Word()), "  ", text.Line(first.Scenario+": "+failure.Spec.Name))
		for _, detail := range failure.Details() {
			p.labelled(detail.Label, detail.Text)
		}
		if first.Dir != "" {
			p.labelled("files", first.Dir)
		}
		for _, warning := range first.Warnings {
			p.labelled("warning", warning)
		}
		p.explanations(failure.Spec.Explanations())
	}
	p.line()
	if more := len(failures) - mostFailures; more > 0 {
		p.line("The reports have " + wording.Count(more, "more failure") + ".")
	}
	p.line("Specs: " + tables.SpecCounts(runs))
}
