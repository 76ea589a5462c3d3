package html

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/internal/sample"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("The page in Chromium", Ordered, func() {
	var b *browser
	BeforeAll(func() { b = startBrowser() })
	AfterEach(func() {
		if b != nil {
			Expect(b.complaints).To(BeEmpty())
		}
	})
	open := func(fragment string, runs ...reports.Run) {
		var page bytes.Buffer
		Expect(Write(&page, reports.Report{Runs: runs})).To(Succeed())
		path := filepath.Join(GinkgoT().TempDir(), reports.HTMLFile)
		Expect(os.WriteFile(path, page.Bytes(), 0o644)).To(Succeed())
		b.call("Page.navigate", params{"url": "file://" + path + fragment})
	}
	focusTimeline := func() { b.evaluate(`document.querySelector(".timeline").focus()`) }

	It("leads from the summary to both variants' timelines, with the write that the fault broke", func() {
		dir := GinkgoT().TempDir()
		open("", sample.GivenUp(1, trace.Reproduced).Save(dir, `E0304 05:06:05.000000 1 a.go:1] "Updating train-1 failed"`), sample.Retried(1).Save(dir))
		b.text("main").Should(And(ContainSubstring("was never retried"), ContainSubstring("backing off")))
		b.evaluate(`document.querySelector("main a").click()`)
		b.text(".inspector").Should(And(ContainSubstring("write failed at 5.00s"), ContainSubstring("Updating train-1 failed")))
		Expect(b.evaluate(`document.querySelectorAll("canvas").length`)).To(Equal("2"))
	})
	It("walks to a write by keyboard, and shows its diff", func() {
		open("#run=0", sample.Retried(4).Save(GinkgoT().TempDir()))
		b.text(".inspector").Should(ContainSubstring("workload/train-4: write failed"))
		focusTimeline()
		b.press("+", "End", "ArrowDown", "ArrowDown")
		b.text(".inspector").Should(And(
			ContainSubstring("PodsReady=True at 24.00s"), ContainSubstring("19.00s after job/train changed"),
			MatchRegexp(`status.conditions\[PodsReady\].status\s+"False"\s+"True"`)))
	})
	It("shows hostile text as text", func() {
		open("#run=0", sample.WithHostileText().Save(GinkgoT().TempDir()))
		b.text("dl").Should(ContainSubstring("<img src=x onerror=alert(1)>"))
		focusTimeline()
		b.press("ArrowDown", "End")
		b.text(".inspector").Should(ContainSubstring("<img src=x"))
		Expect(b.evaluate(`document.images.length`)).To(Equal("0"))
	})
	It("holds 100,000 events in a few elements, and filters them", func() {
		t := sample.New("large", 1).Step("apply", "", "pods")
		for i := range 50_000 {
			t.At(float64(i)/100).Write("kubelet", fmt.Sprint("Pod/p-", i%2000), "", fmt.Sprint("Ready=True/R", i/10_000))
		}
		open("#run=0", t.End(trace.Outcome{Verdict: trace.Passed}).Save(GinkgoT().TempDir()))
		b.text(".inspector").Should(HavePrefix("Select a write"))
		Expect(b.evaluate(`document.querySelectorAll("*").length < 200`)).To(Equal("true"))
		b.evaluate(`document.querySelector("[type=search]").focus()`)
		b.call("Input.insertText", params{"text": "p-1999"})
		focusTimeline()
		b.press("ArrowDown", "End")
		b.text(".inspector").Should(HavePrefix("pod/p-1999: changed at 8m20.0s"))
	})
	It("says why a run has no timeline", func() {
		run := sample.Retried(1).Run()
		run.Dir = filepath.Join(GinkgoT().TempDir(), "gone")
		open("#run=0", run)
		b.text("main").Should(ContainSubstring("Its trace cannot be read"))
	})
})

var _ = Describe("The timelines of many runs", func() {
	It("are those of each ending and of the slowest seed, the unexpected first", func() {
		var runs []reports.Run
		for seed := range uint64(12) {
			runs = append(runs, sample.Retried(seed).Run())
		}
		runs = append(runs, sample.GivenUp(1, trace.Failed).Run(), sample.GivenUp(2, trace.Failed).Run())
		Expect(chooseTimelines(runs)).To(Equal([]int{12, 0, 11}))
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
