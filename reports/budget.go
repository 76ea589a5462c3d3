package reports

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/wording"
)

// Budget bounds a percentile of an await over seeds.
type Budget struct {
	// Scenario limits the budget to the scenario of that name. Empty means every one that has the await.
	Scenario string `json:"scenario,omitempty"`
	Await    string `json:"await"`
	// Percentile is from 1 to 100, which is the slowest seed.
	Percentile int     `json:"percentile"`
	Seconds    float64 `json:"seconds"`
}

// BudgetResult is a budget held against one series.
type BudgetResult struct {
	Budget
	Series       string
	FoundSeconds float64
	SlowestSeed  uint64
}

// Exceeded says whether the await took longer than its budget allows.
func (b BudgetResult) Exceeded() bool { return b.FoundSeconds > b.Seconds }

// Measure is "p95 of pods-ready".
func (b Budget) Measure() string {
	if b.Percentile == 100 {
		return "max of " + b.Await
	}
	return fmt.Sprintf("p%d of %s", b.Percentile, b.Await)
}

func (b BudgetResult) String() string {
	side := "within"
	if b.Exceeded() {
		side = "over"
	}
	return fmt.Sprintf("%s: %s is %s, %s its budget of %s (slowest: seed %d)",
		b.Series, b.Measure(), wording.Seconds(b.FoundSeconds), side, wording.Seconds(b.Seconds), b.SlowestSeed)
}

// CheckBudgets holds each budget against each series in which its await was met. An await that was not met
// has decided its run's verdict already.
func (r Report) CheckBudgets() []BudgetResult {
	if len(budgetsOf(r.Budgets, r.Runs)) == 0 {
		return nil
	}
	var results []BudgetResult
	for _, series := range SeriesOf(r.Runs) {
		for _, budget := range budgetsOf(r.Budgets, series.Runs) {
			i := slices.IndexFunc(series.Awaits, func(t Timing) bool { return t.Name == budget.Await })
			if i >= 0 && (budget.Scenario == "" || budget.Scenario == series.Runs[0].Scenario) {
				timing := series.Awaits[i]
				results = append(results, BudgetResult{budget, series.Name, timing.Percentile(budget.Percentile), timing.SlowestSeed})
			}
		}
	}
	return results
}

// budgetsOf returns the given budgets and those of the runs, each once.
func budgetsOf(given []Budget, runs []Run) []Budget {
	budgets := slices.Clone(given)
	for _, run := range runs {
		budgets = appendNew(budgets, run.Budgets)
	}
	return budgets
}
