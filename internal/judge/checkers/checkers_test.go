package checkers

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

func TestCheckers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Checkers")
}

// stored is a version whose UID is its name. Without content it is a deletion.
func stored(apiVersion, kind, name, content string) trace.Event {
	return trace.Event{Object: &trace.Object{
		APIVersion: apiVersion, Kind: kind, Name: name, UID: name, Content: []byte(content), Deleted: content == "",
	}}
}

func aJob(content string) trace.Event { return stored("batch/v1", "Job", "train", content) }

func aQueue(metadata string, quota, reported int) trace.Event {
	return stored(kueueGroup+"/v1beta2", "ClusterQueue", "team", fmt.Sprintf(`{"metadata": {%s},
		"spec": {"resourceGroups": [{"flavors": [{"name": "any", "resources": [{"name": "cpu", "nominalQuota": %d}]}]}]},
		"status": {"flavorsReservation": [{"name": "any", "resources": [{"name": "cpu", "total": "%d"}]}]}}`, metadata, quota, reported))
}

func admitted(name, finished string) trace.Event {
	return stored(kueueGroup+"/v1beta2", "Workload", name, `{"status": {
		"conditions": [{"type": "QuotaReserved", "status": "True"}, {"type": "Finished", "status": "`+finished+`"}],
		"admission": {"clusterQueue": "team", "podSetAssignments": [{"flavors": {"cpu": "any"}, "resourceUsage": {"cpu": "2"}}]}}}`)
}

func at(seconds time.Duration, event trace.Event) trace.Event {
	event.At = seconds * time.Second
	return event
}

// madeTwice has the user delete a Secret between two creations. It returns the arguments of an entry.
func madeTwice(objector string, first, second trace.Role, content string) []any {
	events := []any{objector}
	write := func(by trace.Role, verb, uid, content string) {
		version := stored("v1", "Secret", "key", content)
		version.Object.UID, version.Object.ResourceVersion = uid, fmt.Sprint(len(events))
		request := &trace.Request{By: by, Verb: verb, Resource: "secrets", Name: "key", ResourceVersion: version.Object.ResourceVersion}
		events = append(events, version, trace.Event{Request: request})
	}
	write(first, "create", "old", `{}`)
	write(trace.BySpec, "delete", "old", "")
	write(second, "create", "new", content)
	return events
}

func repeated(times int) []trace.Event {
	request := &trace.Request{From: "kueue/0", Verb: "update", Resource: "jobs", Name: "train"}
	return slices.Repeat([]trace.Event{at(50, trace.Event{Request: request})}, times)
}

const (
	// A question mark stands for a checker without an answer.
	unsettled = "kueue-usage? no-orphan? no-resurrection? no-stuck-finalizer? no-hot-loop? no-busy-process? no-repeated-error?"
	complete  = `{"spec": {"completions": 1}, "status": {"conditions": [{"type": "Complete", "status": "True"}], "succeeded": %d}}`
	deleted   = `"deletionTimestamp": "2030-01-01T00:00:00Z", "finalizers": ["in-use"]`
)

var (
	aPod         = stored("v1", "Pod", "train-0", `{"metadata": {"ownerReferences": [{"uid": "train"}]}}`)
	stoppedPod   = stored("v1", "Pod", "member", `{"metadata": {`+deleted+`}, "status": {"phase": "Failed"}}`)
	deletedClaim = stored("v1", "PersistentVolumeClaim", "data", `{"metadata": {`+deleted+`}}`)
	frozen       = trace.Event{Fault: &trace.Fault{Name: "lag", State: trace.FaultFired, Effect: "freeze"}}
	thawed       = trace.Event{Fault: &trace.Fault{Name: "lag", State: trace.FaultHealed}}
)

