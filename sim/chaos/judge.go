package chaos

import (
	"cmp"
	"context"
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
	record *Record
	// doubt says why the end state could not be judged, and history in what record of its way alone it differs.
	doubt, history string
}

func (t *trial) request(scenario scenarios.Scenario) Request {
	t.record.Simulations++
	return Request{Scenario: scenario, Seed: t.record.Seed, SharedSteps: t.sharedSteps(scenario), Worker: t.worker}
}

func (t *trial) play(ctx context.Context, scenario scenarios.Scenario) (reports.Run, error) {
	return t.subject.run(ctx, t.request(scenario))
}

// playWhole shares no step with another run.
func (t *trial) playWhole(ctx context.Context, scenario scenarios.Scenario, out string) (reports.Run, error) {
	request := t.request(scenario)
	request.SharedSteps, request.Out = 0, out
	return t.subject.run(ctx, request)
}

// observe records what the first run of the plan shows.
func (t *trial) observe(ctx context.Context, scenario scenarios.Scenario) (observed, error) {
	run, err := t.subject.observe(ctx, t.request(scenario))
	if err != nil || t.record.Hash != "" {
		return run, err
	}
	t.record.Hash, t.record.Signature = run.TraceHash, signatureOf(run.Run)
	for _, site := range slices.Sorted(maps.Values(sitesOfFaultsIn(run.events))) {
		t.record.addSite(site)
	}
	return run, t.mayRepeat(ctx, scenario)
}

// stillness is how long nothing must have happened in a cluster that is in the clean run's end state, for it to be left
// there. The checkers of the end state have held in that state already.
const stillness = 5 * time.Second

// playBriefly spares most plans the wait for the cluster to settle. It reports whether its run is the last word.
func (t *trial) playBriefly(ctx context.Context) (run observed, decides bool, err error) {
	const retries = 2 * time.Second
	wait := t.subject.tail.Round(time.Second) + retries + stillness
	if t.subject.end == nil || t.plan.endsAProcess() || t.plan.losesNode() || t.hasSurplus() || wait > checkers.Calm ||
		slices.Contains(t.Checkers, checkers.NoChangeOnRestart) {
		return run, false, nil
	}
	brief := t.settlingFor(t.subject.overhangOf(t.plan) + wait)
	brief.Checkers = slices.DeleteFunc(slices.Clone(brief.Checkers), checkers.JudgesEndState)
	if run, err = t.observe(ctx, brief); err != nil {
		return run, true, err
	}
	if !brokeNothing(run.Run) {
		t.Scenario = brief
		return run, true, nil
	}
	isStill := run.SimulatedSeconds-lastActivity(run.events).Seconds() >= stillness.Seconds() && !run.restless
	return run, isStill && len(t.differences(run.events)) == 0, nil
}

// playOut plays the plan until it is clear how it ends. An end that looks wrong gets the whole patience to mend.
func (t *trial) playOut(ctx context.Context) (observed, error) {
	const mostFields = 3
	run, decides, err := t.playBriefly(ctx)
	if decides {
		return run, err
	}
	// The field's step passes at once if the difference is one that settling mends.
	if run.events != nil {
		if found := t.newDifference(run); found != nil {
			t.awaitField(*found)
		}
	}
	for patient := false; ; {
		run, err := t.observe(ctx, t.Scenario)
		if err != nil {
			return run, err
		}
		if checkers.JudgesEndState(run.FailedAt) && !patient {
			t.Scenario, patient = t.settlingFor(t.allowance+checkers.Calm), true
			continue
		}
		if t.subject.end == nil && !t.plan.losesNode() {
			t.doubt = "the end state was not judged: " + noEndState
		}
		found := t.newDifference(run)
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

// differences are those from the clean run, in the objects and in what the controllers did outside them.
func (t *trial) differences(events []trace.Event) []difference {
	events = checkers.BeforeRestart(events)
	found := t.subject.end.differences(stateAt(events, forEver))
	for _, d := range t.subject.deeds {
		if missing := d.missingIn(events); missing != nil {
			found = append(found, *missing)
		}
	}
	return found
}

// newDifference returns one in the end state of a run that has passed and has no step for it, or nil.
func (t *trial) newDifference(run observed) *difference {
	t.history = ""
	if t.subject.end == nil || t.plan.losesNode() || t.hasSurplus() || !brokeNothing(run.Run) {
		return nil
	}
	for _, found := range t.differences(run.events) {
		if found.isHistory {
			t.history = cmp.Or(t.history, found.place)
		} else if !slices.ContainsFunc(slices.Collect(maps.Values(t.fields)), func(d difference) bool { return reflect.DeepEqual(d.check, found.check) }) {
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
	verdict, note, err := t.judge(ctx, run.Run)
	if t.record.Verdict = verdict; note != "" {
		t.record.Notes = append(t.record.Notes, note)
	}
	switch {
	case err == nil && verdict == Failed:
		return t.report(ctx, run)
	case err == nil && verdict == Broken:
		return t.keep(t.Scenario, string(Broken))
	}
	return err
}

// mayRepeat also shows that a run which was forked on its way is the same as one that was not.
func (t *trial) mayRepeat(ctx context.Context, scenario scenarios.Scenario) error {
	if !t.repeats(t.record) {
		return nil
	}
	again, err := t.playWhole(ctx, scenario, "")
	if t.record.RepeatHash = again.TraceHash; err != nil || again.TraceHash == t.record.Hash {
		return err
	}
	return t.keep(scenario, unrepeatableFolder)
}

// judge tells a failure that is a controller's from one that follows rightly from the faults.
func (t *trial) judge(ctx context.Context, run reports.Run) (verdict Verdict, note string, err error) {
	at := run.FailedAt
	index := stepIndex(t.Scenario, at)
	check := t.claimAt(at)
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
		if t.history != "" {
			return Inconclusive, "it differs from the clean run only in its history, so neither need be wrong: " + t.history, nil
		}
		return Survived, "", nil
	case index >= 0 && check == nil, run.BadInput:
		return Inconclusive, fmt.Sprintf("the scenario could not go on at %s: %s", at, run.Message), nil
	case check == nil: // a checker, or a process that crashed
		return Failed, "", nil
	case t.hasSurplus(), t.plan.mayDuplicate() && isCounted(*check) && t.subject.kindOf(*check) == "pod" && !strings.Contains(check.Object, "/"):
		return Inconclusive, at + " counts objects, and a controller that never heard back from a create may rightly make a second one", nil
	}
	if late, err := t.isOnlyLate(ctx, at); late || err != nil {
		return Inconclusive, at + " is only late: it holds once its durations are extended by the time allowed for the faults", err
	}
	switch control, err := t.playControl(ctx, run); {
	case err != nil || control.Verdict == trace.Error && !control.BadInput:
		return Broken, "the control run, with plain delays in place of the faults, broke: " + control.Message, err
	case control.Verdict == trace.Error:
		return Inconclusive, "the control run, with plain delays in place of the faults, could not go on: " + control.Message, nil
	case !brokeNothing(control):
		return Inconclusive, at + " depends on timing: it does not last after a plain delay either", nil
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

// claimAt is claimOf, and also knows the steps that were added for a difference.
func (t *trial) claimAt(name string) *scenarios.Check {
	if found, added := t.fields[name]; added {
		return &found.check
	}
	return claimOf(t.Scenario, name)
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
