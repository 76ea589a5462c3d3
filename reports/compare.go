package reports

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// Tolerance is how much slower an await may get before that is a regression. It must exceed both bounds.
type Tolerance struct {
	Percent, Seconds float64
}

// Comparison is how series B differs from series A.
type Comparison struct {
	A, B       Series
	Awaits     []Shift
	Conditions []Shift
	Specs      []Shift
}

// Shift is one timing on both sides. A side that never got there is nil.
type Shift struct {
	Name string
	A, B *Timing
}

// Seconds is how much later B's median is. It is 0 unless both sides have one.
func (s Shift) Seconds() float64 {
	if s.A == nil || s.B == nil {
		return 0
	}
	return between(s.A.P50, s.B.P50)
}

// Cells words the median of A, that of B, and the change.
func (s Shift) Cells() (a, b, change string) {
	switch {
	case s.A == nil:
		return "never", wording.Seconds(s.B.P50), "-"
	case s.B == nil:
		return wording.Seconds(s.A.P50), "never", "-"
	}
	return wording.Seconds(s.A.P50), wording.Seconds(s.B.P50), wording.Change(s.Seconds())
}

// Compare pairs the series of two sets of runs by name. Where each side has just one series of a scenario,
// those pair whatever their variant and clock. It also returns the names that found no partner.
func Compare(a, b []Run) (comparisons []Comparison, unpaired []string) {
	left, right := SeriesOf(a), SeriesOf(b)
	paired := map[string]bool{}
	for _, series := range left {
		partners := matching(right, func(s Series) bool { return s.Name == series.Name })
		sameScenario := func(s Series) bool { return s.Runs[0].Scenario == series.Runs[0].Scenario }
		if len(partners) == 0 && len(matching(left, sameScenario)) == 1 {
			partners = matching(right, sameScenario)
		}
		if len(partners) != 1 {
			unpaired = append(unpaired, series.Name)
			continue
		}
		partner := partners[0]
		paired[partner.Name] = true
		comparisons = append(comparisons, Comparison{
			A: series, B: partner,
			Awaits: shifts(series.Awaits, partner.Awaits), Conditions: shifts(series.Conditions, partner.Conditions),
			Specs: shifts(series.Specs, partner.Specs),
		})
	}
	for _, series := range right {
		if !paired[series.Name] {
			unpaired = append(unpaired, series.Name)
		}
	}
	return comparisons, unpaired
}

// FaultCosts compares each series without its faults, as A, to itself with them.
func (r Report) FaultCosts() []Comparison {
	costs, _ := Compare(r.Baselines, r.Runs)
	return costs
}

func matching(all []Series, wanted func(Series) bool) []Series {
	return slices.DeleteFunc(slices.Clone(all), func(s Series) bool { return !wanted(s) })
}

func shifts(a, b []Timing) []Shift {
	var all []Shift
	places := map[subject]int{}
	for i := range a {
		places[a[i].subject()] = len(all)
		all = append(all, Shift{Name: a[i].Label(), A: &a[i]})
	}
	for i := range b {
		if place, found := places[b[i].subject()]; found {
			all[place].B = &b[i]
		} else {
			all = append(all, Shift{Name: b[i].Label(), B: &b[i]})
		}
	}
	return all
}

// MovedConditions leaves out the conditions, and the specs, whose median moved too little to be worth a line.
func (c Comparison) MovedConditions() []Shift {
	const noticeable = 0.25
	return slices.DeleteFunc(slices.Concat(c.Conditions, c.Specs), func(s Shift) bool {
		return s.A != nil && s.B != nil && max(s.Seconds(), -s.Seconds()) < noticeable
	})
}

// Regressions lists the ways in which B is worse: a smaller share of its runs kept every check, a larger
// share failed or broke, or the median or the 95th percentile of an await or a spec grew beyond the tolerance.
func (c Comparison) Regressions(tolerance Tolerance) []string {
	var found []string
	held := func(r Run) bool { return r.Verdict == trace.Passed || r.Verdict == trace.Fixed }
	broke := func(r Run) bool { return r.Verdict == trace.Failed || r.Verdict == trace.Error }
	if share(c.B.Runs, held) < share(c.A.Runs, held) || share(c.B.Runs, broke) > share(c.A.Runs, broke) {
		found = append(found, fmt.Sprintf("the verdicts went from %s to %s", Tally(c.A.Runs), Tally(c.B.Runs)))
	}
	failedBefore := SpecFailures(c.A.Runs)
	for _, failure := range SpecFailures(c.B.Runs) {
		if !slices.ContainsFunc(failedBefore, func(f SpecFailure) bool { return f.Spec.Name == failure.Spec.Name }) {
			found = append(found, fmt.Sprintf("%q has begun to fail", failure.Spec.Name))
		}
	}
	for _, await := range slices.Concat(c.Awaits, c.Specs) {
		if await.A == nil || await.B == nil {
			continue
		}
		for _, percent := range []int{50, 95} {
			a, b := await.A.Percentile(percent), await.B.Percentile(percent)
			if b-a > tolerance.Seconds && b-a > a*tolerance.Percent/100 {
				found = append(found, fmt.Sprintf("p%d of %s went from %s to %s", percent, await.Name, wording.Seconds(a), wording.Seconds(b)))
				break
			}
		}
	}
	return found
}

func share(runs []Run, counts func(Run) bool) float64 {
	return float64(len(runs)-len(slices.DeleteFunc(slices.Clone(runs), counts))) / float64(len(runs))
}
