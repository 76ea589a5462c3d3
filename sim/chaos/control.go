package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// retryTime is how long a failed call is taken to hold its caller up.
const retryTime = time.Second

// plainDelay returns a fault that only makes a process as late as another fault does.
func plainDelay(fault faults.Fault, process string) faults.Fault {
	length := max(lingers(scenarios.Step{Inject: &fault}), retryTime)
	switch {
	case fault.Request != nil && fault.Do == faults.Delay:
		// The same delay would prove nothing, so the process learns late of what it has to do.
		return faults.Fault{Name: fault.Name, Watch: &faults.WatchMatcher{From: process}, Do: faults.Freeze, For: duration(length)}
	case fault.Request != nil:
		return faults.Fault{Name: fault.Name, Request: fault.Request, Skip: fault.Skip, Times: fault.Times, Do: faults.Delay, By: duration(length)}
	case fault.Webhook != "" && fault.For == nil:
		return faults.Fault{Name: fault.Name, Webhook: fault.Webhook, Skip: fault.Skip, Times: fault.Times, Do: faults.Delay, By: duration(retryTime)}
	case fault.Webhook != "":
		process = ""
	}
	return heldWrites(fault.Name, process, length)
}

// heldWrites stands for a pause, which would cost the process its Lease and so be a restart.
func heldWrites(name, process string, length time.Duration) faults.Fault {
	process = parentOf(process)
	return faults.Fault{Name: name, Request: &faults.RequestMatcher{From: process, Where: isWrite}, Do: faults.HoldRequest, For: duration(length)}
}

// controlSteps returns what takes the place of one of the plan's steps, which has taken so long.
func (t *trial) controlSteps(step scenarios.Step, took time.Duration) []scenarios.Step {
	process := t.processes[step.Name]
	switch {
	case step.Inject != nil:
		return []scenarios.Step{{Name: step.Name, Inject: new(plainDelay(*step.Inject, process))}}
	case step.Restart != nil:
		// A controller may be ready long before it has its Lease again.
		return []scenarios.Step{{Name: step.Name, Inject: new(heldWrites(step.Name, process, max(took, recovery)))}, {Sleep: duration(took)}}
	case step.Pause != nil:
		return []scenarios.Step{{Name: step.Name, Inject: new(heldWrites(step.Name, process, step.Pause.For.Duration+recovery))}}
	case step.Stall != nil:
		return []scenarios.Step{{Name: step.Name, Inject: new(heldWrites(step.Name, process, retryTime))}}
	}
	return nil
}

// playControl plays the same steps with plain delays in place of the faults, and then a wait. A fault is to blame only
// if being that late does no harm. And a state that passes by itself may be missed, so only one that lasts is owed.
func (t *trial) playControl(ctx context.Context, failed reports.Run) (reports.Run, error) {
	control := t.Scenario
	control.Steps, control.Checkers = nil, nil
	for i, played := range failed.Steps {
		step := t.Steps[i]
		if slices.Contains(t.faults, step.Name) {
			took := time.Duration(played.Seconds * float64(time.Second))
			control.Steps = append(control.Steps, t.controlSteps(step, took.Round(time.Second))...)
		} else {
			control.Steps = append(control.Steps, step)
		}
	}
	wait := scenarios.Step{Sleep: duration(t.Patience)}
	if neverNamed(control, failed.FailedAt) == nil {
		wait = scenarios.Step{Keep: &scenarios.Keep{Check: *t.claimAt(failed.FailedAt), For: *duration(t.Patience)}}
		wait.Keep.As, control.Never = "", nil
	}
	control.Steps = append(control.Steps, wait)
	described, err := json.Marshal(control)
	if err != nil {
		return reports.Run{}, err
	}
	key := digest(string(described), fmt.Sprint(t.record.Seed))
	if run, known := t.subject.controls.Load(key); known {
		return run.(reports.Run), nil
	}
	run, err := t.play(ctx, control)
	if err == nil && run.Verdict != trace.Error {
		t.subject.controls.Store(key, reports.Run{Verdict: run.Verdict, FailedAt: run.FailedAt, Message: run.Message, Steps: run.Steps, Faults: run.Faults})
	}
	return run, err
}

var celDuration = regexp.MustCompile(`\bduration\(["'][^"']*["']\)`)

// isOnlyLate plays a failed check on times again, with longer durations. No delay of a request can stand in for the
// fault there, since a controller may have taken the time before it made the request.
func (t *trial) isOnlyLate(ctx context.Context, failedAt string) (bool, error) {
	if !celDuration.MatchString(t.claimAt(failedAt).CEL) {
		return false, nil
	}
	stretched := t.Scenario
	stretched.Steps, stretched.Never = slices.Clone(t.Steps), slices.Clone(t.Never)
	if i := stepIndex(stretched, failedAt); i >= 0 && stretched.Steps[i].Await != nil {
		stretched.Steps[i].Await = new(*stretched.Steps[i].Await)
	} else if i >= 0 {
		stretched.Steps[i].Keep = new(*stretched.Steps[i].Keep)
	}
	check := claimOf(stretched, failedAt)
	check.CEL = celDuration.ReplaceAllString(check.CEL, fmt.Sprintf("($0 + duration(%q))", t.allowance))
	run, err := t.play(ctx, stretched)
	return run.FailedAt != failedAt, err
}
