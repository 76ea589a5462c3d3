// Package tables lays out the tables that the terminal, Markdown and HTML have in common.
package tables

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
)

const longestSummary = 50

// Table is rows of text, which each renderer must still escape.
type Table struct {
	Head []string   `json:"head"`
	Rows [][]string `json:"rows"`
	// TextColumns counts the columns on the left that hold words. The rest hold numbers.
	TextColumns int `json:"textColumns"`
	// Omitted counts the rows that were left out to keep the table short.
	Omitted int `json:"omitted,omitempty"`
	// EndsInSeed says that the last cell of each row is a seed.
	EndsInSeed bool `json:"endsInSeed,omitempty"`
}

// seconds is [wording.Seconds], but a single request's latency does not round to nothing.
func seconds(value float64) string {
	if milliseconds := math.Round(value*1e5) / 100; milliseconds > 0 && milliseconds < 10 {
		return strconv.FormatFloat(milliseconds, 'g', 2, 64) + "ms"
	}
	return wording.Seconds(value)
}

func optional(value *float64) string {
	if value == nil {
		return "-"
	}
	return seconds(*value)
}

// Conditions shows when the conditions of a run settled: the last ones, if there are more than limit.
func Conditions(run reports.Run, limit int) Table {
	rows := run.ConditionRows(limit)
	table := Table{
		Head:        []string{"object", "condition", "reason", "time", "since heal", "lag", "flaps"},
		TextColumns: 3, Omitted: max(0, len(rows)-limit),
	}
	for _, row := range rows[table.Omitted:] {
		table.Rows = append(table.Rows, []string{
			row.Label, row.Type + "=" + row.Status, cmp.Or(row.Reason, "-"), seconds(row.AtSeconds),
			optional(row.SinceHealSeconds), optional(row.LagSeconds), strconv.Itoa(row.Flaps),
		})
	}
	return table
}

// Awaits shows how long each await of a series waited.
func Awaits(series reports.Series) Table {
	table := spread("await", series.Awaits, len(series.Runs))
	for i, timing := range series.Awaits {
		table.Rows[i][0] = AwaitLabel(series, timing.Name)
	}
	return table
}

// AwaitLabel adds to the name of an await what it waits for.
func AwaitLabel(series reports.Series, name string) string {
	for _, run := range series.Runs {
		for _, await := range run.Awaits {
			if await.Name == name {
				return name + " (" + text.Clip(await.Summary, longestSummary) + ")"
			}
		}
	}
	return name
}

// SlowestConditions shows when the last conditions of a series settled.
func SlowestConditions(series reports.Series, limit int) Table {
	timings := slices.SortedStableFunc(slices.Values(series.Conditions), func(a, b reports.Timing) int { return cmp.Compare(a.P95, b.P95) })
	omitted := max(0, len(timings)-limit)
	subject := "condition, from the first step"
	if slices.ContainsFunc(timings, func(t reports.Timing) bool { return t.Spec != "" }) {
		subject = "condition, from the start of its spec"
	}
	table := spread(subject, timings[omitted:], len(series.Runs))
	table.Omitted = omitted
	return table
}

// OfSpec shows how long a spec took, and when each of its conditions settled.
func OfSpec(series reports.Series, name string) Table {
	var timings []reports.Timing
	for _, timing := range slices.Concat(series.Specs, series.Conditions) {
		if timing.Spec == name {
			timing.Spec, timing.Name = "", cmp.Or(timing.Name, "the whole spec")
			timings = append(timings, timing)
		}
	}
	return spread("from the start of the spec", timings, len(series.Runs))
}

func spread(subject string, timings []reports.Timing, runs int) Table {
	table := Table{Head: []string{subject, "seeds", "p50", "p95", "p99", "max", "slowest seed"}, TextColumns: 1, EndsInSeed: true}
	for _, t := range timings {
		table.Rows = append(table.Rows, []string{
			t.Label(), fmt.Sprintf("%d/%d", t.Count, runs), seconds(t.P50), seconds(t.P95),
			seconds(t.P99), seconds(t.Max), strconv.FormatUint(t.SlowestSeed, 10),
		})
	}
	return table
}

// Shifts shows the medians of two sides: every await, and at most limit of the specs and conditions that moved.
func Shifts(c reports.Comparison, nameA, nameB string, limit int) Table {
	moved := c.MovedConditions()
	table := Table{Head: []string{"median", nameA, nameB, "change"}, TextColumns: 1, Omitted: max(0, len(moved)-limit)}
	add := func(label string, shift reports.Shift) {
		a, b, change := shift.Cells()
		table.Rows = append(table.Rows, []string{label, a, b, change})
	}
	for _, shift := range c.Awaits {
		add("await "+AwaitLabel(c.A, shift.Name), shift)
	}
	for _, shift := range moved[table.Omitted:] {
		add(shift.Name, shift)
	}
	return table
}

// FaultCost is [Shifts] from the baseline to the runs with faults.
func FaultCost(cost reports.Comparison, limit int) (title string, table Table) {
	cause := "faults"
	if cost.B.Runs[0].Stalls && !cost.A.Runs[0].Stalls {
		cause = "stalls"
	}
	title = fmt.Sprintf("What the %s cost in %s (without them: %s)", cause, cost.B.Name, reports.Tally(cost.A.Runs))
	return title, Shifts(cost, "without", "with", limit)
}

// AwaitsOfRun shows each await of one run, met or not.
func AwaitsOfRun(run reports.Run) Table {
	table := Table{Head: []string{"await", "for", "took", "since heal"}, TextColumns: 2}
	for _, await := range run.Awaits {
		took, sinceHeal := seconds(await.Seconds), optional(await.SinceHealSeconds)
		if await.Failed {
			took, sinceHeal = "not met in "+took, "-"
		}
		table.Rows = append(table.Rows, []string{await.Name, text.Clip(await.Summary, longestSummary), took, sinceHeal})
	}
	return table
}

// Doubts has those of the runs that ended as expected, once for all seeds and each after its run's name.
func Doubts(runs []reports.Run) []reports.Detail {
	var doubts []reports.Detail
	seen := map[reports.Detail]bool{}
	for _, run := range runs {
		for _, doubt := range run.Doubts() {
			if doubt.Text = run.Name() + ": " + doubt.Text; run.OK() && !seen[doubt] {
				seen[doubt], doubts = true, append(doubts, doubt)
			}
		}
	}
	return doubts
}

// SpecCounts adds up the specs of the runs of test packages. It is empty if there are no such runs.
func SpecCounts(runs []reports.Run) string {
	var counts map[string]int
	for _, run := range runs {
		if run.Suite == nil {
			continue
		}
		if counts == nil {
			counts = map[string]int{}
		}
		for _, spec := range run.Suite.Specs {
			counts[spec.Word()]++
		}
	}
	if counts == nil {
		return ""
	}
	tally := fmt.Sprintf("%d passed, %d failed, %d skipped", counts["passed"], counts["failed"], counts["skipped"])
	if counts["flaky"] > 0 {
		tally += fmt.Sprintf(", %d flaky", counts["flaky"])
	}
	return tally
}
