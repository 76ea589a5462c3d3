// Package markdown writes a report as GitHub-flavored Markdown, for the summary of a CI job.
package markdown

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// A job's summary is limited to 1 MiB, so nothing here grows with the number of seeds or objects.
const (
	mostRows      = 10
	mostDoubts    = 100
	longestDetail = 4000
)

type page struct {
	strings.Builder
}

// Write writes the verdicts, each way in which runs did not pass, and the timings.
func Write(out io.Writer, report reports.Report) error {
	var p page
	fmt.Fprintf(&p, "<!-- lockstep summary, version %d -->\n\n", reports.Version)
	p.block("## ", "Lockstep: "+reports.Tally(report.Runs))
	allSeries := reports.SeriesOf(report.Runs)
	overview := tables.Table{Head: []string{"scenario", "verdicts"}, TextColumns: 2}
	for _, series := range allSeries {
		overview.Rows = append(overview.Rows, []string{series.Name, reports.Tally(series.Runs)})
	}
	p.table(overview)
	for _, warning := range report.Warnings {
		p.block("**Warning:** ", warning)
	}
	doubts := tables.Doubts(report.Runs)
	for _, doubt := range doubts[:min(len(doubts), mostDoubts)] {
		p.block("**"+doubt.Label+":** ", doubt.Text)
	}
	if more := len(doubts) - mostDoubts; more > 0 {
		p.block("", fmt.Sprintf("report.json has %d more.", more))
	}
	for _, budget := range report.CheckBudgets() {
		p.block("**Budget:** ", budget.String())
	}
	for _, group := range reports.Endings(report.Runs) {
		if group[0].Verdict != trace.Passed {
			p.ending(group)
		}
	}
	failures := reports.SpecFailures(report.Runs)
	for _, failure := range failures[:min(len(failures), mostDoubts)] {
		p.block("**"+failure.Spec.Word()+":** ", fmt.Sprintf("%s, at %s, with %s", failure.Spec.Name, failure.Spec.Place, reports.DescribeSeeds(failure.Runs)))
	}
	for _, series := range allSeries {
		if len(series.Awaits)+len(series.Conditions) > 0 {
			p.block("### ", "Timings of "+series.Name)
			p.table(tables.Awaits(series))
			p.table(tables.SlowestConditions(series, mostRows))
		}
	}
	for _, cost := range report.FaultCosts() {
		title, table := tables.FaultCost(cost, mostRows)
		p.block("### ", title)
		p.table(table)
	}
	if report.Simulated() {
		p.block("", wording.NoCPUTime)
	}
	_, err := io.WriteString(out, p.String())
	return err
}

func (p *page) ending(runs []reports.Run) {
	first := runs[0]
	p.block("### ", fmt.Sprintf("%s: %s, with %s", first.Name(), first.Verdict, reports.DescribeSeeds(runs)))
	var lines []string
	for _, detail := range append(first.Details(), first.Doubts()...) {
		body := strings.TrimRight(text.Clip(text.Plain(detail.Text), longestDetail), "\n")
		lines = append(lines, fmt.Sprintf("%-10s%s", detail.Label, strings.ReplaceAll(body, "\n", "\n          ")))
	}
	p.code(strings.Join(lines, "\n"))
	for _, explanation := range first.Explanations {
		if explanation.Failed {
			p.block("#### ", explanation.Question())
			for _, finding := range explanation.Findings {
				p.block("- ", finding)
			}
		}
	}
}

func (p *page) block(markup, content string) {
	p.WriteString(markup + escape(content) + "\n\n")
}

// code picks a fence that the content cannot close.
func (p *page) code(content string) {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += "`"
	}
	fmt.Fprintf(p, "%stext\n%s\n%s\n\n", fence, content, fence)
}

func (p *page) table(table tables.Table) {
	if len(table.Rows) == 0 {
		return
	}
	p.row(table.Head)
	p.WriteString(strings.Repeat("|---", table.TextColumns) + strings.Repeat("|--:", len(table.Head)-table.TextColumns) + "|\n")
	for _, row := range table.Rows {
		p.row(row)
	}
	p.WriteString("\n")
	if table.Omitted > 0 {
		p.block("", wording.Count(table.Omitted, "earlier condition")+" left out.")
	}
}

func (p *page) row(cells []string) {
	for _, cell := range cells {
		p.WriteString("| " + escape(cell) + " ")
	}
	p.WriteString("|\n")
}

// markup is what could begin emphasis, code, a link, HTML, an entity, a formula, a cell or a bare URL.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#@!]|://|\\bwww\\.")

func escape(s string) string {
	return markup.ReplaceAllStringFunc(text.Line(s), func(found string) string {
		if found == "www." {
			return `www\.`
		}
		return `\` + found
	})
}
