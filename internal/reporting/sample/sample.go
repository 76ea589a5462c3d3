// Package sample makes up traces for the tests of reports.
package sample

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// Origin is the cluster's time at the first step.
var Origin = time.Date(2030, time.March, 4, 5, 6, 0, 0, time.UTC)

// Hostile is text that would do harm in any renderer that did not escape it.
const Hostile = "</script><img src=x onerror=alert(1)>]]>\x1b[2J\u202e|```[a](http://b)"

// Trace is a trace in the making. It goes through the real [trace.Writer].
type Trace struct {
	clock        *clocktesting.FakePassiveClock
	writer       *trace.Writer
	lines        bytes.Buffer
	step         trace.Step
	calls, saves int
}

// New begins a trace of the scenario "outage".
func New(variant string, seed uint64) *Trace {
	return begin(trace.Header{Scenario: "outage", Variant: variant, Seed: seed, Clock: reports.VirtualClock})
}

// Suite begins a trace of the test package ./a.
func Suite(seed uint64) *Trace {
	return begin(trace.Header{Scenario: "example.com/a", Seed: seed, Clock: reports.VirtualClock, Suite: &trace.Suite{Package: "./a"}})
}

func begin(header trace.Header) *Trace {
	t := &Trace{clock: clocktesting.NewFakePassiveClock(Origin)}
	t.writer = trace.NewWriter(t.clock)
	must(t.writer.Begin(&t.lines, header))
	return t
}

// Spec records an event of a spec.
func (t *Trace) Spec(number int, name string, state trace.SpecState) *Trace {
	return t.Record(trace.Event{Spec: &trace.Spec{Number: number, Name: name, State: state}})
}

// At moves the clock to so many seconds after Origin.
func (t *Trace) At(seconds float64) *Trace {
	t.clock.SetTime(Origin.Add(time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)))
	return t
}

// Record adds any event.
func (t *Trace) Record(event trace.Event) *Trace {
	t.writer.Record(event)
	return t
}

// Step passes the step under way, and starts the next.
func (t *Trace) Step(action, name, summary string) *Trace {
	t.endStep(trace.StepPassed)
	t.step = trace.Step{Number: t.step.Number + 1, Name: name, Action: action, Summary: summary, State: trace.StepStarted}
	return t.Record(trace.Event{Step: new(t.step)})
}

func (t *Trace) endStep(state trace.StepState) {
	if t.step.Number > 0 {
		t.step.State = state
		t.Record(trace.Event{Step: new(t.step)})
	}
}

// Fault marks a change of the fault "outage".
func (t *Trace) Fault(state trace.FaultState) *Trace {
	return t.Record(trace.Event{Fault: &trace.Fault{Name: "outage", State: state, Effect: "refuse"}})
}

// Write saves an object such as "Job/train", with conditions such as "Ready=False/Starting". Its owner may
// be empty.
func (t *Trace) Write(from, object, owner string, conditions ...string) *Trace {
	kind, name, _ := strings.Cut(object, "/")
	var owners, listed []map[string]string
	if ownerKind, ownerName, owned := strings.Cut(owner, "/"); owned {
		owners = append(owners, map[string]string{"kind": ownerKind, "name": ownerName, "uid": owner})
	}
	for _, condition := range conditions {
		conditionType, state, _ := strings.Cut(condition, "=")
		status, reason, _ := strings.Cut(state, "/")
		listed = append(listed, map[string]string{"type": conditionType, "status": status, "reason": reason})
	}
	content, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"name": name, "ownerReferences": owners}, "status": map[string]any{"conditions": listed},
	})
	must(err)
	t.saves++
	request := t.request(from, object, 200)
	request.ResourceVersion = strconv.Itoa(t.saves)
	return t.Record(trace.Event{Object: &trace.Object{
		Kind: kind, Namespace: "default", Name: name, UID: object, ResourceVersion: request.ResourceVersion, Content: content,
	}}).Record(trace.Event{Request: request})
}

// Store saves a version of an object, given as JSON, by a request of that verb. A delete without content removes it.
func (t *Trace) Store(from, verb, object, content string) *Trace {
	kind, name, _ := strings.Cut(object, "/")
	t.saves++
	request := t.request(from, object, 200)
	request.Verb, request.Resource, request.ResourceVersion = verb, strings.ToLower(kind)+"s", strconv.Itoa(t.saves)
	if verb == "bind" {
		// The answer to a binding names no version.
		request.Verb, request.Resource, request.ResourceVersion = "create", "pods/binding", ""
	}
	return t.Record(trace.Event{Object: &trace.Object{
		Kind: kind, Namespace: "default", Name: name, UID: object, ResourceVersion: strconv.Itoa(t.saves), Content: []byte(content), Deleted: content == "",
	}}).Record(trace.Event{Request: request})
}

// Inject starts a fault.
func (t *Trace) Inject(name, effect string) *Trace {
	return t.Record(trace.Event{Fault: &trace.Fault{Name: name, State: trace.FaultInjected, Effect: effect}})
}

