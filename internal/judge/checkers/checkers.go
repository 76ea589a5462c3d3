// Package checkers judges a run that has ended, by rules that hold whatever its scenario says. It reads
// only the trace, so it needs no cluster.
package checkers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports/trace"
)

// Calm is how long a run must have gone without a fault or an acting step before its end state is judged,
// and how long an object must have been in a wrong state by then.
const Calm = 20 * time.Second

// Violation is a broken rule.
type Violation struct {
	Checker string
	// Rule is what should hold, and Found what was seen instead.
	Rule, Found string
}

type checker struct {
	name, rule string
	// atRest says that it judges the end state, which a controller that is backing off may yet mend.
	atRest bool
	// about is the kind of which a run needs an object for the rule to say anything. It is zero if any run will do.
	about schema.GroupKind
	// check returns what breaks the rule, or "".
	check func(*record) string
}

var all = []checker{
	noPanic, jobAccounting, kueueQuota, kueueUsage, noOrphan, noResurrection, noStuckFinalizer, noHotLoop, noBusyProcess, noChangeOnRestart,
	noRepeatedError,
}

// JudgesEndState says whether a longer wait could make the named checker content.
func JudgesEndState(name string) bool {
	return slices.ContainsFunc(all, func(c checker) bool { return c.name == name && c.atRest })
}

// Idle begins the reason why a checker had nothing to judge.
const Idle = "the run had no "

// Answer is what a checker says. With none of Found, Doubt and Lacks, its rule held.
type Answer struct {
	Violation
	// Doubt says why it cannot tell.
	Doubt string
	// Lacks is the kind that it is about, if the run had no such object.
	Lacks string
}

// Outside is what only the host of a simulation can see of it.
type Outside struct {
	// Panics are those in the logs.
	Panics []logs.Panic `json:"panics,omitempty"`
	Busy   []Busy       `json:"busy,omitempty"`
	// Errors are those that persist. The outcome keeps them.
	Errors []trace.LoggedError `json:"-"`
}

// Ask returns an answer of each named checker, with the first violation that it finds.
func Ask(names []string, events []trace.Event, outside Outside) []Answer {
	if len(names) == 0 {
		return nil
	}
	whole := newRecord(events, outside)
	// A restart may mend what the other checkers of the end state are there to find.
	rested := whole
	if before := BeforeRestart(events); len(before) < len(events) {
		rested = newRecord(before, outside)
	}
	var answers []Answer
	for _, c := range all {
		h := whole
		if c.atRest && c.name != NoChangeOnRestart {
			h = rested
		}
		answer := Answer{Violation: Violation{Checker: c.name, Rule: c.rule}}
		switch h.doubt = ""; {
		case !slices.Contains(names, c.name):
			continue
		case c.atRest && h.unrest != "":
			answer.Doubt = "the run did not settle: " + h.unrest
		default:
			if answer.Found = c.check(h); answer.Found == "" {
				answer.Doubt = h.doubt
			}
		}
		if !c.about.Empty() && !slices.ContainsFunc(h.versions, func(v *version) bool { return v.Is(c.about.Group, c.about.Kind) }) {
			answer.Lacks = c.about.Kind
		}
		answers = append(answers, answer)
	}
	return answers
}

// Outcome is that of a run which passed its steps and broke the rule.
func (v Violation) Outcome() trace.Outcome {
	return trace.Outcome{Verdict: trace.Failed, FailedAt: v.Checker, Message: "a checker's rule is broken", Expected: v.Rule, Found: v.Found}
}
