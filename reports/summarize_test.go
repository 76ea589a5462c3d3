package reports_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/internal/sample"
	"github.com/lockstep/lockstep/reports/trace"
)

func applied() *sample.Trace { return sample.New("", 1).Step("apply", "", "job/a") }

var _ = Describe("Summarize", func() {
	It("times faults and awaits", func() {
		run := sample.Retried(4).Run()
		Expect(run.Verdict).To(Equal(trace.Passed))
		Expect(run.SimulatedSeconds).To(Equal(24.0))
		Expect(run.Faults).To(Equal([]reports.Fault{{Name: "outage", Fired: 4, Effect: "refuse", AtSeconds: 0.1, HealedAtSeconds: new(20.0)}}))
		Expect(run.Awaits).To(HaveExactElements(And(
			HaveField("Name", "pods-ready"), HaveField("Seconds", 4.0), HaveField("SinceHealSeconds", new(4.0)))))
	})
	It("times a condition from its creation, the step, the heal and its cause", func() {
		last := reports.Transition{Status: "True", Reason: "Started", AtSeconds: 24}
		Expect(sample.Retried(4).Run().Conditions).To(HaveExactElements(
			And(HaveField("Type", "Admitted"), HaveField("SinceHealSeconds", BeNil())),
			Equal(reports.Condition{
				Object: "workload/train-4", Namespace: "default", Group: "workload of job/train", Type: "PodsReady", Transition: last,
				SinceCreationSeconds: new(23.9), SinceStepSeconds: 4, Step: "step 4", SinceHealSeconds: new(4.0),
				LagSeconds: new(19.0), Cause: "job/train changed by job-controller",
				History: []reports.Transition{{Status: "False", Reason: "WaitForStart", AtSeconds: 0.1}, last},
			}),
		))
	})
	It("takes an await's own count, which may begin at an earlier step", func() {
		t := applied().At(5).Step("await", "", "").At(6)
		t.Record(trace.Event{Step: &trace.Step{Number: 2, State: trace.StepPassed, Waited: new(6 * time.Second)}})
		Expect(t.Run().Awaits).To(HaveExactElements(And(HaveField("Name", "step 2"), HaveField("Seconds", 6.0))))
	})
	It("counts a flap for each return to an earlier status, and notes a removal", func() {
		t := applied()
		for _, condition := range []string{"Ready=False/A", "Ready=False/B", "Ready=True", "Ready=True", "Ready=False", "Ready=True"} {
			t.Write("kubelet", "Pod/a", "", condition)
		}
		Expect(t.Write("kubelet", "Pod/a", "").Run().Conditions).To(HaveExactElements(
			And(HaveField("Flaps", 2), HaveField("Status", reports.Removed), HaveField("History", HaveLen(6)))))
	})
	It("leaves out conditions that were there before the first step", func() {
		old := `{"metadata":{"creationTimestamp":"2030-03-04T05:06:00Z"},
			"status":{"conditions":[{"type":"Established","status":"True","lastTransitionTime":"2030-03-04T05:06:00Z"}]}}`
		t := sample.New("", 1).Write("kubelet", "Node/a", "", "Ready=True").Step("sleep", "", "")
		t.At(9).Write("kubelet", "Node/a", "", "Ready=True").Record(trace.Event{Object: &trace.Object{Name: "b", Content: []byte(old)}})
		Expect(t.Run().Conditions).To(BeEmpty())
	})
	It("passes over conditions of another shape", func() {
		odd := `{"status":{"conditions":[7,{"type":"A","status":"True"},{"type":"A","status":"False"}]}}`
		run := applied().Record(trace.Event{Object: &trace.Object{Content: []byte(odd)}}).Run()
		Expect(run.Conditions).To(HaveExactElements(HaveField("Status", "True")))
	})
	It("gives the verdict error to a trace without an outcome, or without anything", func() {
		Expect(applied().Run()).To(And(HaveField("Verdict", trace.Error), HaveField("Message", ContainSubstring("cut short"))))
		Expect(reports.Summarize(nil).Verdict).To(Equal(trace.Error))
	})
	It("folds like conditions by owner, and by kind when there are too many", func() {
		t := applied()
		for i := range 4 {
			t.At(float64(i)).Write("kubelet", fmt.Sprint("Pod/", i), fmt.Sprint("Job/", i/2), "Ready=True")
		}
		Expect(t.Run().ConditionRows(2)).To(HaveExactElements(HaveField("Label", "pod of job/0 ×2"), HaveField("AtSeconds", 3.0)))
		Expect(t.Run().ConditionRows(1)).To(HaveExactElements(HaveField("Label", "pod ×4")))
	})
})

