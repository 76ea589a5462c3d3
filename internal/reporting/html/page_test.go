package html

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("The page in Chromium", Ordered, ContinueOnFailure, func() {
	var b *browser
	BeforeAll(func() { b = startBrowser() })
	AfterEach(func() {
		if b != nil {
			complaints := b.complaints
			b.complaints = nil
			Expect(complaints).To(BeEmpty())
		}
	})
	BeforeEach(func() { b.resize(1280, 720) })
	openReport := func(fragment string, report reports.Report) {
		// The specs name a run by its place.
		fragment = regexp.MustCompile(`(run|beside)=\d\b`).ReplaceAllStringFunc(fragment, func(pair string) string {
			return pair[:len(pair)-1] + url.QueryEscape(report.Runs[pair[len(pair)-1]-'0'].Title())
		})
		var page bytes.Buffer
		Expect(Write(&page, report)).To(Succeed())
		path := filepath.Join(GinkgoT().TempDir(), reports.HTMLFile)
		Expect(os.WriteFile(path, page.Bytes(), 0o644)).To(Succeed())
		b.call("Page.navigate", params{"url": "file://" + path + fragment})
		Eventually(b.evaluate, timeout).WithArguments(`location.pathname + document.readyState`).Should(Equal(path + "complete"))
	}
	open := func(fragment string, runs ...reports.Run) { openReport(fragment, reports.Report{Runs: runs}) }
	save := func(t *sample.Trace, log ...string) reports.Run { return t.Save(GinkgoT().TempDir(), log...) }
	// inAddress is a number that the address holds, once it does.
	inAddress := func(key string) func() (float64, error) {
		return func() (float64, error) {
			return strconv.ParseFloat(b.evaluate(`new URLSearchParams(location.hash.slice(1)).get("`+key+`")`), 64)
		}
	}
	focusTimeline := func() { b.evaluate(`document.querySelector(".timeline").focus()`) }

	It("leads from the summary to both variants' timelines, with the write that the fault broke", func() {
		dir := GinkgoT().TempDir()
		open("", sample.GivenUp(1, trace.Reproduced).Save(dir, `E0304 05:06:05.000000 1 a.go:1] "Updating train-1 failed"`), sample.Retried(1).Save(dir))
		b.text("main").Should(And(ContainSubstring("was never retried"), ContainSubstring("backing off")))
		b.click("main a")
		b.text(".inspector").Should(And(ContainSubstring("write failed at 5s"), ContainSubstring("Updating train-1 failed")))
		Expect(b.evaluate(`document.querySelectorAll("canvas").length`)).To(Equal("2"))
	})
	It("walks to a write by keyboard, and shows its diff", func() {
		open("#run=0", save(sample.Retried(4)))
		b.text(".inspector").Should(ContainSubstring("workload/train-4: write failed"))
		focusTimeline()
		b.press("+", "End", "ArrowDown", "ArrowDown")
		b.text(".inspector").Should(And(
			ContainSubstring("PodsReady=True at 24s"), ContainSubstring("19.00s after job/train changed"),
			MatchRegexp(`status.conditions\[PodsReady\].status\s+"False"\s+"True"`)))
	})
	It("shows hostile text as text", func() {
		run := save(sample.WithHostileText())
		run.Description, run.Source = sample.Hostile, "javascript:alert(1)"
		open("#run=0", run)
		b.text(".about").Should(And(ContainSubstring("<img src=x"), HaveSuffix("Source: javascript:alert(1)")))
		Expect(b.evaluate(`document.querySelector(".about a")`)).To(Equal("null"))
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
		open("#run=0", save(t.End(trace.Outcome{Verdict: trace.Passed})))
		b.text(".inspector").Should(HavePrefix("Select a write"))
		Expect(b.evaluate(`document.querySelectorAll("*").length < 200`)).To(Equal("true"))
		b.evaluate(`document.querySelector("[type=search]").focus()`)
		b.call("Input.insertText", params{"text": "p-1999"})
		focusTimeline()
		b.press("ArrowDown", "End")
		b.text(".inspector").Should(HavePrefix("pod/p-1999: changed at 499.99s"))
	})
	It("says why a run has no timeline", func() {
		run := sample.Retried(1).Run()
		run.Dir = filepath.Join(GinkgoT().TempDir(), "gone")
		open("#run=0", run)
		b.text("main").Should(ContainSubstring("Its trace cannot be read"))
	})

	It("leads from a slowest seed to its timeline, which each of 28 runs has", func() {
		var runs []reports.Run
		for seed := range uint64(28) {
			runs = append(runs, save(sample.Retried(seed)))
		}
		open("", runs...)
		Expect(b.evaluate(`document.querySelectorAll("[id^=timeline-]").length`)).To(Equal("28"))
		b.click("td.number a")
		b.text(".inspector").Should(ContainSubstring("workload/train-27"))
	})
	It("shows the same view after a reload", func() {
		open("#run=0&beside=1", save(sample.Retried(4)), save(sample.GivenUp(1, trace.Failed)))
		b.text(".inspector").Should(ContainSubstring("write failed at 5s"))
		b.evaluate(`document.querySelector("[type=search]").focus()`)
		b.call("Input.insertText", params{"text": "workload"})
		focusTimeline()
		b.press("ArrowRight", "ArrowRight", "+", "+")
		Eventually(inAddress("to"), timeout).Should(BeNumerically("<", 30))
		const view = `[...document.querySelectorAll("canvas")].map((c) => c.toDataURL()) + document.querySelector("main").innerText`
		before := b.evaluateWhenDrawn(view)
		Expect(before).To(ContainSubstring("write failed at 8s"))
		b.evaluate(`document.querySelector("main").replaceChildren()`)
		b.call("Page.reload", params{})
		Eventually(func() bool { return b.evaluateWhenDrawn(view) == before }, timeout).Should(BeTrue())
	})
	It("passes over an address that makes no sense", func() {
		open("#run=0&select=99.x&from=7&to=Infinity", save(sample.Retried(4)))
		b.text(".inspector").Should(ContainSubstring("write failed at 5s"))
	})
	It("has the replay command of a run that passed, with its description, source and stalls", func() {
		run := save(sample.Retried(1))
		run.Description, run.Source, run.Stalls = "A webhook is down.", "https://example.com/issues/1", true
		for _, fragment := range []string{"", "#run=0"} {
			open(fragment, run)
			b.text("dl").Should(And(ContainSubstring("lockstep run 'my scenarios/outage.yaml' --variant retries --seed 1 --stalls"), ContainSubstring("held back")))
			b.text(".about").Should(HavePrefix("A webhook is down."))
			Expect(b.evaluate(`document.querySelector(".about a").href`)).To(Equal(run.Source))
		}
	})
	It("brings the details of a clicked event into a small window, and keeps the timeline there", func() {
		run := save(sample.GivenUp(1, trace.Reproduced))
		run.Description = strings.Repeat("A long story. ", 40)
		open("#run=0", run)
		b.text(".inspector").Should(ContainSubstring("write failed"))
		b.evaluateWhenDrawn(`document.querySelector(".timeline").scrollIntoView({block: "end"})`)
		Expect(b.box(".inspector h2").Top).To(BeNumerically(">", 720))
		canvas := b.box("canvas")
		b.clickAt(canvas.Right-200, canvas.Top+33)
		b.text(".inspector").Should(HavePrefix("pods-ready: await"))
		Eventually(b.box, timeout).WithArguments(".inspector dl").Should(HaveField("Bottom", BeNumerically("<=", 720)))
		Expect(b.box(".timeline").Top).To(BeNumerically(">=", 0))
	})
	It("zooms on what is selected", func() {
		open("#run=0", save(sample.GivenUp(1, trace.Failed)))
		b.text(".inspector").Should(ContainSubstring("write failed at 5s"))
		for range 6 {
			b.click(".toolbar button")
		}
		Eventually(inAddress("to"), timeout).Should(BeNumerically("~", 6, 1))
		Expect(inAddress("from")()).To(BeNumerically("~", 4.5, 0.5))
	})
	It("puts the failed step on the first screen, selects it, and says what reproduced means", func() {
		t := sample.New("", 1).Step("apply", "", "job/a").Step("await", "done", "job/a: Complete").At(9)
		open("#run=0", save(t.End(trace.Outcome{Verdict: trace.Reproduced, FailedAt: "done"})))
		b.text(".stopped").Should(Equal("Step 2 (done) failed after 9.00s: await job/a: Complete"))
		Expect(b.box(".stopped").Bottom).To(BeNumerically("<", 360))
		b.text(".inspector").Should(HavePrefix("done: await"))
		b.text("main").Should(ContainSubstring("Reproduced means that the scenario shows a known bug"))
	})
	It("shows log lines whole, and as many as are asked for", func() {
		var log []string
		for i := range 60 {
			log = append(log, fmt.Sprintf("I0304 05:06:%02d.000000 1 a.go:1] %s end-%d", i, strings.Repeat("x", 2000), i))
		}
		open("#run=0", save(sample.GivenUp(1, trace.Failed), log...))
		b.text(".log").Should(And(ContainSubstring("end-12"), Not(ContainSubstring("end-59"))))
		b.click(".log button")
		b.text(".log").Should(HaveSuffix("end-59"))
		Expect(b.evaluate(`document.querySelector(".log").scrollWidth - document.querySelector(".log").clientWidth`)).To(Equal("0"))
	})
	It("has two runs side by side at 1100 px", func() {
		b.resize(1100, 800)
		for fragment, each := range map[string]string{"": "article", "#run=0&beside=1": ".timeline"} {
			open(fragment, save(sample.Retried(1)), save(sample.GivenUp(1, trace.Failed)))
			b.text(each).ShouldNot(Equal("undefined"))
			Expect(b.evaluate(`[...document.querySelectorAll("` + each + `")].map((e) => e.getBoundingClientRect().top).reduce((a, b) => a - b)`)).To(Equal("0"))
		}
	})
	It("does not scroll sideways at 390 px", func() {
		b.resize(390, 800)
		runs := []reports.Run{save(sample.Retried(1)), save(sample.Retried(2)), save(sample.GivenUp(1, trace.Failed), "I0304 05:06:05.000000 1 "+strings.Repeat("x", 300))}
		runs[2].Variant, runs[2].Source = strings.Repeat("long", 30), "https://example.com/"+strings.Repeat("x", 100)
		for _, fragment := range []string{"", "#run=0", "#run=0&beside=2"} {
			open(fragment, runs...)
			b.text("main").Should(ContainSubstring("replay"))
			b.evaluate(`document.querySelectorAll("details").forEach((fold) => { fold.open = true })`)
			Expect(b.evaluateWhenDrawn(`document.documentElement.scrollWidth - document.documentElement.clientWidth`)).To(Equal("0"), fragment)
		}
	})
	It("names the author of a binding, and keeps times under 10 ms", func() {
		t := sample.New("", 1).Step("await", "quick", "pod/p: at least one").Store("scenario", "create", "Pod/p", "{}").
			At(0.0004).Store("kube-scheduler/0", "bind", "Pod/p", `{"spec":{"nodeName":"node-0"}}`)
		open("", save(t.End(trace.Outcome{Verdict: trace.Passed})))
		b.text("table").Should(ContainSubstring("0.4ms"))
		b.click("main a")
		b.text(".inspector").Should(HavePrefix("Select a write"))
		focusTimeline()
		b.press("ArrowDown", "End")
		b.text(".inspector").Should(And(HavePrefix("pod/p: changed at 0.4ms"), MatchRegexp(`create pods/binding p\s+from\s+kube-scheduler/0`)))
	})
	It("shows what was not judged, and how long a process was stalled", func() {
		t := sample.New("", 1).Step("stall", "", "kueue").Record(trace.Event{Process: &trace.Process{Name: "kueue/0", State: trace.ProcessStalled, For: 3 * time.Second}})
		open("#run=0", save(t.At(5).End(trace.Outcome{
			Verdict: trace.Passed, Unjudged: []trace.Unjudged{{Name: "evicted", Reason: "it selected no object"}},
			Rulings: []trace.Ruling{{Of: trace.OfNever, Name: "evicted", Standing: trace.NotJudged}},
		})))
		b.text("dl").Should(MatchRegexp(`unjudged\s+evicted: it selected no object`))
		b.click("details:last-child summary")
		b.text("details:last-child").Should(MatchRegexp(`never evicted\s+not judged`))
		focusTimeline()
		b.press("ArrowDown")
		b.text(".inspector").Should(MatchRegexp(`kueue/0 stalled at 0s\s+for\s+3.00s`))
	})
	It("shows the failures of a test suite with their rates, and every spec of a run", func() {
		suite := func(seed uint64, verdict trace.Verdict) reports.Run {
			return reports.Run{Scenario: "example.com/a", Seed: seed, Verdict: verdict, Stalls: true, Suite: &reports.Suite{Suite: trace.Suite{Package: "./a"}, Specs: []reports.Spec{
				{Name: "is left out"}, {Name: "works", Verdict: trace.Passed}, {Name: "flakes " + sample.Hostile, Verdict: verdict, Place: "a_test.go:7"},
			}}}
		}
		open("", suite(1, trace.Passed), suite(2, trace.Failed))
		b.text(".why").Should(And(ContainSubstring("1 of 2 runs: seed 2"), ContainSubstring("lockstep shrink --stalls")))
		b.click(".why a")
		b.text("main").Should(MatchRegexp(`(?s)Specs: 1 passed, 1 failed, 1 skipped.*flakes </script>.*a_test.go:7.*works\s+passed.*is left out\s+skipped`))
	})
	It("gives each spec its timings over seeds, and a timeline that counts from its start", func() {
		suite := func(seed uint64, took float64) reports.Run {
			return save(sample.Suite(seed).Spec(1, "makes", trace.SpecStarted).Write("test", "Job/a", "").At(10).Spec(1, "makes", trace.SpecPassed).
				Spec(2, "completes", trace.SpecStarted).At(10+took).Write("test", "Job/a", "", "Complete=True").Spec(2, "completes", trace.SpecDecided).
				At(20).Write("test", "Job/a", "", "Complete=False").At(21).Spec(2, "completes", trace.SpecPassed).End(trace.Outcome{Verdict: trace.Passed}))
		}
		open("", suite(1, 2), suite(2, 3))
		b.click("details summary")
		b.text("details").Should(MatchRegexp(`(?s)completes.*the whole spec\s+2/2\s+11.00s.*job/a Complete=True\s+2/2\s+2.00s\s+3.00s`))
		b.click("article p a")
		// The summary has a table too, and stays until the run is unpacked.
		b.text("h1").Should(Equal("example.com/a seed 1"))
		b.click("table tbody tr:last-child a")
		b.text("h1").Should(Equal("completes, seed 1"))
		b.click("details:last-of-type summary")
		b.text("details:last-of-type").Should(MatchRegexp(`job/a\s+Complete=False\s+10.00s`))
	})
	It("ends a fault when it is used up, and opens on the cause instead of the write that it broke", func() {
		t := sample.New("", 1).Step("inject", "", "once").Record(trace.Event{Fault: &trace.Fault{Name: "once", State: trace.FaultInjected, Effect: "error", Times: 1}})
		t.Step("await", "done", "pod/p: Ready").At(1).Fire("once", trace.Request{From: "kueue/0", Verb: "create", Resource: "pods", Name: "p", Code: 500})
		t.At(2).Store("kueue/0", "create", "Pod/p", `{"status":{"phase":"Failed","initContainerStatuses":[{"name":"init","state":{"terminated":{"exitCode":3}}}]}}`)
		open("#run=0", save(t.At(60).End(trace.Outcome{Verdict: trace.Failed, FailedAt: "done"})))
		b.text(".why").Should(MatchRegexp(`(?s)fail\?\s+The container init of pod/p exited with code 3.*used up at 1.00s`))
		b.text(".inspector").Should(HavePrefix("pod/p: created at 2s"))
		focusTimeline()
		b.press("PageUp", "ArrowDown")
		b.text(".inspector").Should(MatchRegexp(`used up\s+1.00s`))
	})
	It("has lanes for a node that is down and a pod that is being deleted, and room for the last condition", func() {
		t := sample.New("", 1).Step("node", "", "node-1 down").Step("sleep", "", "9s").Store("scenario", "create", "Pod/p", "{}")
		t.At(3).Store("scenario", "delete", "Pod/p", `{"metadata":{"deletionTimestamp":"2030-03-04T05:07:00Z"}}`)
		open("#run=0", save(t.At(9).Write("kueue/0", "Job/a", "", "Complete=True").End(trace.Outcome{Verdict: trace.Passed})))
		b.text(".inspector").Should(HavePrefix("Select a write"))
		focusTimeline()
		b.press("ArrowDown")
		b.text(".inspector").Should(HavePrefix("node node-1 down at 0s"))
		b.press("PageDown")
		b.text(".inspector").Should(HavePrefix("pod/p: being deleted at 3s"))
		Eventually(inAddress("to"), timeout).Should(BeNumerically(">", 9.5))
	})
	It("comes back to the first page as it was, leads to the next seed, and says when a link is wrong", func() {
		b.resize(1280, 300)
		open("", save(sample.Retried(1)), save(sample.Retried(2)))
		b.click("article > details:last-child summary")
		b.text("article > details:last-child").Should(ContainSubstring("wall time"))
		b.evaluate(`scrollTo(0, 200)`)
		b.click("article > details:last-child a")
		b.text("h1").Should(Equal("outage/retries seed 1"))
		b.evaluate(`history.back()`)
		b.text("article > details:last-child").Should(ContainSubstring("wall time"))
		Expect(b.evaluateWhenDrawn("scrollY")).To(Equal("200"))
		b.click("article > details:last-child a")
		b.text(".seeds").Should(ContainSubstring("next seed (2)"))
		b.click(".seeds a")
		b.text("h1").Should(Equal("outage/retries seed 2"))
		Expect(b.evaluate("location.hash")).To(ContainSubstring("seed+2"))
		b.evaluate(`location.hash = "run=outage+seed+7"`)
		b.text(".missing").Should(Equal(`This report has no run "outage seed 7".`))
	})
	It("filters by a status or a reason, and keeps the view when a run is put beside", func() {
		open("#run=0&from=4&to=9&filter=PodsReady%3DFalse+WaitForStart", save(sample.Retried(4)), save(sample.GivenUp(1, trace.Failed)))
		b.text(".inspector").Should(ContainSubstring("write failed at 5s"))
		focusTimeline()
		b.press("ArrowRight")
		b.evaluate(`Object.assign(document.querySelector(".toolbar select"), {value: 1}).dispatchEvent(new Event("change"))`)
		Eventually(b.evaluate, timeout).WithArguments(`document.querySelectorAll("canvas").length`).Should(Equal("2"))
		b.text(".inspector").Should(ContainSubstring("write failed at 6s"))
		Expect(inAddress("to")()).To(Equal(9.0))
		b.evaluate(`document.querySelector("[type=search]").focus()`)
		b.text("[role=status]").Should(BeEmpty())
		b.call("Input.insertText", params{"text": "nothing"})
		b.text("[role=status]").Should(Equal("No object or condition matches."))
	})
	It("shows every time of a table at 1280 and at 390 px, and pans by touch", func() {
		long := func(t *sample.Trace) reports.Run {
			run := save(t)
			for i := range run.Conditions {
				run.Conditions[i].Object, run.Conditions[i].Reason = "workload/"+strings.Repeat("long", 15), strings.Repeat("Reason", 6)
			}
			return run
		}
		for _, width := range []int{1280, 390} {
			b.resize(width, 800)
			open("", long(sample.Retried(1)), long(sample.GivenUp(1, trace.Failed)))
			b.text(".wide").Should(ContainSubstring("21.00s"))
			Expect(b.evaluate(`[...document.querySelectorAll(".scrolls")].some((e) => e.scrollWidth > e.clientWidth)`)).To(Equal("false"))
		}
		open("#run=0&from=10&to=15", save(sample.Retried(4)))
		b.text(".inspector").Should(ContainSubstring("write failed"))
		b.evaluateWhenDrawn(`document.querySelector(".timeline").scrollIntoView()`)
		y := b.box("canvas").Top + 40
		for i, action := range []string{"touchStart", "touchMove", "touchMove", "touchMove", "touchMove"} {
			b.call("Input.dispatchTouchEvent", params{"type": action, "touchPoints": []params{{"x": 350 - 40*i, "y": y}}})
		}
		b.call("Input.dispatchTouchEvent", params{"type": "touchEnd", "touchPoints": []params{}})
		Eventually(inAddress("from"), timeout).Should(BeNumerically(">", 12))
	})
	It("leads from the findings of a search to their runs", func() {
		dir := GinkgoT().TempDir()
		sample.GivenUp(1, trace.Failed).Save(filepath.Join(dir, "outage"))
		openReport("", reports.Search{
			Title: "Faults in outage", Survived: []string{"outage: kueue restarts"},
			Summary:  []reports.Detail{{Label: "Plans", Text: "55 (52 survived)"}},
			Findings: []reports.Finding{{Name: "outage", Sentence: "If a call is refused, " + sample.Hostile, File: "findings/outage.yaml", Line: "status.go:12", Plans: 3}},
		}.Report("night", dir))
		b.text("header").Should(ContainSubstring("1 finding"))
		b.text("main").Should(MatchRegexp(`(?s)^Faults in outage.*If a call is refused, </script>.*cause\s+kueue.*never retried.*line\s+status.go:12\s+` +
			`replay\s+lockstep run night/findings/outage.yaml.*What was covered.*55 \(52 survived\)`))
		b.click("details summary")
		b.text("details").Should(ContainSubstring("outage: kueue restarts"))
		b.click(".finding a")
		b.text(".inspector").Should(ContainSubstring("write failed"))
		b.text("dl").Should(ContainSubstring("lockstep run night/findings/outage.yaml"))
	})
})
