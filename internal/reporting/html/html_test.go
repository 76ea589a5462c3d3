package html

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("The timelines of many runs", func() {
	It("are kept while there is room: first each ending, the unexpected before the others, and then the slowest seed", func() {
		var runs []reports.Run
		dir := GinkgoT().TempDir()
		for seed := range uint64(12) {
			runs = append(runs, sample.Retried(seed).Save(dir))
		}
		runs = append(runs, sample.GivenUp(1, trace.Failed).Save(dir), sample.GivenUp(2, trace.Failed).Save(dir))
		Expect(byInterest(runs)[:4]).To(Equal([]int{12, 0, 11, 1}))
		page := summarize(reports.Report{Runs: runs})
		Expect(packTimelines(runs, &page, 1)).To(HaveLen(leastTimelines))
		Expect(page.Runs[13]).To(And(HaveField("Timeline", BeNil()), HaveField("NoTimeline", ContainSubstring("lockstep report "))))
		Expect(packTimelines(runs, &page, timelineBytes)).To(HaveLen(len(runs)))
	})
})

var _ = Describe("A timeline", func() {
	It("shows a write that landed late as one failure and one change", func() {
		lost := trace.Request{From: "x", Verb: "patch", Resource: "jobs", Name: "a", Namespace: "default", Fault: "late"}
		landed := lost
		landed.ResourceVersion = "9"
		run := sample.New("", 1).Step("sleep", "", "").Write("x", "Job/a", "").Inject("late", "land-late").At(1).Fire("late", lost).At(2).
			Record(trace.Event{Object: &trace.Object{Kind: "Job", Namespace: "default", Name: "a", ResourceVersion: "9", Content: []byte("{}")}}).
			Record(trace.Event{Request: &landed}).End(trace.Outcome{Verdict: trace.Passed}).Save(GinkgoT().TempDir())
		events, err := run.ReadTrace()
		Expect(err).NotTo(HaveOccurred())
		Expect(timelineOf(run, events)).To(HaveField("Objects", HaveExactElements(HaveField("Writes", HaveExactElements(
			HaveField("At", 0.0), HaveField("What", "failed"), And(HaveField("What", "changed"), HaveField("Fault", "late")))))))
	})
})

var _ = DescribeTable("The diff of a write",
	func(before, after string, want ...fieldChange) {
		Expect(changesBetween(decodeContent([]byte(before)), decodeContent([]byte(after)))).To(HaveExactElements(want))
	},
	Entry("ignores the order of named items, and the version",
		`{"metadata":{"resourceVersion":"1"},"c":[{"type":"A"},{"type":"B"}]}`, `{"metadata":{"resourceVersion":"2"},"c":[{"type":"B"},{"type":"A"}]}`),
	Entry("keeps large numbers", `{"n":1}`, `{"n":9007199254740993}`, fieldChange{"n", "1", "9007199254740993"}),
	Entry("shows additions and removals", `{"a":["x"]}`, `{"b":{}}`, fieldChange{"a[0]", `"x"`, ""}, fieldChange{"b", "", "{}"}),
)

var _ = DescribeTable("The time of a log line",
	func(line string) {
		moment, stamped := timeOf(line, sample.Origin)
		Expect(stamped).To(BeTrue())
		Expect(moment).To(BeTemporally("==", sample.Origin.Add(1500*time.Millisecond)))
	},
	Entry("from klog", `I0304 05:06:01.500000       1 a.go:1] "until" t="2031-01-01T00:00:00Z"`),
	Entry("from zap", `{"level":"info","ts":"2030-03-04T05:06:01.5Z","msg":"a"}`),
	Entry("from zap's console", "2030-03-04T06:06:01.500+0100\tINFO\ta"),
	Entry("in seconds", fmt.Sprintf(`{"level":"info","ts":%d.5}`, sample.Origin.Unix()+1)),
	Entry("in milliseconds", fmt.Sprintf(`{"ts":%d500.0}`, sample.Origin.Unix()+1)),
)