// Fire adds a call that a fault took, and that ends now. Its namespace is "default".
func (t *Trace) Fire(fault string, request trace.Request) *Trace {
	t.calls++
	request.ID, request.Fault, request.Namespace = t.calls, fault, "default"
	return t.Record(trace.Event{Fault: &trace.Fault{Name: fault, State: trace.FaultFired, Call: request.ID}}).Record(trace.Event{Request: &request})
}

// Fail adds a write that the API server refused.
func (t *Trace) Fail(from, object string, code int, message string) *Trace {
	request := t.request(from, object, code)
	request.Error = message
	return t.Record(trace.Event{Request: request})
}

// FailInWebhook adds a write whose webhook call the fault "outage" took.
func (t *Trace) FailInWebhook(from, object string) *Trace {
	request := t.request(from, object, 500)
	request.Error = `failed calling webhook "vworkload.kb.io"`
	t.calls++
	return t.Fault(trace.FaultFired).Record(trace.Event{Webhook: &trace.Webhook{
		ID: t.calls, Name: "vworkload.kb.io", Operation: "UPDATE", Resource: request.Resource,
		Namespace: "default", Object: request.Name, Fault: "outage",
	}}).Record(trace.Event{Request: request})
}

func (t *Trace) request(from, object string, code int) *trace.Request {
	kind, name, _ := strings.Cut(object, "/")
	t.calls++
	return &trace.Request{
		ID: t.calls, From: from, Verb: "patch", Resource: strings.ToLower(kind) + "s/status", Namespace: "default", Name: name, Code: code,
	}
}

// End ends the last step, and the run.
func (t *Trace) End(outcome trace.Outcome) *Trace {
	if outcome.FailedAt == "" {
		t.endStep(trace.StepPassed)
	} else {
		t.endStep(trace.StepFailed)
	}
	return t.Record(trace.Event{Outcome: &outcome})
}

// Run summarizes the trace as far as it has got.
func (t *Trace) Run() reports.Run {
	events, _ := trace.Read(bytes.NewReader(t.lines.Bytes())) // it may lack an outcome
	run := reports.Summarize(events)
	run.File = "my scenarios/outage.yaml"
	return run
}

// Save writes the trace, and a log of kueue/0, into a new folder below dir.
func (t *Trace) Save(dir string, log ...string) reports.Run {
	run := t.Run()
	run.Dir = filepath.Join(dir, fmt.Sprintf("%s-%d", run.Variant, run.Seed))
	must(os.MkdirAll(filepath.Join(run.Dir, reports.LogsFolder), 0o755))
	must(os.WriteFile(filepath.Join(run.Dir, reports.TraceFile), t.lines.Bytes(), 0o644))
	must(os.WriteFile(filepath.Join(run.Dir, reports.LogsFolder, "kueue-0.log"), []byte(strings.Join(log, "\n")), 0o644))
	return run
}

// outage runs up to the heal at 20s. The Job is ready at 5s, and Kueue fails to say so at each given time.
func outage(variant string, seed uint64, failures ...float64) *Trace {
	workload := fmt.Sprintf("Workload/train-%d", seed)
	t := New(variant, seed).Step("apply", "", "job/train").Write("scenario", "Job/train", "")
	t.At(0.1).Write("kueue/0", workload, "Job/train", "Admitted=True/Admitted", "PodsReady=False/WaitForStart")
	t.Step("inject", "", "outage").Fault(trace.FaultInjected).Step("sleep", "", "20s")
	t.At(5).Write("job-controller", "Job/train", "")
	for _, at := range failures {
		t.At(at).FailInWebhook("kueue/0", workload)
	}
	return t.At(20).Step("heal", "", "outage").Fault(trace.FaultHealed).Step("await", "pods-ready", "workloads owned by job/train: PodsReady")
}

// Retried is a run in which Kueue backs off, and sets PodsReady as many seconds after the heal as its seed.
func Retried(seed uint64) *Trace {
	return outage("retries", seed, 5, 6, 8, 12).At(20+float64(seed)).
		Write("kueue/0", fmt.Sprintf("Workload/train-%d", seed), "Job/train", "Admitted=True/Admitted", "PodsReady=True/Started").
		End(trace.Outcome{Verdict: trace.Passed})
}

// GivenUp is a run in which Kueue tries once.
func GivenUp(seed uint64, verdict trace.Verdict) *Trace {
	return outage("gives-up", seed, 5).At(80).End(trace.Outcome{
		Verdict: verdict, FailedAt: "pods-ready", Line: 12, Message: "the check did not come true within 1m",
		Expected: "workloads owned by job/train: PodsReady", Found: "PodsReady=False",
	})
}

// WithHostileText is a failed run that has [Hostile] wherever a scenario or a cluster can put text.
func WithHostileText() *Trace {
	return New("hostile", 1).Step("await", Hostile, Hostile).
		Write(Hostile, "Job/"+Hostile, "", Hostile).Write(Hostile, "Job/"+Hostile, "", "Ready=True/"+Hostile).
		Fail(Hostile, "Job/"+Hostile, 500, Hostile).At(2).
		End(trace.Outcome{Verdict: trace.Failed, FailedAt: Hostile, Message: Hostile, Expected: Hostile, Found: Hostile, Warnings: []string{Hostile}})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
