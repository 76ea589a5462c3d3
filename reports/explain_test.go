package reports_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	ofJob         = `"metadata":{"ownerReferences":[{"uid":"Job/a"}]}`
	runs          = `"status":{"phase":"Running","containerStatuses":[{"name":"main","ready":true,"state":{"running":{}}}]}`
	runningPod    = `{` + ofJob + `,"spec":{"nodeName":"node-0","containers":[{"name":"main","command":["python","train.py"]}]},` + runs + `}`
	unschedulable = `{` + ofJob + `,"spec":{"volumes":[{"persistentVolumeClaim":{"claimName":"data"}}]},"status":{"conditions":[
		{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"3 Insufficient cpu."}]}}`
	allClear = "No fault or failed write held it up."
)

var passed, failed = trace.Outcome{Verdict: trace.Passed}, trace.Outcome{Verdict: trace.Failed, FailedAt: "done"}

// findings are those on the step "done".
func findings(t *sample.Trace) []string {
	GinkgoHelper()
	for _, explanation := range t.Run().Explanations {
		if explanation.Step == "done" || explanation.Step == "pods-ready" {
			return explanation.Findings
		}
	}
	Fail("the step has no explanation")
	return nil
}

func withJob() *sample.Trace { return applied().Store("scenario", "create", "Job/a", "{}") }

func awaitJob(t *sample.Trace) *sample.Trace { return t.Step("await", "done", "job/a: Complete") }

func awaiting() *sample.Trace { return awaitJob(withJob()) }

func patch(from, resource, name string, code int) trace.Request {
	return trace.Request{From: from, Verb: "patch", Resource: resource, Name: name, Code: code}
}

func process(state trace.ProcessState, length time.Duration) trace.Event {
	return trace.Event{Process: &trace.Process{Name: "kueue/0", State: state, For: length}}
}

func event(about, eventType, reason, message string) string {
	return fmt.Sprintf(`{"involvedObject":{"uid":%q},"type":%q,"reason":%q,"message":%q}`, about, eventType, reason, message)
}

