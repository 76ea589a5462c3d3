package director

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/steps"
	"github.com/lockstep/lockstep/reports/trace"
)

// abortion is a failure that came from outside the steps. It carries their form of it beside the cause.
type abortion struct{ cause, forSteps error }

func (a abortion) Error() string   { return a.cause.Error() }
func (a abortion) Unwrap() []error { return []error{a.cause, a.forSteps} }

// abort ends the boot or the run, whichever is under way.
func (d *director) abort(cause error) {
	d.fail(abortion{cause, steps.Abort(outcomeOf(cause))})
}

// firstCause prefers what aborted the work to the error with which the work then broke off.
func firstCause(working context.Context, err error) error {
	if cause := context.Cause(working); cause != nil {
		return cause
	}
	return err
}

// outcomeOf judges a failure that is not a step's. Only a crash is the fault of the software under test.
func outcomeOf(err error) trace.Outcome {
	outcome := trace.Outcome{Verdict: trace.Error, Message: err.Error()}
	outcome.BadInput = badinput.Is(err)
	if failed, ok := errors.AsType[*kube.ProcessError](err); ok {
		outcome.FailedAt = failed.Process
		if failed.Crashed {
			outcome.Verdict = trace.Failed
		}
	}
	return outcome
}

func booted(err error) *link.Booted {
	if err == nil {
		return &link.Booted{}
	}
	outcome := outcomeOf(err)
	return &link.Booted{Error: outcome.Message, Process: outcome.FailedAt}
}
