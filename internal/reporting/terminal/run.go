package terminal

import (
	"fmt"
	"strconv"

	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	mostConditionRows = 30
	longestSummary    = 80
)

// Run prints one run in full: its steps, its conditions, why it was late, and its verdict.
func (p Printer) Run(run reports.Run) {
	p.heading(run.Title())
	p.steps(run)
	p.table(tables.Conditions(run, mostConditionRows))
	p.explanations(run.Explanations)
	p.line()
	p.RunLine(run)
	p.details(run)
}

// RunLine prints one run on one line.
func (p Printer) RunLine(run reports.Run) {
	verdict := p.paint(styleOf(run.Verdict), pad(text.Line(string(run.Verdict)), len(trace.Reproduced)))
	title := run.Title()
	if run.FailedAt != "" {
		title += " at " + run.FailedAt
	}
	facts := wording.Seconds(run.SimulatedSeconds)
	if run.Clock == reports.VirtualClock {
		facts += " simulated"
	}
	if run.WallSeconds > 0 {
		facts += ", " + wording.Seconds(run.WallSeconds) + " in all"
	}
	p.line(verdict, "  ", text.Line(title), "  ", p.paint(faint, text.Line("("+facts+", trace "+run.TraceHash+")")))
}

func (p Printer) steps(run reports.Run) {
	awaits := map[string]reports.Await{}
	for _, await := range run.Awaits {
		awaits[await.Name] = await
	}
	for _, step := range run.Steps {
		mark := p.paint(green, "ok  ")
		if step.State != trace.StepPassed {
			mark = p.paint(styleOf(run.Verdict), "FAIL")
		}
		what := text.Clip(step.Summary, longestSummary)
		if step.Name != "" {
			what += " [" + step.Name + "]"
		}
		took := ""
		if await, isAwait := awaits[step.Label()]; isAwait {
			took = describeWait(await)
		}
		p.line(fmt.Sprintf("  %s %3s %9s  %-7s %s", mark, strconv.Itoa(step.Number), wording.Seconds(step.AtSeconds),
			text.Line(step.Action), text.Line(what)), took)
	}
}

func describeWait(await reports.Await) string {
	if await.Failed {
		return "  not met after " + wording.Seconds(await.Seconds)
	}
	took := "  took " + wording.Seconds(await.Seconds)
	if await.SinceHealSeconds != nil {
		took += ", " + wording.Seconds(*await.SinceHealSeconds) + " since heal"
	}
	return took
}

// explanations leaves out the awaits that only sat out a timer. The HTML report has those too.
func (p Printer) explanations(all []reports.Explanation) {
	for _, explanation := range all {
		if explanation.Failed || explanation.Faulted {
			p.heading(explanation.Question())
			for _, finding := range explanation.Findings {
				p.bullet(finding)
			}
		}
	}
}

func (p Printer) details(run reports.Run) {
	for _, detail := range run.Details() {
		p.labelled(detail.Label, detail.Text)
	}
	if !run.OK() && run.Dir != "" {
		p.labelled("files", run.Dir)
	}
	for _, doubt := range run.Doubts() {
		p.labelled(doubt.Label, doubt.Text)
	}
}
