package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/reports/trace"
)

// failure is the cluster not doing what the scenario says. Any other error is the scenario's fault if it is
// a [badinput.Err], and otherwise the harness's.
type failure struct {
	message, expected, found string
	// blamesInput makes it a mistake in the scenario, unless the scenario expects to fail here.
	blamesInput bool
}

func (f *failure) Error() string { return f.message }

// asFailure makes a failure of an error that has no meaning of its own.
func asFailure(err error) error {
	_, isLocated := errors.AsType[*located](err)
	_, isAborted := errors.AsType[*aborted](err)
	if err == nil || isLocated || isAborted || badinput.Is(err) {
		return err
	}
	return &failure{message: err.Error()}
}

// located is an error, and the place that it belongs to.
type located struct {
	place
	error
}

func (l *located) Unwrap() error { return l.error }

// locate keeps a place that err has already, as that of a never which fails during a step.
func locate(at place, err error) error {
	if inner, ok := errors.AsType[*located](err); ok {
		return inner
	}
	return &located{at, err}
}

// verdict judges a run that ended with err.
func (p *player) verdict(ctx context.Context, err error) trace.Outcome {
	idle := p.idleFaults()
	if at, ok := errors.AsType[*located](err); ok && at.name == p.run.Reproduces && ctx.Err() == nil {
		if f, ok := errors.AsType[*failure](err); ok {
			return p.withWarnings(p.judgeExpectedFailure(ctx, at.place, f, idle), idle)
		}
	}
	if err == nil && len(idle) > 0 {
		err = idle[0].failure()
	}
	outcome := trace.Outcome{Verdict: trace.Passed}
	switch {
	case err != nil:
		outcome = outcomeOf(ctx, err)
	case p.run.Reproduces != "":
		outcome = trace.Outcome{
			Verdict: trace.Fixed,
			Message: fmt.Sprintf("%s was expected to fail and did not; if the bug is fixed, take out \"reproduces\"", p.run.Reproduces),
		}
	}
	return p.withWarnings(outcome, idle)
}

// judgeExpectedFailure calls a failure reproduced only if it came about as the scenario says.
func (p *player) judgeExpectedFailure(ctx context.Context, at place, f *failure, idle []idleFault) trace.Outcome {
	if i := slices.IndexFunc(idle, func(fault idleFault) bool { return fault.isOver(p.Clock.Now()) }); i >= 0 {
		return outcomeOf(ctx, idle[i].failure())
	}
	if instead := p.run.Instead; instead != nil {
		watch, err := p.watch(ctx, place{name: "instead"}, instead)
		if err != nil {
			return outcomeOf(ctx, err)
		}
		if !watch.Holds() {
			return outcomeOf(ctx, locate(at, &failure{
				message:  f.message + ", as expected, but the state is not the one that \"instead\" describes",
				expected: checks.Describe(*instead), found: watch.Found(),
			}))
		}
	}
	return trace.Outcome{
		Verdict: trace.Reproduced, FailedAt: at.name, Line: at.line, Message: f.message, Expected: f.expected, Found: f.found,
	}
}

// outcomeOf words an error. If the run was ended from outside, that is the cause of whatever went wrong.
func outcomeOf(ctx context.Context, err error) trace.Outcome {
	outcome := trace.Outcome{Verdict: trace.Error}
	if at, ok := errors.AsType[*located](err); ok {
		outcome.FailedAt, outcome.Line = at.name, at.line
	}
	if cause := context.Cause(ctx); cause != nil {
		err = fmt.Errorf("the run was stopped: %w", cause)
	}
	if abort, ok := errors.AsType[*aborted](err); ok {
		return abort.outcome
	}
	outcome.Message = err.Error()
	outcome.BadInput = badinput.Is(err)
	switch f, ok := errors.AsType[*failure](err); {
	case ok && f.blamesInput:
		outcome.BadInput, outcome.Message = true, "the API server rejects "+f.found
	case ok:
		outcome.Verdict, outcome.Expected, outcome.Found = trace.Failed, f.expected, f.found
	}
	return outcome
}

func (p *player) withWarnings(outcome trace.Outcome, idle []idleFault) trace.Outcome {
	outcome.Warnings, outcome.Kinds = slices.Concat(outcome.Warnings, p.world.Warnings()), p.world.Kinds()
	for _, fault := range idle {
		if fault.Name != outcome.FailedAt {
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("fault %s had not fired when the run ended", fault.Name))
		}
	}
	return outcome
}
