package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// trial is one plan on one subject, and the runs that it takes to judge it.
type trial struct {
	*search
	subject *subject
	disturbed
	worker int
	record Record
	// doubt says why the end state could not be judged.
	doubt string
}

func (t *trial) request(scenario scenarios.Scenario) Request {
	t.record.Simulations++
	return Request{Scenario: scenario, Seed: t.record.Seed, SharedSteps: t.sharedSteps(scenario), Worker: t.worker}
}

func (t *trial) play(ctx context.Context, scenario scenarios.Scenario) (reports.Run, error) {
	return t.run(ctx, t.request(scenario))
}

// playWhole shares no step with another run.
func (t *trial) playWhole(ctx context.Context, scenario scenarios.Scenario, out string) (reports.Run, error) {
	request := t.request(scenario)
	request.SharedSteps, request.Out = 0, out
	return t.run(ctx, request)
}

// playOut plays the plan until it is clear how it ends. An end that looks wrong gets the whole patience to mend.
func (t *trial) playOut(ctx context.Context) (reports.Run, error) {
	const mostFields = 3
	for patient := false; ; {
		run, events, err := t.observe(ctx, t.request(t.Scenario))
		if err == nil && t.record.Hash == "" {
			t.record.Hash, t.record.Signature = run.TraceHash, signatureOf(run)
			err = t.mayRepeat(ctx)
		}
		if err != nil {
			return run, err
		}
		if checkers.JudgesEndState(run.FailedAt) && !patient {
			t.Scenario, patient = t.patient(), true
			continue
		}
		if t.subject.end == nil && !t.plan.losesNode() {
			t.doubt = "the end state was not judged: " + noEndState
		}
		found := t.newDifference(run, events)
		if found == nil {
			return run, nil
		}
		if len(t.fields) == mostFields {
			t.doubt = "the end state was not judged: each run differs in another field, the last in " + found.place
			return run, nil
		}
		t.awaitField(*found)
	}
}

// newDifference returns one in the end state of a run that has passed and has no step for it, or nil.
func (t *trial) newDifference(run reports.Run, events []trace.Event) *difference {
	if t.subject.end == nil || t.plan.losesNode() || t.hasSurplus() || !brokeNothing(run) {
		return nil
	}
	for _, found := range t.subject.end.differences(stateAt(events, forEver)) {
		if !slices.ContainsFunc(slices.Collect(maps.Values(t.fields)), func(d difference) bool { return reflect.DeepEqual(d, found) }) {
			return &found
		}
	}
	return nil
}

// hasSurplus says that a claim may have been created twice, or a pod that has then taken the part which a rule has for another.
func (t *trial) hasSurplus() bool {
	return t.plan.mayDuplicateClaim() || t.plan.mayDuplicate() && t.subject.hasRationedPods()
}

func (t *trial) try(ctx context.Context) error {
	run, err := t.playOut(ctx)
	if err != nil {
		return err
	}
	verdict, note, err := t.judge(ctx, run)
	if t.record.Verdict = verdict; note != "" {
		t.record.Notes = append(t.record.Notes, note)
	}
	switch {
	case err == nil && verdict == Failed:
		return t.report(ctx, run)
	case err == nil && verdict == Broken:
		return t.keep(string(Broken))
	}
	return err
}

// mayRepeat also shows that a run which was forked on its way is the same as one that was not.
func (t *trial) mayRepeat(ctx context.Context) error {
	if rngFor(t.search.Seed, t.record.Subject, t.record.Trial).Float64() >= t.Repeat {
		return nil
	}
	again, err := t.playWhole(ctx, t.Scenario, "")
	if t.record.RepeatHash = again.TraceHash; err != nil || again.TraceHash == t.record.Hash {
		return err
	}
	return t.keep(unrepeatableFolder)
}

