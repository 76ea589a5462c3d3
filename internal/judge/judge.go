// Package judge gives every verdict, from a trace alone: for a command, a test, a search and a saved run.
//
// Checks must be evaluated while the run goes on, since steps wait for them (package checks). What they saw is
// stored in the trace as [Evidence]. All that follows from it is decided here.
package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports/trace"
)

// Judge returns the outcome of a whole trace. The evidence then keeps what was seen from outside.
func Judge(events []trace.Event, seen checkers.Outside) (trace.Outcome, error) {
	last := events[len(events)-1]
	c := court{events: events}
	if last.Outcome.Evidence == nil {
		return c.review(*last.Outcome, seen.Panics), nil
	}
	if err := json.Unmarshal(last.Outcome.Evidence, &c.Evidence); err != nil {
		return trace.Outcome{}, fmt.Errorf("the evidence in the trace cannot be read: %w", err)
	}
	if c.Panics == nil {
		c.Panics = seen.Panics
	}
	if c.Busy == nil && slices.Contains(c.Checkers, "no-busy-process") {
		c.Busy = seen.Busy
	}
	c.outcome = *c.Pending()
	if c.Stop != nil || slices.Contains(c.Checkers, checkers.NoRepeatedError) {
		c.Errors = slices.Concat(last.Outcome.Errors, seen.Errors)
		c.outcome.Errors = c.Errors
	}
	c.outcome.Kinds, c.outcome.Warnings = last.Outcome.Kinds, slices.Concat(c.Notes, c.Unmodelled)
	if c.Tests != nil {
		c.decideOnTests()
		return c.outcome, nil
	}
	c.ruleOnClaims()
	c.decide(c.ruleOnProcesses(), c.ruleOnCheckers())
	return c.outcome, nil
}

type court struct {
	Evidence
	events  []trace.Event
	outcome trace.Outcome
	// unjudged is the first part of the scenario that had its chance and proved nothing, or nil.
	unjudged *Stop
}

const unjudgedMessage = "it was not judged, so the run cannot pass"

// OnlyUnjudged tells from the message of a failed run that nothing in it is broken, and that it failed for want of
// an answer. That is a flaw of the scenario, or the doing of a fault, and no bug of a controller.
func OnlyUnjudged(message string) bool { return strings.HasPrefix(message, unjudgedMessage) }

// isExpected says that the run stopped where its scenario says.
func (c *court) isExpected() bool {
	return c.Stop != nil && c.Stop.At == c.Reproduces && (c.Stop.Cause == Check || c.Stop.Cause == Rejection)
}

// decide takes the first process and the first checker that are broken, each of which may be nil.
func (c *court) decide(process, checker *Stop) {
	unfired := c.unfiredFault()
	switch {
	case c.Stop != nil && !c.isExpected():
		c.conclude(verdictOn(c.Stop.Cause), c.Stop)
	case process != nil:
		c.conclude(trace.Failed, process)
	case checker != nil && c.Stop == nil && checker.At != c.Reproduces:
		c.conclude(trace.Failed, checker)
	case unfired != nil:
		c.conclude(trace.Failed, unfired)
	case c.OtherState != nil:
		c.conclude(trace.Failed, c.OtherState)
	case c.Stop == nil && checker == nil && c.isUnjudged(c.Reproduces):
		c.conclude(trace.Failed, &Stop{At: c.Reproduces, Message: "it was expected to fail, and was not judged"})
	case c.Stop == nil && checker == nil && c.Reproduces != "":
		message := c.Reproduces + ` was expected to fail and did not; if the bug is fixed, take out "reproduces"`
		c.conclude(trace.Fixed, &Stop{Message: message})
	case c.unjudged != nil:
		c.conclude(trace.Failed, c.unjudged)
	case c.events[0].Header.Strict && len(c.Unmodelled) > 0:
		c.conclude(trace.Failed, &Stop{Message: "the run relied on something that is not modelled, which fails a strict run", Found: c.Unmodelled[0]})
	case c.Stop != nil || checker != nil:
		c.conclude(trace.Reproduced, cmp.Or(c.Stop, checker))
	default:
		c.conclude(trace.Passed, &Stop{})
	}
}

// isUnjudged says that a checker had no answer.
func (c *court) isUnjudged(checker string) bool {
	return slices.ContainsFunc(c.outcome.Rulings, func(r trace.Ruling) bool {
		return r.Of == trace.OfChecker && r.Name == checker && r.Standing == trace.NotJudged
	})
}

func verdictOn(cause Cause) trace.Verdict {
	if cause == Check || cause == Crash {
		return trace.Failed
	}
	return trace.Error
}

func (c *court) conclude(verdict trace.Verdict, why *Stop) {
	o := &c.outcome
	o.Verdict, o.FailedAt, o.Line, o.Message, o.Expected, o.Found = verdict, why.At, why.Line, why.Message, why.Expected, why.Found
	o.BadInput = verdict == trace.Error && (why.Cause == Input || why.Cause == Rejection)
	if o.BadInput && why.Cause == Rejection {
		o.Message, o.Expected, o.Found = "the API server rejects "+why.Found, "", ""
	}
}

// unfiredFault leaves out those that the run's end kept from firing.
func (c *court) unfiredFault() *Stop {
	for _, claim := range c.Claims {
		if claim.Unfired != nil && (c.Stop == nil || claim.Over) {
			return claim.Unfired
		}
	}
	return nil
}

// review is for a trace from before evidence was stored. Its verdict stands, unless a process spoils it.
func (c *court) review(saved trace.Outcome, panics []logs.Panic) trace.Outcome {
	c.outcome, c.Panics = saved, panics
	if saved.Verdict == trace.Failed || saved.Verdict == trace.Error {
		return saved
	}
	if saved.Verdict == trace.Reproduced {
		c.Stop, c.Reproduces = &Stop{Cause: Check, At: saved.FailedAt}, saved.FailedAt
	}
	if process := c.ruleOnProcesses(); process != nil {
		c.conclude(trace.Failed, process)
	}
	return c.outcome
}
