package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/reports"
)

var budgetFlag = regexp.MustCompile(`^(.+):(?:max|p([1-9][0-9]?))=(.+)$`)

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
