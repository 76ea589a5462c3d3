package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

func TestChaos(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chaos")
}

const training = `apiVersion: lockstep/v1
kind: Scenario
name: training
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {debug: "no", port: "80", wait: 5s, empty: ""}}
  - {name: two-pods, await: {object: pods, count: 2, within: 10s, notBefore: 1s}}
  - {name: done, expect: {object: job/train, condition: Complete}}
never:
  - {name: third-pod, object: pods, count: 3}
`

func load(text string) []scenarios.Scenario {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "scenario.yaml")
	Expect(os.WriteFile(file, []byte(text), 0o600)).To(Succeed())
	loaded, err := scenarios.Load(file)
	Expect(err).NotTo(HaveOccurred())
	return loaded
}

// fakeCluster plays each step in two seconds. During the first, a controller creates two pods and writes
// a Job's status three times.
type fakeCluster struct {
	// failsAt returns the step, never or checker at which the scenario fails, or "".
	failsAt func(scenarios.Scenario) string
	// amend, unless nil, has the last word on an outcome.
	amend func(scenarios.Scenario, *trace.Outcome)
	// drifts makes every trace differ.
	drifts bool

	mu   sync.Mutex
	runs int
}

func (c *fakeCluster) run(ctx context.Context, request Request) (reports.Run, error) {
	if _, err := request.Scenario.Runs(); err != nil {
		return reports.Run{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs++
	events := c.play(request)
	run := reports.Summarize(events)
	// Some plans lead to conditions that others do not.
	run.Conditions = []reports.Condition{{Group: "job/train", Type: run.TraceHash[:1]}}
	if request.OnTrace != nil {
		request.OnTrace(events, false)
	}
	if request.Out == "" {
		return run, ctx.Err()
	}
	run.Dir = filepath.Join(request.Out, run.Scenario)
	var lines []byte
	for _, event := range events {
		line, err := json.Marshal(event)
		if err != nil {
			return run, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return run, atomicfile.Write(filepath.Join(run.Dir, reports.TraceFile), lines)
}

func (c *fakeCluster) play(request Request) []trace.Event {
	header := &trace.Header{Version: trace.Version, Scenario: request.Scenario.Name, BootHash: fmt.Sprint(request.Seed)}
	if c.drifts {
		header.BootHash = fmt.Sprint(c.runs)
	}
	events := []trace.Event{{Header: header}}
	outcome := &trace.Outcome{Verdict: trace.Passed}
	if c.failsAt != nil && c.failsAt(request.Scenario) != "" {
		outcome = &trace.Outcome{Verdict: trace.Failed, FailedAt: c.failsAt(request.Scenario), Message: "it is not so"}
	}
	for i, step := range request.Scenario.Steps {
		at := time.Duration(i) * 2 * time.Second
		mark := func(state trace.StepState, at time.Duration) {
			summary, _ := json.Marshal(step) // it has been validated
			events = append(events, trace.Event{At: at, Step: &trace.Step{Number: i + 1, Name: step.Name, Action: step.Action(), State: state, Summary: string(summary)}})
		}
		mark(trace.StepStarted, at)
		if i == 0 {
			events = append(events, controllerWrites()...)
		}
		if step.Name != "" && step.Name == outcome.FailedAt {
			mark(trace.StepFailed, at)
			break
		}
		mark(trace.StepPassed, at+2*time.Second)
	}
	outcome.Kinds = []trace.Kind{{Kind: "Pod", Resource: "pods"}, {Group: "batch", Kind: "Job", Resource: "jobs"}}
	if c.amend != nil {
		c.amend(request.Scenario, outcome)
	}
	return append(events, trace.Event{Outcome: outcome})
}

func controllerWrites() []trace.Event {
	var events []trace.Event
	for id, resource := range []string{"pods", "pods", "jobs/status", "jobs/status", "jobs/status", "events", "leases"} {
		request := &trace.Request{ID: id, From: "kube-controller-manager/0", Controller: "job-controller", By: trace.ByController, Verb: "update", Resource: resource}
		request.Code, request.ResourceVersion, request.Site = 200, fmt.Sprint(id), fmt.Sprintf("job/%s.go:7", parentOf(resource))
		watch := &trace.Watch{To: request.From, Resource: parentOf(resource)}
		if resource == "pods" {
			request.Verb = "create"
		}
		events = append(events, trace.Event{Request: request}, trace.Event{Watch: watch}, trace.Event{Object: &trace.Object{ResourceVersion: request.ResourceVersion}})
	}
	return events
}

// failsWith fails at the place if any step fits.
func failsWith(place string, fits func(scenarios.Step) bool) *fakeCluster {
	return &fakeCluster{failsAt: func(s scenarios.Scenario) string {
		if slices.ContainsFunc(s.Steps, fits) {
			return place
		}
		return ""
	}}
}

func clause(text string) func(scenarios.Step) bool {
	return func(step scenarios.Step) bool {
		return targetOf(step) != "" && strings.Contains(describe(step, ""), text)
	}
}

// leaveUnjudged gives an outcome the verdict that the real judge gives when one part has no answer.
func leaveUnjudged(outcome *trace.Outcome, of trace.Subject, name string) {
	evidence := judge.Evidence{Claims: []judge.Claim{{Of: of, Name: name, Doubt: "it had no answer"}}}
	judged, _ := judge.Judge([]trace.Event{{Header: &trace.Header{}}, {Outcome: evidence.Pending()}}, checkers.Outside{})
	judged.Kinds = outcome.Kinds
	*outcome = judged
}
