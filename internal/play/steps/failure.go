package steps

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/kube"
)

// failure is the cluster not doing what the scenario says. Any other error is the scenario's fault if it is
// a [badinput.Err], and otherwise the harness's.
type failure struct {
	message, expected, found string
	// blamesInput makes it a mistake in the scenario, unless the scenario expects to fail here.
	blamesInput bool
	// cause is what a process or a kubelet answered, or nil.
	cause error
}

func (f *failure) Error() string { return f.message }

// asFailure makes a failure of an error that has no meaning of its own.
func asFailure(err error) error {
	_, isLocated := errors.AsType[*located](err)
	if err == nil || isLocated || badinput.Is(err) {
		return err
	}
	return &failure{message: err.Error(), cause: err}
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

// stopOf words an error. If the run was ended from outside, that is the cause of whatever went wrong.
func stopOf(ctx context.Context, err error) *judge.Stop {
	if cause := context.Cause(ctx); cause != nil {
		return judge.StopOf(cause)
	}
	if err == nil {
		return nil
	}
	stop := judge.StopOf(err)
	if at, ok := errors.AsType[*located](err); ok {
		stop.At, stop.Line = at.name, at.line
	}
	if f, ok := errors.AsType[*failure](err); ok {
		stop.Cause, stop.Expected, stop.Found = judge.Check, f.expected, f.found
		if f.blamesInput {
			stop.Cause = judge.Rejection
		}
		if process, ok := errors.AsType[*kube.ProcessError](f.cause); ok {
			stop.Unready = process.Process
		}
	}
	return stop
}
