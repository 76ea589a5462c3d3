package reports_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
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

var _ = Describe("ReplayCommand", func() {
	It("has all that decides the run, quoted for a shell", func() {
		run := reports.Run{File: "-it's.yaml", Variant: "v", Seed: 7, Clock: "real", Sources: map[string]string{"kueue": "my dir"}}
		Expect(run.ReplayCommand()).To(Equal(`lockstep run './-it'\''s.yaml' --variant v --seed 7 --clock real --source 'kueue=my dir'`))
	})
})