var _ = Describe("Why was it late?", func() {
	findings := func(t *sample.Trace) []string {
		explanations := t.Run().Explanations
		Expect(explanations).To(HaveLen(1))
		return explanations[0].Findings
	}
	awaiting := func() *sample.Trace { return applied().Step("await", "done", "job/a: Complete") }
	passed, failed := trace.Outcome{Verdict: trace.Passed}, trace.Outcome{Verdict: trace.Failed, FailedAt: "done"}

	It("says that a write was never retried, and names the fault behind it", func() {
		Expect(findings(sample.GivenUp(1, trace.Reproduced))).To(HaveExactElements(
			`kueue's patch of workloads/status train-1 failed once, at 5.00s, and was never retried in the 1m15.0s that followed. ` +
				`Behind it: the fault "outage" (refuse from 100ms, healed at 20.00s). The answer: 500 failed calling webhook "vworkload.kb.io"`))
	})
	It("lists the back-off", func() {
		Expect(findings(sample.Retried(4))).To(HaveExactElements(ContainSubstring(
			"failed 4 times from 5.00s to 12.00s, backing off 1.00s, 2.00s, 4.00s. Its next write came 12.00s later and worked, at 24.00s.")))
	})
	It("counts another replica's write as the retry", func() {
		t := awaiting().At(1).Fail("kueue/0", "Job/a", 500, "").At(3).Write("kueue/1", "Job/a", "").End(passed)
		Expect(findings(t)).To(HaveExactElements(ContainSubstring("came 2.00s later and worked")))
	})
	It("does not blame a routine conflict, and points to the longest silence instead", func() {
		t := awaiting().Fail("kueue/0", "Job/a", 409, "").Write("kueue/0", "Job/a", "").At(5).Write("kubelet", "Pod/p", "").End(passed)
		Expect(findings(t)).To(HaveExactElements(HaveSuffix("silence was 5.00s, from 0s until kubelet's patch of pods/status p.")))
	})
	It("does not blame a fault whose write was retried at once", func() {
		t := awaiting().Fault(trace.FaultInjected).FailInWebhook("x", "Job/a").At(0.005).Write("x", "Job/a", "").At(5).End(passed)
		Expect(findings(t)).To(HaveExactElements(HavePrefix("No fault or failed write held it up.")))
	})
	It("blames a conflict that was given up, on the awaited type only", func() {
		t := awaiting().Fail("x", "Job/a", 409, "").Fail("x", "Pod/p", 409, "").At(9).End(failed)
		Expect(findings(t)).To(HaveExactElements(ContainSubstring("jobs/status a failed once")))
	})
	It("says when nobody wrote at all", func() {
		Expect(findings(awaiting().At(9).End(failed))).To(HaveExactElements(HaveSuffix("Nobody wrote anything in its last 9.00s.")))
	})
	It("tells of faults that failed no write, and of processes that were down", func() {
		process := func(state trace.ProcessState) trace.Event {
			return trace.Event{Process: &trace.Process{Name: "kueue/0", State: state}}
		}
		t := awaiting().Fault(trace.FaultInjected).Fault(trace.FaultFired).
			At(1).Record(process(trace.ProcessKilled)).At(4).Record(process(trace.ProcessReady)).End(passed)
		Expect(findings(t)).To(HaveExactElements(HaveSuffix("never healed), which fired on 1 call."), "kueue/0 was killed at 1.00s, and was ready again at 4.00s."))
	})
})

var _ = Describe("ReplayCommand", func() {
	It("has all that decides the run, quoted for a shell", func() {
		run := reports.Run{File: "-it's.yaml", Variant: "v", Seed: 7, Clock: "real", Sources: map[string]string{"kueue": "my dir"}}
		Expect(run.ReplayCommand()).To(Equal(`lockstep run './-it'\''s.yaml' --variant v --seed 7 --clock real --source 'kueue=my dir'`))
	})
})