var _ = DescribeTable("a minute's run",
	func(objector string, events ...trace.Event) {
		first := trace.Event{Origin: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
		events = slices.Concat([]trace.Event{first}, events, []trace.Event{at(60, trace.Event{Outcome: &trace.Outcome{}})})
		var objections []string
		// No run here has the restart that one of them judges.
		names := slices.DeleteFunc(scenarios.CheckerNames(), func(name string) bool { return name == NoChangeOnRestart })
		for _, answer := range Ask(names, events, Outside{}) {
			if answer.Found != "" {
				objections = append(objections, answer.Checker)
			} else if answer.Doubt != "" {
				objections = append(objections, answer.Checker+"?")
			}
		}
		Expect(strings.Join(objections, " ")).To(Equal(objector))
	},
	Entry("with a Job that completes", "", aPod, aJob(fmt.Sprintf(complete, 1))),
	Entry("with a Job that completes too early", "job-accounting", aPod, aJob(fmt.Sprintf(complete, 0))),
	Entry("with a pod that is counted twice", "job-accounting", aPod, aJob(fmt.Sprintf(complete, 2))),
	Entry("with a Job that runs again", "job-accounting", aPod, aJob(fmt.Sprintf(complete, 1)), aJob(`{}`)),
	Entry("with an orphan", "no-orphan", aPod, aJob("")),
	Entry("with an owner that has only just gone", "no-orphan?", aPod, at(50, aJob(""))),
	Entry("with an owner that is older than the trace", "", aPod),
	Entry("with an orphan behind a frozen watch", unsettled, frozen, aPod, aJob("")),
	Entry("with an orphan just after a heal", unsettled, frozen, aPod, aJob(""), at(50, thawed)),
	Entry("with an orphan long after a heal", "no-orphan", frozen, aPod, aJob(""), at(10, thawed)),
	Entry("with a deleted object that a controller makes again", madeTwice("no-resurrection", trace.BySpec, trace.ByController, `{}`)...),
	Entry("with one that the user makes again", madeTwice("", trace.BySpec, trace.BySpec, `{}`)...),
	Entry("with one that was the controller's all along", madeTwice("", trace.ByController, trace.ByController, `{}`)...),
	Entry("with one that comes back as a child", madeTwice("", trace.BySpec, trace.ByController, `{"metadata": {"ownerReferences": [{"uid": "shop"}]}}`)...),
	Entry("with an empty queue that cannot go", "no-stuck-finalizer", aQueue(deleted, 2, 0)),
	Entry("with a deleted queue that is in use", "", aQueue(deleted, 2, 2), admitted("a", "False")),
	Entry("with a claim that cannot go", "no-stuck-finalizer", deletedClaim),
	Entry("with a claim whose pod is still stopping", "", deletedClaim,
		stored("v1", "Pod", "db", `{"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}}`)),
	Entry("with a volume whose claim is still there", "", stored("v1", "PersistentVolume", "disk", `{"metadata": {`+deleted+`}}`),
		stored("v1", "PersistentVolumeClaim", "data", `{"spec": {"volumeName": "disk"}}`)),
	Entry("with a stopped pod that cannot go", "no-stuck-finalizer", stoppedPod),
	Entry("with a stopped pod that keeps its group's Workload", "", stoppedPod,
		stored(kueueGroup+"/v1beta2", "Workload", "group", `{"metadata": {"ownerReferences": [{"uid": "member"}]}}`)),
	Entry("with quota given twice", "kueue-quota", aQueue("", 2, 4), admitted("a", "False"), admitted("b", "False")),
	Entry("with quota passed on", "", aQueue("", 2, 2), admitted("a", "False"), admitted("a", "True"), admitted("b", "False")),
	Entry("with a quota that is lowered", "", aQueue("", 2, 0), admitted("a", "False"), aQueue("", 1, 2)),
	Entry("with usage that nothing holds", "kueue-usage", aQueue("", 2, 2), admitted("a", "True")),
	Entry("with usage that has only just ended", "kueue-usage?", aQueue("", 2, 2), at(55, admitted("a", "True"))),
)

var _ = It("tells a hot loop from a back-off, and from a long Job", func() {
	ask := func(events []trace.Event) Answer { return Ask([]string{"no-hot-loop"}, events, Outside{})[0] }
	creates := func(from string) (events []trace.Event) {
		for i := range 100 {
			events = append(events, at(50, trace.Event{Request: &trace.Request{From: from, Verb: "create", Resource: "pods", Name: fmt.Sprint("copy-", i), Code: 201}}))
		}
		return events
	}
	Expect(ask(repeated(12))).To(And(HaveField("Found", ""), HaveField("Doubt", "")))
	Expect(ask(repeated(100)).Found).To(ContainSubstring("kueue: update jobs"))
	Expect(ask(creates("kueue/0")).Found).To(ContainSubstring("kueue: create pods"))
	Expect(ask(creates("kube-controller-manager/0"))).To(And(HaveField("Found", ""), HaveField("Doubt", HaveSuffix("still at work"))))
})

var _ = It("finds a panic that was recovered from", func() {
	folder := fstest.MapFS{"kueue-0.log": {Data: []byte("starting\nERROR Observed a panic: nil map at 0xc000\nstack\n")}}
	Expect(Ask([]string{"no-panic"}, nil, Outside{Panics: logs.Panics(folder)})).To(ConsistOf(HaveField("Found", "kueue/0 logged: Observed a panic: nil map at 0x…")))
})

func life(seconds time.Duration, states ...trace.ProcessState) (events []trace.Event) {
	for _, state := range states {
		events = append(events, at(seconds, trace.Event{Process: &trace.Process{Name: "widget/0", State: state}}))
	}
	return events
}

func apiServer(state trace.ProcessState) []trace.Event {
	return []trace.Event{at(1, trace.Event{Process: &trace.Process{Name: "kube-apiserver/0", State: state}})}
}

var (
	exitAndReturn = life(1, trace.ProcessExited, trace.ProcessStarted, trace.ProcessReady)
	refusedCall   = []trace.Event{at(1, trace.Event{Request: &trace.Request{From: "widget/0", Code: 502}})}
)

var _ = DescribeTable("a process after five minutes",
	func(standing trace.Standing, events []trace.Event) {
		troubles := CourseOf(events).Troubles(5 * time.Minute)
		if standing == "" {
			Expect(troubles).To(BeEmpty())
		} else {
			Expect(troubles).To(ConsistOf(HaveField("Standing", standing)))
		}
	},
	Entry("that exited twice", trace.Held, slices.Repeat(exitAndReturn, 2)),
	Entry("that keeps exiting", trace.Broken, slices.Repeat(exitAndReturn, 3)),
	Entry("that exits whenever its calls fail", trace.Standing(""), slices.Repeat(slices.Concat(refusedCall, exitAndReturn), 3)),
	Entry("that goes on exiting once they work", trace.Broken, slices.Concat(refusedCall, slices.Repeat(exitAndReturn, 4))),
	Entry("that exits while the API server is down, and just after", trace.Standing(""),
		slices.Concat(apiServer(trace.ProcessKilled), slices.Repeat(exitAndReturn, 3), apiServer(trace.ProcessReady), exitAndReturn)),
	Entry("that a step keeps down", trace.Standing(""), life(1, trace.ProcessKilled)),
	Entry("that never gets ready again", trace.Broken, life(1, trace.ProcessKilled, trace.ProcessStarted)),
	Entry("that has only just been started", trace.NotJudged, life(290, trace.ProcessKilled, trace.ProcessStarted)),
)

var _ = It("has the checkers that a scenario may name", func() {
	var names []string
	for _, c := range all {
		names = append(names, c.name)
	}
	Expect(names).To(Equal(scenarios.CheckerNames()))
})