var _ = Describe("An explanation", func() {
	Describe("of a failed write", func() {
		It("says that it was never retried, and names the fault behind it", func() {
			Expect(findings(sample.GivenUp(1, trace.Reproduced))).To(HaveExactElements(
				`kueue's patch of workloads/status train-1 failed once, at 5.00s, and was never retried in the 1m15.0s that followed. ` +
					`Behind it: the fault "outage" (refuse from 100ms, healed at 20.00s). The answer: 500 failed calling webhook "vworkload.kb.io"`))
		})
		It("lists the back-off", func() {
			Expect(findings(sample.Retried(4))).To(HaveExactElements(ContainSubstring(
				"failed 4 times from 5.00s to 12.00s, backing off 1.00s, 2.00s, 4.00s. Its next write came 12.00s later and worked, at 24.00s.")))
		})
		DescribeTable("calls it given up only when a retry is overdue",
			func(failures []float64, end float64, want string) {
				t := awaiting()
				for _, at := range failures {
					t.At(at).Fail("x", "Job/a", 500, "")
				}
				Expect(findings(t.At(end).End(failed))).To(HaveExactElements(ContainSubstring(want)))
			},
			Entry("not just before the end", []float64{59}, 60.0, "failed once, at 59.00s. The run ended 1.00s later, too soon to tell"),
			Entry("not in a growing back-off", []float64{0, 8, 24}, 55.0, "8.00s, 16.00s. It was still backing off when the run ended, 31.00s later."),
			Entry("long after the last back-off", []float64{0, 1, 3}, 60.0, "It did not try again in the 57.00s that followed."),
		)
		It("counts another replica's write as the retry", func() {
			t := awaiting().At(1).Fail("kueue/0", "Job/a", 500, "").At(3).Write("kueue/1", "Job/a", "").End(passed)
			Expect(findings(t)).To(HaveExactElements(ContainSubstring("came 2.00s later and worked")))
		})
		It("blames a conflict that was given up, on the awaited type only", func() {
			t := awaiting().Fail("x", "Job/a", 409, "").Fail("x", "Pod/p", 409, "").At(9).End(failed)
			Expect(findings(t)).To(HaveExactElements(ContainSubstring("jobs/status a failed once")))
		})
		It("takes a late landing for neither a retry nor a second failure", func() {
			lost := patch("x", "jobs/status", "a", 0)
			landed := lost
			landed.Fault, landed.Namespace, landed.ResourceVersion = "late", "default", "9"
			t := awaiting().Inject("late", "land-late").At(1).Fire("late", lost).At(5).Record(trace.Event{Request: &landed}).At(60).End(failed)
			Expect(findings(t)).To(HaveExactElements(ContainSubstring(
				"failed once, at 1.00s, and was never retried in the 59.00s that followed. The failed write took effect all the same, at 5.00s.")))
		})
	})

	Describe("leaves out", func() {
		It("a fault that a later step injected", func() {
			t := awaiting().At(2).Step("inject", "", "later").Inject("later", "delay").At(2.5).Fire("later", patch("x", "jobs", "a", 200)).At(3).End(passed)
			Expect(findings(t)).To(HaveExactElements(allClear + " Nobody wrote anything in its last 2.00s."))
		})
		It("a write that failed once the await was met", func() {
			t := awaiting().Inject("late", "error").At(1).Store("kubelet", "patch", "Pod/p", runningPod).At(6).Write("kubelet", "Pod/p", "Job/a").
				Step("sleep", "", "1s").Fire("late", patch("job-controller", "pods", "p", 500)).At(7).End(passed)
			Expect(findings(t)).To(HaveExactElements(
				allClear+" The longest silence was 5.00s, from 1.00s until kubelet's patch of pods/status p.",
				`The container main of pod/p had run since 1.00s, with the command "python train.py".`))
		})
		It("a conflict that was made good before the await began, without denying it", func() {
			t := withJob().Inject("race", "conflict").Fire("race", patch("x", "jobs/status", "a", 409)).At(1).Write("x", "Job/a", "")
			Expect(findings(awaitJob(t.At(2)).At(62).End(failed))).To(HaveExactElements("The cause is unknown. Nobody wrote anything in its last 1m00.0s."))
		})
		It("a fault on another object, when the awaited one was stuck anyway", func() {
			t := awaiting().Store("kube-scheduler/0", "patch", "Pod/p", unschedulable).Write("scenario", "Pod/other", "").Inject("blip", "error").
				At(41).Fire("blip", patch("kubelet", "pods/status", "other", 500)).At(51).Write("kubelet", "Pod/other", "").At(60).End(failed)
			Expect(findings(t)).To(HaveExactElements("pod/p could not be scheduled, from 0s on: 3 Insufficient cpu (Unschedulable)."))
		})
		It("a routine conflict", func() {
			t := awaiting().Fail("kueue/0", "Job/a", 409, "").Write("kueue/0", "Job/a", "").At(5).Write("kubelet", "Pod/p", "").End(passed)
			Expect(findings(t)).To(HaveExactElements(HaveSuffix("silence was 5.00s, from 0s until kubelet's patch of pods/status p.")))
		})
		It("a write that was retried at once, without denying it", func() {
			t := awaiting().Fault(trace.FaultInjected).FailInWebhook("x", "Job/a").At(0.005).Write("x", "Job/a", "").At(5).End(passed)
			Expect(findings(t)).To(HaveExactElements(HavePrefix("Nobody wrote anything")))
		})
		It("a delay and a pause that were over before a slow await began", func() {
			t := withJob().Inject("slow", "delay").Fire("slow", patch("x", "jobs", "a", 200)).Record(process(trace.ProcessPaused, time.Second))
			Expect(findings(awaitJob(t.At(5)).At(9).End(passed))).To(HaveExactElements("Nobody wrote anything in its last 4.00s."))
		})
		It("a silent node that a slow await's pods were not on", func() {
			t := withJob().Store("kubelet", "patch", "Pod/p", runningPod).Step("node", "", "node-1 down")
			Expect(findings(awaitJob(t).At(9).End(passed))).To(HaveEach(Not(Or(ContainSubstring("node-1"), ContainSubstring(allClear)))))
		})
	})

	Describe("names", func() {
		It("a refused write that cost little of a long wait, and then what cost the rest", func() {
			create := trace.Request{From: "job-controller", Verb: "create", Resource: "pods", Name: "a-"}
			t := awaiting().Inject("no-pod", "refuse").Fire("no-pod", create).At(1).Store("job-controller", "create", "Pod/a-1", runningPod).At(33).End(passed)
			Expect(findings(t)).To(HaveExactElements(
				HavePrefix("job-controller's create of pods a- failed once, at 0s. Its next write came 1.00s later and worked"),
				"Nobody wrote anything in its last 32.00s.", HavePrefix("The container main of pod/a-1 had run since 1.00s")))
		})
		DescribeTable("a silent node", func(state string) {
			t := withJob().Store("kubelet", "patch", "Pod/p", runningPod).At(1).Step("node", "", "node-0 "+state).
				Store("scenario", "delete", "Pod/p", `{"metadata":{"deletionTimestamp":"x"},"spec":{"nodeName":"node-0"}}`).
				Step("await", "done", "pod/p: none").At(21).End(failed)
			Expect(findings(t)).To(HaveExactElements(
				HavePrefix("The node node-0 was "+state+" from 1.00s (step 2)"),
				"pod/p was deleted at 1.00s by the scenario, and still waited for the kubelet of node-0 to stop it."))
		}, Entry("that is down", "down"), Entry("that is gone", "gone"))
		DescribeTable("a watch that is held from before the await", func(effect string) {
			t := withJob().Inject("behind", effect).Fire("behind", trace.Request{From: "kueue/0", Verb: "watch", Resource: "jobs", Code: 200})
			Expect(findings(awaitJob(t.At(5)).At(9).End(passed))).To(HaveExactElements(
				`The run had the fault "behind" (` + effect + ` from 0s, never healed), which fired on 1 call.`))
		}, Entry("by freeze", "freeze"), Entry("by miss", "miss"), Entry("by stale", "stale"))
		It("a read that failed, until the next one worked", func() {
			list := trace.Request{From: "kueue/0", Verb: "list", Resource: "jobs", Code: 500}
			t := withJob().Inject("no-list", "error").Fire("no-list", list)
			list.Code = 200
			Expect(findings(awaitJob(t.At(1)).At(8).Record(trace.Event{Request: &list}).End(passed))).To(HaveExactElements(ContainSubstring(`"no-list"`)))
		})
		It("a process that was down, or had yet to win its election", func() {
			t := withJob().Record(process(trace.ProcessKilled, 0)).At(4).Record(process(trace.ProcessReady, 0))
			Expect(findings(awaitJob(t).At(19).Write("kueue/0", "Job/a", "").End(passed))).To(HaveExactElements("kueue/0 was killed at 0s, and was ready again at 4.00s."))
		})
		It("a write to another object that still fails, after what the cluster says", func() {
			t := awaiting().Store("kube-scheduler/0", "patch", "Pod/p", unschedulable).Write("scenario", "Pod/other", "").At(5).Fail("kubelet", "Pod/other", 500, "")
			Expect(findings(t.At(60).End(failed))).To(HaveExactElements(ContainSubstring("could not be scheduled"), ContainSubstring("pods/status other failed")))
		})
		It("a conflict that was made good, if a check then found the wrong state", func() {
			t := withJob().Inject("race", "conflict").Fire("race", patch("x", "jobs/status", "a", 409)).At(1).Write("x", "Job/a", "")
			Expect(findings(t.At(2).Step("expect", "done", "job/a: Complete").End(failed))).To(HaveExactElements(ContainSubstring(`"race"`)))
		})
	})

	Describe("without a fault says", func() {
		It("which container never ends, once for all pods", func() {
			t := awaiting().At(1).Store("kubelet", "patch", "Pod/p", runningPod).Store("kubelet", "patch", "Pod/q", runningPod).At(60).End(failed)
			Expect(findings(t)).To(HaveExactElements(`The container main of pod/p had run since 1.00s, with the command "python train.py". Likewise 1 more object. ` +
				`Unless its image is mapped, only a pod rule's "run" or a plain shell command ends it, and no rule covers it.`))
		})
		It("nothing of a running container to a check that waits for no end", func() {
			t := withJob().Store("kubelet", "patch", "Pod/p", runningPod).Step("await", "done", "job/a: Suspended").At(9).End(failed)
			Expect(findings(t)).To(HaveExactElements("The cause is unknown. " + allClear + " Nobody wrote anything in its last 9.00s."))
		})
		It("which claim is unbound, and why", func() {
			t := awaiting().Store("scenario", "create", "PersistentVolumeClaim/data", "{}").Store("scenario", "create", "PersistentVolumeClaim/other", "{}").
				Store("x", "create", "Event/e", event("PersistentVolumeClaim/data", "Warning", "ProvisioningFailed", "no such class")).
				Store("kube-scheduler/0", "patch", "Pod/p", unschedulable).At(9).End(failed)
			Expect(findings(t)).To(HaveExactElements(
				"persistentvolumeclaim/data was bound to no volume. Its last Event: no such class (ProvisioningFailed).", ContainSubstring("could not be scheduled")))
		})
		DescribeTable("why a container is not up",
			func(state, want string) {
				t := awaiting().Store("kubelet", "patch", "Pod/p", `{`+ofJob+`,"status":{"containerStatuses":[{"name":"main","state":`+state+`}]}}`).
					Store("kubelet", "create", "Event/e", event("Pod/p", "Warning", "Why", "because")).At(9).End(failed)
				Expect(findings(t)).To(HaveExactElements("The container main of pod/p " + want))
			},
			Entry("by its status", `{"waiting":{"reason":"CrashLoopBackOff","message":"back-off 10s"}}`, "was waiting: back-off 10s (CrashLoopBackOff)."),
			Entry("by an Event", `{"waiting":{"reason":"ContainerCreating"}}`, "was waiting in ContainerCreating. Its last Event: because (Why)."),
			Entry("by its probe", `{"running":{}}`, "ran, and was not ready. Its last Event: because (Why)."),
		)
		It("which finalizers hold an object, and whose they are", func() {
			const finalizers = `"finalizers":["example.com/keep","orphan"]`
			t := withJob().Store("kueue/0", "patch", "Job/a", `{"metadata":{`+finalizers+`}}`).
				At(1).Store("scenario", "delete", "Job/a", `{"metadata":{"deletionTimestamp":"x",`+finalizers+`}}`).Step("await", "done", "job/a: none").At(9).End(failed)
			Expect(findings(t)).To(HaveExactElements("job/a was deleted at 1.00s by the scenario, and still waited for the finalizer example.com/keep, " +
				"which kueue added, and for the finalizer orphan, which is for the garbage collector to remove."))
		})
		It("who deleted the object, not who took its last finalizer off", func() {
			t := awaiting().At(3).Store("ttl-controller", "delete", "Job/a", `{"metadata":{"deletionTimestamp":"x"}}`).At(4).Store("gc", "patch", "Job/a", "").At(9).End(failed)
			Expect(findings(t)).To(HaveExactElements("job/a was deleted at 3.00s by ttl-controller."))
		})
		It("the last Warning, if nothing else", func() {
			t := awaiting().At(2).Store("x", "create", "Event/e", event("Job/a", "Warning", "Pending", "no quota")).At(9).End(failed)
			Expect(findings(t)).To(HaveExactElements("job/a got a Warning at 2.00s: no quota (Pending)."))
		})
		It("that a change led to no write of the awaited object, before an error that is older than the change", func() {
			write := func(from string, by trace.Role) trace.Event {
				return trace.Event{Request: &trace.Request{From: from, By: by, Site: "shop/sync.go:7", Verb: "patch", Resource: "jobs", Namespace: "default", Name: "a", Code: 200}}
			}
			t := withJob().At(1).Record(write("shop/0", trace.ByController)).At(5).Record(write("scenario", trace.BySpec))
			outcome := failed
			outcome.Errors = []trace.LoggedError{{Process: "shop/0", Message: "no metrics", Count: 9, First: time.Second}}
			Expect(findings(awaitJob(t).At(60).End(outcome))).To(HaveExactElements(
				MatchRegexp(`^After .* at 5.00s, no controller tried to write the awaited jobs again. .* at 1.00s, from sync.go:7.$`), HaveSuffix("no metrics")))
		})
		It("the write that should have brought the change about, and did not", func() {
			write := func(from string, by trace.Role) trace.Event {
				return trace.Event{Request: &trace.Request{From: from, By: by, Site: "shop/sync.go:7", Verb: "patch", Resource: "jobs", Namespace: "default", Name: "a", Code: 200}}
			}
			t := awaitJob(withJob().At(5).Record(write("scenario", trace.BySpec))).At(6).Record(write("shop/0", trace.ByController))
			Expect(findings(t.At(60).End(failed))).To(HaveExactElements(
				"After the scenario's patch of jobs a at 5.00s, shop's patch of jobs a at sync.go:7 succeeded, most recently at 6.00s, but did not write what the check expects."))
		})
		It("the operator's write that has led the control plane to break a keep", func() {
			update := trace.Request{From: "kube-shop/0", By: trace.ByController, Site: "shop/sync.go:7", Verb: "update", Resource: "jobs", Namespace: "default", Name: "a", Code: 200, ResourceVersion: "99"}
			deletion := trace.Request{From: "kube-controller-manager/0", By: trace.ByController, Verb: "delete", Resource: "pods", Namespace: "default", Name: "p", Code: 200}
			t := withJob().Store("x", "create", "Pod/p", "{"+ofJob+"}").At(1).Step("keep", "done", "$before: Ready")
			t.At(5).Record(trace.Event{Request: &update}).At(6).Record(trace.Event{Request: &deletion})
			outcome := failed
			outcome.Found = "pod/p: is being deleted"
			Expect(findings(t.At(6.001).End(outcome))).To(HaveExactElements(
				"kube-shop's update of jobs a at sync.go:7, at 5.00s, was followed by kube-controller-manager's delete of pods p, with which the check stopped being true."))
		})
		It("that the cause is unknown, before an error that is older than the change", func() {
			change := trace.Request{From: "scenario", By: trace.BySpec, Verb: "patch", Resource: "jobs", Namespace: "default", Name: "a", Code: 200}
			t := withJob().At(5).Record(trace.Event{Request: &change})
			outcome := failed
			outcome.Errors = []trace.LoggedError{{Process: "shop/0", Message: "no metrics", Count: 9, First: time.Second}}
			Expect(findings(awaitJob(t).At(60).End(outcome))).To(HaveExactElements(HavePrefix("The cause is unknown."), HaveSuffix("no metrics")))
		})
		It("the error that a controller keeps logging first, and nothing of creates that find their object there", func() {
			t := awaiting()
			for second := range 13 {
				exists := trace.Request{From: "shop/0", Verb: "create", Resource: "pods", Namespace: "default", Name: "p", Code: 409, Error: `pods "p" already exists`}
				t.At(float64(second)).Record(trace.Event{Request: &exists})
			}
			outcome := failed
			outcome.Errors = []trace.LoggedError{{Process: "shop/0", Message: "invalid architecture", Count: 9, First: time.Second}, {Process: "shop/0", Message: "architecture", Count: 9}}
			Expect(findings(t.At(20).End(outcome))).To(HaveExactElements("shop/0 logged this error 9 times, from 1.00s on: invalid architecture"))
		})
		DescribeTable("only what concerns the selected objects",
			func(summary string) {
				t := withJob().Store("x", "create", "Pod/stranger", strings.Replace(unschedulable, ofJob, `"metadata":{}`, 1)).
					Store("x", "create", "Pod/p", strings.Replace(unschedulable, `"metadata":{`, `"metadata":{"labels":{"a":"b","c":"d"},`, 1))
				Expect(findings(t.Step("await", "done", summary).At(9).End(failed))).To(HaveExactElements(
					"pod/p could not be scheduled, from 0s on: 3 Insufficient cpu (Unschedulable)."))
			},
			Entry("by name", "pod/p: Ready"),
			Entry("by labels", `the oldest 1 of pods in all namespaces labelled a=b,c=d: {"a": 1}`),
			Entry("by owner", "pods in default owned by job/a where self.x in y: Ready"),
			Entry("by the owner of what never came", "workloads owned by job/a: at least one"),
		)
	})
})
