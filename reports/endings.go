package reports

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/reports/trace"
)

// Endings groups the runs of each series that have the same verdict at the same place, so that a report can
// tell one of them for all.
func Endings(runs []Run) [][]Run {
	type ending struct {
		name, clock, failedAt string
		verdict               trace.Verdict
	}
	var groups [][]Run
	places := map[ending]int{}
	for _, run := range runs {
		key := ending{run.Name(), run.Clock, run.FailedAt, run.Verdict}
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], run)
	}
	return groups
}

// DescribeSeeds lists the first few seeds of runs: "seeds 2, 5, 9".
func DescribeSeeds(runs []Run) string {
	const mostSeeds = 10
	var seeds []string
	for _, run := range runs[:min(len(runs), mostSeeds)] {
		seeds = append(seeds, strconv.FormatUint(run.Seed, 10))
	}
	list := strings.Join(seeds, ", ")
	switch {
	case len(runs) == 1:
		return "seed " + list
	case len(runs) > mostSeeds:
		return fmt.Sprintf("seeds %s and %d more", list, len(runs)-mostSeeds)
	}
	return "seeds " + list
}
