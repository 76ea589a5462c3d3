package html

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/reporting/tables"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

const mostRows = 12

type summary struct {
	Tally    string           `json:"tally"`
	OK       bool             `json:"ok"`
	Note     string           `json:"note,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Doubts   []reports.Detail `json:"doubts,omitempty"`
	Searches []reports.Search `json:"searches,omitempty"`
	Series   []seriesView     `json:"series"`
	Runs     []runView        `json:"runs"`
}

type seriesView struct {
	Name     string `json:"name"`
	Scenario string `json:"scenario"`
	Tally    string `json:"tally"`
	// Runs and Endings are places in summary.Runs. Endings has one run for each way in which they ended.
	Runs       []int         `json:"runs"`
	Endings    []int         `json:"endings"`
	Awaits     tables.Table  `json:"awaits"`
	Conditions tables.Table  `json:"conditions"`
	Failures   []specFailure `json:"failures,omitempty"`
	Specs      []specTimings `json:"specs,omitempty"`
	Spreads    []spread      `json:"spreads,omitempty"`
	Budgets    []budgetView  `json:"budgets,omitempty"`
	CostTitle  string        `json:"costTitle,omitempty"`
	Cost       *tables.Table `json:"cost,omitempty"`
}

// spread is the time of one await for each seed. Seeds are text, as JavaScript would round a large one.
type spread struct {
	Name    string    `json:"name"`
	Seeds   []string  `json:"seeds"`
	Seconds []float64 `json:"seconds"`
}

// specFailure is one way in which a spec of a test package fails. Run is the first that shows it.
type specFailure struct {
	Name         string            `json:"name"`
	Run          int               `json:"run"`
	Flaky        bool              `json:"flaky,omitempty"`
	Details      []reports.Detail  `json:"details"`
	Explanations []explanationView `json:"explanations,omitempty"`
}

type budgetView struct {
	Text     string `json:"text"`
	Exceeded bool   `json:"exceeded"`
}

type runView struct {
	Title       string `json:"title"`
	Scenario    string `json:"scenario"`
	Description string `json:"description,omitempty"`
	Source      string `json:"source,omitempty"`
	// Specs counts those of a test package.
	Specs string `json:"specs,omitempty"`
	// Stopped is the step that the run ended in, unless it got through them all.
	Stopped          *reports.Step     `json:"stopped,omitempty"`
	Seed             string            `json:"seed"`
	Verdict          trace.Verdict     `json:"verdict"`
	FailedAt         string            `json:"failedAt"`
	TraceHash        string            `json:"traceHash"`
	SimulatedSeconds float64           `json:"simulatedSeconds"`
	WallSeconds      float64           `json:"wallSeconds"`
	Details          []reports.Detail  `json:"details,omitempty"`
	Explanations     []explanationView `json:"explanations,omitempty"`
	// Timeline is the number of the page's element that holds it. Without one, NoTimeline says why.
	Timeline   *int   `json:"timeline,omitempty"`
	NoTimeline string `json:"noTimeline,omitempty"`
	// MoreTimelines says how to see those of the specs for which there was no room.
	MoreTimelines string `json:"moreTimelines,omitempty"`
}

type explanationView struct {
	reports.Explanation
	Question string `json:"question"`
}

func summarize(report reports.Report) summary {
	s := summary{Tally: reports.Tally(report.Runs), OK: report.OK(), Warnings: report.Warnings, Doubts: tables.Doubts(report.Runs), Series: []seriesView{}, Runs: []runView{}}
	if s.Searches = report.Searches; len(s.Searches) > 0 {
		findings := 0
		for _, search := range s.Searches {
			for _, finding := range search.Findings {
				if !finding.Accepted {
					findings++
				}
			}
		}
		s.Tally, s.OK = wording.Count(findings, "finding"), s.OK && findings == 0
	}
	if report.Simulated() {
		s.Note = wording.NoCPUTime
	}
	for _, run := range report.Runs {
		s.Runs = append(s.Runs, viewOfRun(run))
	}
	places := placesOf(report.Runs)
	budgets, costs := report.CheckBudgets(), report.FaultCosts()
	for _, series := range reports.SeriesOf(report.Runs) {
		view := viewOfSeries(series, places)
		for _, budget := range budgets {
			if budget.Series == series.Name {
				view.Budgets = append(view.Budgets, budgetView{budget.String(), budget.Exceeded()})
			}
		}
		if i := slices.IndexFunc(costs, func(c reports.Comparison) bool { return c.B.Name == series.Name }); i >= 0 {
			title, table := tables.FaultCost(costs[i], mostRows)
			view.CostTitle, view.Cost = title, &table
		}
		s.Series = append(s.Series, view)
	}
	return s
}

// places finds a run among those of its report.
type places map[[2]string]int

func placesOf(runs []reports.Run) places {
	p := places{}
	for i, run := range runs {
		p[[2]string{run.Title(), run.TraceHash}] = i
	}
	return p
}

func (p places) of(run reports.Run) int { return p[[2]string{run.Title(), run.TraceHash}] }

func viewOfRun(run reports.Run) runView {
	view := runView{
		Title: run.Title(), Scenario: run.Scenario, Seed: strconv.FormatUint(run.Seed, 10), Verdict: run.Verdict,
		FailedAt: run.FailedAt, TraceHash: run.TraceHash, SimulatedSeconds: run.SimulatedSeconds,
		WallSeconds: run.WallSeconds, Details: detailsOf(run), Description: run.Description, Source: run.Source,
	}
	if last := len(run.Steps) - 1; last >= 0 && run.Steps[last].State != trace.StepPassed {
		view.Stopped = &run.Steps[last]
	}
	view.Explanations = viewsOf(run.Explanations)
	view.Specs = tables.SpecCounts([]reports.Run{run})
	if run.Dir != "" {
		view.NoTimeline = "This page had no room for the timeline of this run. To see it, run: " + text.Command("lockstep", "report", run.Dir)
	}
	return view
}

func viewsOf(explanations []reports.Explanation) (views []explanationView) {
	for _, explanation := range explanations {
		views = append(views, explanationView{explanation, explanation.Question()})
	}
	return views
}

// detailsOf adds what a terminal leaves out: the replay command of a run that passed, and where it was stalled.
func detailsOf(run reports.Run) []reports.Detail {
	details := run.Details()
	if replay := run.ReplayCommand(); run.Verdict == trace.Passed && replay != "" {
		details = append(details, reports.Detail{Label: "replay", Text: replay})
	}
	if run.Suite != nil && len(run.Suite.StallAt) > 0 {
		details = append(details, reports.Detail{Label: "stalls", Text: "only at " + strings.Join(run.Suite.StallAt, ", ")})
	} else if run.Stalls {
		details = append(details, reports.Detail{Label: "stalls", Text: "goroutines were held back at random, as on a loaded machine"})
	}
	return append(details, run.Doubts()...)
}

func viewOfSeries(series reports.Series, p places) seriesView {
	view := seriesView{
		Name: series.Name, Scenario: series.Runs[0].Scenario, Tally: reports.Tally(series.Runs),
		Awaits: tables.Awaits(series), Conditions: tables.SlowestConditions(series, mostRows),
	}
	view.Specs = timingsOfSpecs(series)
	if len(series.Runs) == 1 && len(series.Specs) == 0 {
		view.Awaits, view.Conditions = tables.AwaitsOfRun(series.Runs[0]), tables.Conditions(series.Runs[0], mostRows)
	}
	for _, run := range series.Runs {
		view.Runs = append(view.Runs, p.of(run))
	}
	for _, group := range reports.Endings(series.Runs) {
		view.Endings = append(view.Endings, p.of(group[0]))
	}
	for _, failure := range reports.SpecFailures(series.Runs) {
		view.Failures = append(view.Failures, specFailure{
			failure.Spec.Name, p.of(failure.Runs[0]), failure.Spec.Flaky, failure.Details(), viewsOf(failure.Spec.Explanations()),
		})
	}
	for _, timing := range series.Awaits {
		if timing.Count < 2 {
			continue
		}
		s := spread{Name: tables.AwaitLabel(series, timing.Name)}
		for _, sample := range timing.Samples {
			s.Seeds, s.Seconds = append(s.Seeds, strconv.FormatUint(sample.Seed, 10)), append(s.Seconds, sample.Seconds)
		}
		view.Spreads = append(view.Spreads, s)
	}
	return view
}
