package reports_test

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// waited makes one run for each time, with seeds from 1.
func waited(variant string, verdict trace.Verdict, times ...float64) []reports.Run {
	var runs []reports.Run
	for i, seconds := range times {
		runs = append(runs, reports.Run{
			Scenario: "s", Variant: variant, Seed: uint64(i + 1), Verdict: verdict, Awaits: []reports.Await{{Name: "ready", Seconds: seconds}},
		})
	}
	return runs
}

func TestAPercentileIsTheLeastTimeThatCoversItsShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Float64Range(0, 100), 1, 200).Draw(t, "times")
		percent := rapid.IntRange(1, 100).Draw(t, "percent")
		timing := reports.SeriesOf(waited("", trace.Passed, times...))[0].Awaits[0]
		got, below, upTo := timing.Percentile(percent), 0, 0
		for _, seconds := range times {
			if seconds < got {
				below++
			}
			if seconds <= got {
				upTo++
			}
		}
		if below*100 >= percent*len(times) || upTo*100 < percent*len(times) {
			t.Fatalf("p%d is %v, with %d of %d below it and %d up to it", percent, got, below, len(times), upTo)
		}
		if want := slices.Index(times, slices.Max(times)) + 1; timing.SlowestSeed != uint64(want) {
			t.Fatalf("the slowest seed is %d, want %d", timing.SlowestSeed, want)
		}
	})
}

var _ = Describe("SeriesOf", func() {
	It("matches objects with generated names across seeds", func() {
		series := reports.SeriesOf([]reports.Run{sample.Retried(1).Run(), sample.Retried(2).Run()})
		Expect(series[0].Conditions).To(ContainElement(And(
			HaveField("Name", "workload of job/train PodsReady=True"), HaveField("Count", 2), HaveField("Max", 22.0))))
	})
	It("does not time an await that was never met", func() {
		Expect(reports.SeriesOf([]reports.Run{sample.GivenUp(1, trace.Failed).Run()})[0].Awaits).To(BeEmpty())
	})
})

var _ = It("holds a scenario's budget against its own variant, once", func() {
	bounded, free := waited("bounded", trace.Passed, 1, 2, 9), waited("free", trace.Passed, 20)
	for i := range bounded {
		bounded[i].Budgets = []reports.Budget{{Await: "ready", Percentile: 95, Seconds: 2}}
	}
	report := reports.Report{Runs: append(bounded, free...)}
	Expect(report.CheckBudgets()).To(HaveExactElements(HaveField("FoundSeconds", 9.0)))
	Expect(report.OK()).To(BeFalse())
})

var _ = DescribeTable("A budget",
	func(budget reports.Budget, ok bool) {
		Expect(reports.Report{Runs: waited("", trace.Passed, 1, 2, 9), Budgets: []reports.Budget{budget}}.OK()).To(Equal(ok))
	},
	Entry("holds at its limit", reports.Budget{Await: "ready", Percentile: 50, Seconds: 2}, true),
	Entry("fails the report beyond it", reports.Budget{Await: "ready", Percentile: 95, Seconds: 2}, false),
	Entry("leaves other scenarios alone", reports.Budget{Scenario: "other", Await: "ready", Percentile: 95}, true),
)

var _ = Describe("Compare", func() {
	DescribeTable("finds regressions", func(a, b []reports.Run, want ...string) {
		comparisons, _ := reports.Compare(a, b)
		Expect(comparisons[0].Regressions(reports.Tolerance{Percent: 10, Seconds: 1})).To(HaveExactElements(want))
	},
		Entry("in the median", waited("a", trace.Passed, 5), waited("b", trace.Passed, 7), "p50 of ready went from 5.00s to 7.00s"),
		Entry("in the tail", waited("a", trace.Passed, 5, 5, 5), waited("a", trace.Passed, 5, 5, 9), "p95 of ready went from 5.00s to 9.00s"),
		Entry("in a bug that appears", waited("a", trace.Passed, 5), waited("b", trace.Reproduced, 5), "the verdicts went from 1 passed to 1 reproduced"),
		Entry("but not in a bug that goes", waited("a", trace.Reproduced, 5), waited("a", trace.Fixed, 5)),
		Entry("nor within the slack", waited("a", trace.Passed, 0.1), waited("a", trace.Passed, 0.9)),
		Entry("nor within the percentage", waited("a", trace.Passed, 100), waited("a", trace.Passed, 105)),
	)
	It("does not guess which of several variants belong together", func() {
		comparisons, unpaired := reports.Compare(slices.Concat(waited("a", trace.Passed, 1), waited("b", trace.Passed, 1)), waited("c", trace.Passed, 1))
		Expect(comparisons).To(BeEmpty())
		Expect(unpaired).To(Equal([]string{"s/a", "s/b", "s/c"}))
	})
	It("finds where two runs part ways", func() {
		dir := GinkgoT().TempDir()
		retried, givenUp := []reports.Run{sample.Retried(1).Save(dir)}, []reports.Run{sample.GivenUp(1, trace.Reproduced).Save(dir)}
		comparisons, _ := reports.Compare(retried, givenUp)
		Expect(comparisons[0].Divergence()).To(HaveExactElements(
			"Seed 1: at 6.00s, only in A, kueue tried again to patch workloads/status, and got 500.",
			HaveSuffix(`A has the fault "outage" fired at 6s, and B has step 3 passed at 20s.`)))
		comparisons, _ = reports.Compare(retried, retried)
		Expect(comparisons[0].Divergence()).To(HaveExactElements(HavePrefix("None")))
	})
})
