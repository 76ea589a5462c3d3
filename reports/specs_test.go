package reports_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("The conditions of specs over seeds", func() {
	// In each spec the job of that name completes after a second, and a fixed one later.
	run := func(seed uint64, jobs ...string) reports.Run {
		t := sample.Suite(seed)
		for i, job := range jobs {
			name, start := []string{"first", "second"}[i], float64(10*i)
			t.At(start).Spec(i+1, name, trace.SpecStarted).At(start+1).Write("test", "Job/"+job, "", "Complete=True").
				At(start+2).Write("test", "Job/queue1-"+name, "", "Complete=True").Spec(i+1, name, trace.SpecPassed)
		}
		return t.End(trace.Outcome{Verdict: trace.Passed}).Save(GinkgoT().TempDir())
	}

	It("join names that are made from the time, even if another spec has the same in another seed", func() {
		timing := func(spec, name string, seconds float64) OmegaMatcher {
			return And(HaveField("Spec", spec), HaveField("Name", name), HaveField("Count", 2), HaveField("Max", seconds))
		}
		Expect(reports.SeriesOf([]reports.Run{run(1, "a-1005", "a-1009"), run(2, "a-1009", "a-1013")})[0].Conditions).To(ConsistOf(
			timing("first", "job/a-* Complete=True", 1), timing("first", "job/queue1-first Complete=True", 2),
			timing("second", "job/a-* Complete=True", 1), timing("second", "job/queue1-second Complete=True", 2)))
	})
})
