package html

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/internal/tables"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	// mostTimelines keeps the page small enough to attach to a CI job.
	mostTimelines = 60
	mostRows      = 12
)

type summary struct {
	Tally    string           `json:"tally"`
	OK       bool             `json:"ok"`
	Note     string           `json:"note,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Doubts   []reports.Detail `json:"doubts,omitempty"`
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

type budgetView struct {
	Text     string `json:"text"`
	Exceeded bool   `json:"exceeded"`
}

type runView struct {
	Title            string            `json:"title"`
	Scenario         string            `json:"scenario"`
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
}

type explanationView struct {
	reports.Explanation
	Question string `json:"question"`
}

func summarize(report reports.Report) summary {
	s := summary{Tally: reports.Tally(report.Runs), OK: report.OK(), Warnings: report.Warnings, Doubts: tables.Doubts(report.Runs), Series: []seriesView{}, Runs: []runView{}}
	if report.Simulated() {
		s.Note = text.NoCPUTime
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
		WallSeconds: run.WallSeconds, Details: append(run.Details(), run.Doubts()...),
	}
	for _, explanation := range run.Explanations {
		view.Explanations = append(view.Explanations, explanationView{explanation, explanation.Question()})
	}
	if run.Dir != "" {
		view.NoTimeline = "This page holds the timelines of some runs only. For this one's, run: " + text.Command("lockstep", "report", run.Dir)
	}
	return view
}

func viewOfSeries(series reports.Series, p places) seriesView {
	view := seriesView{
		Name: series.Name, Scenario: series.Runs[0].Scenario, Tally: reports.Tally(series.Runs),
		Awaits: tables.Awaits(series), Conditions: tables.SlowestConditions(series, mostRows),
	}
	if len(series.Runs) == 1 {
		view.Awaits, view.Conditions = tables.AwaitsOfRun(series.Runs[0]), tables.Conditions(series.Runs[0], mostRows)
	}
	for _, run := range series.Runs {
		view.Runs = append(view.Runs, p.of(run))
	}
	for _, group := range reports.Endings(series.Runs) {
		view.Endings = append(view.Endings, p.of(group[0]))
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

// chooseTimelines picks the runs that a reader will open: one for each way in which a series ended, the
// unexpected ways first, and then the seed of each series that lags its median most. A few runs all get one.
func chooseTimelines(runs []reports.Run) []int {
	const fewRuns = 10
	p := placesOf(runs)
	var unexpected, expected, slowest, rest []int
	for _, group := range reports.Endings(runs) {
		if group[0].OK() {
			expected = append(expected, p.of(group[0]))
		} else {
			unexpected = append(unexpected, p.of(group[0]))
		}
	}
	for _, series := range reports.SeriesOf(runs) {
		if len(series.Awaits) > 0 {
			await := slices.MaxFunc(series.Awaits, func(a, b reports.Timing) int { return cmp.Compare(a.Max-a.P50, b.Max-b.P50) })
			i := slices.IndexFunc(series.Runs, func(run reports.Run) bool { return run.Seed == await.SlowestSeed })
			slowest = append(slowest, p.of(series.Runs[i]))
		}
	}
	for i := 0; i < len(runs) && len(runs) <= fewRuns; i++ {
		rest = append(rest, i)
	}
	var chosen []int
	for _, i := range slices.Concat(unexpected, expected, slowest, rest) {
		if len(chosen) < mostTimelines && !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}
