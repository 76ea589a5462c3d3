package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/yamlfile"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

var budgetFlag = regexp.MustCompile(`^(.+):(?:max|p([1-9][0-9]?))=(.+)$`)

// budgetsOf reads the --budget flags. Each must name an await of the runs, or it could never fail.
func budgetsOf(runs []scenarios.Run, flags []string) ([]reports.Budget, error) {
	var awaits []string
	for _, run := range runs {
		for i, step := range run.Steps {
			label := reports.Step{Number: i + 1, Name: step.Name}.Label()
			if step.Await != nil && !slices.Contains(awaits, label) {
				awaits = append(awaits, label)
			}
		}
	}
	var budgets []reports.Budget
	for _, flag := range flags {
		budget, err := parseBudget(flag)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(awaits, budget.Await) {
			return nil, fmt.Errorf("--budget %s: %s", flag, yamlfile.Unknown("await", budget.Await, awaits))
		}
		budgets = append(budgets, budget)
	}
	return budgets, nil
}

func parseBudget(flag string) (reports.Budget, error) {
	parts := budgetFlag.FindStringSubmatch(flag)
	if parts == nil {
		return reports.Budget{}, fmt.Errorf("--budget %s: write an await's name, p1 to p99 or max, and a duration, as in pods-ready:p95=10s", flag)
	}
	percentile, _ := strconv.Atoi(cmp.Or(parts[2], "100")) // the pattern admits only digits
	limit, err := time.ParseDuration(parts[3])
	if err != nil || limit < 0 {
		return reports.Budget{}, fmt.Errorf("--budget %s: %q is not a duration such as 10s", flag, parts[3])
	}
	return reports.Budget{Await: parts[1], Percentile: percentile, Seconds: limit.Seconds()}, nil
}
