package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

func (c *court) rule(of trace.Subject, name string, standing trace.Standing, reason string) {
	c.outcome.Rulings = append(c.outcome.Rulings, trace.Ruling{Of: of, Name: name, Standing: standing, Reason: reason})
}

const checkRemedy = "correct the check, or remove it"

// remedies say how to mend what was not judged. The reason has the particulars.
var remedies = map[trace.Subject]string{
	trace.OfStep:      checkRemedy,
	trace.OfNever:     checkRemedy,
	trace.OfFault:     "correct its matcher, inject it sooner, or remove it",
	trace.OfPodRule:   "correct its labels, where or container, or remove it",
	trace.OfChecker:   "add steps that bring the cluster to rest, such as a start or a sleep, or take it out of checkers",
	trace.OfContainer: "say with a pod rule what it does",
	trace.OfProcess:   "end the scenario with a sleep that lets it come back, and look at its log",
}

// doubt rules that something was not judged, though the run had every chance.
func (c *court) doubt(of trace.Subject, name, reason string) {
	c.rule(of, name, trace.NotJudged, reason)
	c.outcome.Unjudged = append(c.outcome.Unjudged, trace.Unjudged{Name: name, Reason: reason})
	c.unjudged = cmp.Or(c.unjudged, &Stop{At: name, Message: unjudgedMessage + "; " + remedies[of], Found: reason})
}

// miss is doubt for what a run that stopped early may not have got to. Its author can do nothing about that.
func (c *court) miss(of trace.Subject, name, reason string) {
	if c.Stop == nil {
		c.doubt(of, name, reason)
		return
	}
	c.rule(of, name, trace.NotJudged, reason)
	if c.isExpected() {
		c.warn("%s was not judged before the known bug ended the run: %s", name, reason)
	}
}

func (c *court) warn(format string, args ...any) {
	c.outcome.Warnings = append(c.outcome.Warnings, fmt.Sprintf(format, args...))
}

func (c *court) ruleOnClaims() {
	words := sync.OnceValue(func() vocabulary { return vocabularyOf(c.events) })
	for _, claim := range c.Claims {
		doubt := claim.Doubt
		if doubt == "" && len(claim.Absent) > 0 {
			doubt = words().nearMiss(claim.Kind, claim.Absent)
		}
		switch isCheck := claim.Of == trace.OfStep || claim.Of == trace.OfNever; {
		case isCheck && c.Stop != nil && c.Stop.At == claim.Name && c.Stop.Cause == Check:
			c.rule(claim.Of, claim.Name, trace.Broken, c.Stop.Message)
		case isCheck && claim.Name == "instead" && c.OtherState != nil:
			c.rule(claim.Of, claim.Name, trace.Broken, c.OtherState.Message)
		case claim.Unreached:
			c.rule(claim.Of, claim.Name, trace.NotJudged, "the run did not get that far")
		case claim.Unfired != nil && (c.Stop == nil || claim.Over):
			c.rule(claim.Of, claim.Name, trace.Broken, claim.Unfired.Message)
		case claim.Unfired != nil:
			c.miss(claim.Of, claim.Name, "the fault had not fired")
		case doubt != "":
			c.doubt(claim.Of, claim.Name, doubt)
		case claim.Unused != "":
			c.miss(claim.Of, claim.Name, claim.Unused)
		default:
			c.rule(claim.Of, claim.Name, trace.Held, "")
		}
	}
}

// ruleOnCheckers returns the first that is broken, or nil. One that is expected to be comes last.
func (c *court) ruleOnCheckers() (first *Stop) {
	for _, answer := range checkers.Ask(c.Checkers, c.events, c.Outside) {
		switch {
		case answer.Lacks != "":
			c.miss(trace.OfChecker, answer.Checker, checkers.Idle+answer.Lacks)
		case c.Stop != nil && checkers.JudgesEndState(answer.Checker):
			c.miss(trace.OfChecker, answer.Checker, "it is about the state after the last step")
		case answer.Doubt != "":
			c.miss(trace.OfChecker, answer.Checker, answer.Doubt)
		case answer.Found == "":
			c.rule(trace.OfChecker, answer.Checker, trace.Held, "")
		default:
			c.rule(trace.OfChecker, answer.Checker, trace.Broken, answer.Found)
			broken := answer.Outcome()
			if first == nil || first.At == c.Reproduces {
				first = &Stop{At: broken.FailedAt, Message: broken.Message, Expected: broken.Expected, Found: broken.Found}
			}
			if c.Stop != nil {
				c.warn("%s is broken too: %s", answer.Checker, answer.Found)
			}
		}
	}
	return first
}

// ruleOnProcesses returns the first that is broken, or nil.
func (c *court) ruleOnProcesses() (first *Stop) {
	broken := func(process, problem string) {
		c.rule(trace.OfProcess, process, trace.Broken, problem)
		first = cmp.Or(first, &Stop{At: process, Message: process + " " + problem})
	}
	for _, found := range c.Panics {
		// A controller's own counts in any run. The rest are the business of no-panic, whose answer a known bug
		// does not excuse.
		program, _, isReplica := strings.Cut(found.Process, "/")
		if isReplica && program != reconcilers.APIServer && !found.InHandler || slices.Contains(c.Checkers, "no-panic") && c.isExpected() {
			broken(found.Process, "panicked, and recovered")
		}
	}
	var unready string
	if c.Stop != nil && c.Stop.Unready != "" {
		// The step has failed for it already, and may be the known bug.
		unready = c.Stop.Unready
		c.rule(trace.OfProcess, unready, trace.Broken, "never came back")
	}
	for _, trouble := range checkers.CourseOf(c.events).Troubles(c.events[len(c.events)-1].At) {
		switch {
		case trouble.Process == unready:
		case trouble.Standing == trace.Broken:
			broken(trouble.Process, trouble.Problem)
		case trouble.Standing == trace.NotJudged:
			c.miss(trace.OfProcess, trouble.Process, "it "+trouble.Problem)
		default:
			c.warn("%s %s", trouble.Process, trouble.Problem)
		}
	}
	if first != nil && c.Stop != nil && !c.isExpected() {
		c.warn("%s", first.Message)
	}
	return first
}