// judge tells a failure that is a controller's from one that follows rightly from the faults.
func (t *trial) judge(ctx context.Context, run reports.Run) (verdict Verdict, note string, err error) {
	at := run.FailedAt
	index := stepIndex(t.Scenario, at)
	check := claimOf(t.Scenario, at)
	switch {
	case run.Verdict == trace.Error && !run.BadInput:
		return Broken, run.Message, nil
	case brokenProcess(run) != "":
		return Failed, "", nil
	case isUnfired(run) && !slices.ContainsFunc(run.Faults, func(f reports.Fault) bool { return f.Fired > 0 && slices.Contains(t.faults, f.Name) }):
		return Inconclusive, at + " never fired", nil
	case brokeNothing(run):
		if doubt := cmp.Or(t.doubt, t.subject.newDoubt(run)); doubt != "" {
			return Unjudged, doubt, nil
		}
		return Survived, "", nil
	case index >= 0 && check == nil, run.BadInput:
		return Inconclusive, fmt.Sprintf("the scenario could not go on at %s: %s", at, run.Message), nil
	case check == nil: // a checker, or a process that crashed
		return Failed, "", nil
	case t.hasSurplus(), t.plan.mayDuplicate() && isCounted(*check) && t.subject.kindOf(*check) == "pod" && !strings.Contains(check.Object, "/"):
		return Inconclusive, at + " counts on no create being repeated", nil
	}
	switch control, err := t.playControl(ctx, run); {
	case err != nil || control.Verdict == trace.Error && !control.BadInput:
		return Broken, "its control run broke: " + control.Message, err
	case control.Verdict == trace.Error:
		return Inconclusive, "its control run could not go on: " + control.Message, nil
	case !brokeNothing(control):
		return Inconclusive, at + " depends on timing: it does not last without faults either", nil
	}
	return Failed, "", nil
}

// brokenProcess returns a replica that panicked, keeps exiting or never came back, or "".
func brokenProcess(run reports.Run) string {
	for _, ruling := range run.Rulings {
		if ruling.Of == trace.OfProcess && ruling.Standing == trace.Broken {
			return ruling.Name
		}
	}
	return ""
}

// brokeNothing says that a run passed, or failed for a reason that is no controller's doing.
func brokeNothing(run reports.Run) bool {
	return run.Verdict == trace.Passed || isUnfired(run) || onlyUnjudged(run)
}

// onlyUnjudged says that a run failed because something in it had no answer, as when a fault kept a pod from being made.
func onlyUnjudged(run reports.Run) bool {
	return run.Verdict == trace.Failed && judge.OnlyUnjudged(run.Message)
}

// isUnfired says whether all else held, and a fault is blamed.
func isUnfired(run reports.Run) bool {
	return slices.ContainsFunc(run.Faults, func(f reports.Fault) bool { return f.Name == run.FailedAt && f.Fired == 0 }) &&
		!slices.ContainsFunc(run.Steps, func(s reports.Step) bool { return s.State != trace.StepPassed })
}

// claimOf returns the check on objects that a cluster owes at that step or never, or nil.
func claimOf(s scenarios.Scenario, name string) *scenarios.Check {
	if never := neverNamed(s, name); never != nil {
		return &never.Check
	}
	index := stepIndex(s, name)
	if index < 0 {
		return nil
	}
	switch step := s.Steps[index]; {
	case step.Keep != nil:
		return &step.Keep.Check
	case step.Await != nil && step.Await.Fault == "" && step.Await.Request == nil:
		return &step.Await.Check
	}
	return nil
}

// playControl plays the same steps at the same pace without the faults, and then a wait.
// A state that passes by itself may be missed after a fault, so only one that lasts is owed.
func (t *trial) playControl(ctx context.Context, failed reports.Run) (reports.Run, error) {
	control := t.Scenario
	control.Steps, control.Checkers = nil, nil
	for i, played := range failed.Steps {
		switch step := t.Steps[i]; {
		case step.Restart != nil && slices.Contains(t.inserted, step.Name):
			took := time.Duration(played.Seconds * float64(time.Second))
			control.Steps = append(control.Steps, scenarios.Step{Sleep: duration(took.Round(time.Second))})
		case step.Sleep != nil || !slices.Contains(t.inserted, step.Name):
			control.Steps = append(control.Steps, step)
		}
	}
	wait := scenarios.Step{Sleep: duration(t.Patience)}
	if neverNamed(control, failed.FailedAt) == nil {
		wait = scenarios.Step{Keep: &scenarios.Keep{Check: *claimOf(t.Scenario, failed.FailedAt), For: *duration(t.Patience)}}
		wait.Keep.As, control.Never = "", nil
	}
	control.Steps = append(control.Steps, wait)
	key, err := controlKey(control, t.record.Seed)
	if err != nil {
		return reports.Run{}, err
	}
	if run, known := t.controls.Load(key); known {
		return run.(reports.Run), nil
	}
	run, err := t.play(ctx, control)
	if err == nil && run.Verdict != trace.Error {
		t.controls.Store(key, reports.Run{Verdict: run.Verdict, FailedAt: run.FailedAt, Message: run.Message, Steps: run.Steps, Faults: run.Faults})
	}
	return run, err
}

func controlKey(control scenarios.Scenario, seed uint64) (string, error) {
	described, err := json.Marshal(control)
	return digest(string(described), fmt.Sprint(seed)), err
}
