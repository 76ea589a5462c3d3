// Package junit writes a report as JUnit XML: a suite for each variant of a scenario, and a case for each
// seed and each budget. A Go test package has a case for each spec and seed.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

type counts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type document struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	counts
	Suites []suite `xml:"testsuite"`
}

type suite struct {
	Name string `xml:"name,attr"`
	counts
	Properties []property `xml:"properties>property"`
	Cases      []testCase `xml:"testcase"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	Name      string   `xml:"name,attr"`
	ClassName string   `xml:"classname,attr"`
	Time      seconds  `xml:"time,attr"`
	Failure   *problem `xml:"failure"`
	// Flaky is Maven Surefire's element for a failure that a retry made good.
	Flaky   *problem  `xml:"flakyFailure"`
	Error   *problem  `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
	Output  string    `xml:"system-out,omitempty"`
}

type problem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// seconds is written without an exponent, which some readers reject.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", float64(s)), nil
}

// Write writes the report. A reproduced bug is a case that passed, and times are wall time.
func Write(out io.Writer, report reports.Report) error {
	all := document{Name: "lockstep"}
	budgets := report.CheckBudgets()
	for _, series := range reports.SeriesOf(report.Runs) {
		s := suite{Name: text.Line(series.Name), Properties: []property{{"lockstep.version", strconv.Itoa(reports.Version)}}}
		for _, run := range series.Runs {
			s.Cases = append(s.Cases, casesOf(run)...)
		}
		for _, budget := range budgets {
			if budget.Series == series.Name {
				s.Cases = append(s.Cases, budgetCase(budget, series.Runs[0].Scenario))
			}
		}
		for _, c := range s.Cases {
			s.count(c)
			all.count(c)
		}
		all.Suites = append(all.Suites, s)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	return err
}

func (c *counts) count(test testCase) {
	c.Tests++
	c.Time += test.Time
	if test.Failure != nil {
		c.Failures++
	}
	if test.Error != nil {
		c.Errors++
	}
}

func runCase(run reports.Run) testCase {
	c := testCase{Name: text.Line(run.Title()), ClassName: text.Line(run.Scenario), Time: seconds(run.WallSeconds)}
	if run.OK() {
		c.Output = account(run)
		return c
	}
	p := &problem{Type: text.Line(string(run.Verdict)), Message: text.Line(cmp.Or(run.Message, run.FailedAt)), Text: account(run)}
	if run.Verdict == trace.Error {
		c.Error = p
	} else {
		c.Failure = p
	}
	return c
}

func budgetCase(budget reports.BudgetResult, scenario string) testCase {
	c := testCase{Name: text.Line(budget.Series + " budget for " + budget.Measure()), ClassName: text.Line(scenario)}
	if budget.Exceeded() {
		c.Failure = &problem{Type: "budget", Message: text.Line(budget.String())}
	}
	return c
}

func account(run reports.Run) string {
	lines := []string{"verdict: " + string(run.Verdict), "trace: " + run.TraceHash}
	for _, detail := range run.Details() {
		lines = append(lines, detail.Label+": "+detail.Text)
	}
	for _, await := range run.Awaits {
		if !await.Failed {
			lines = append(lines, "await "+await.Name+": "+wording.Seconds(await.Seconds))
		}
	}
	for _, explanation := range run.Explanations {
		lines = append(append(lines, explanation.Question()), explanation.Findings...)
	}
	for _, doubt := range run.Doubts() {
		lines = append(lines, doubt.Label+": "+doubt.Text)
	}
	if run.Clock == reports.VirtualClock {
		lines = append(lines, wording.NoCPUTime)
	}
	return text.Plain(strings.Join(lines, "\n"))
}
