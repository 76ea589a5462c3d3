// Package checkers judges a run that has ended, by rules that hold whatever its scenario says. It reads
// only the trace and the logs, so it needs no cluster.
package checkers

import (
	"io/fs"
	"slices"
	"time"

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
	// check returns what breaks the rule, or "".
	check func(*history) string
}

var all = []checker{noPanic, jobAccounting, kueueQuota, kueueUsage, noOrphan, noStuckFinalizer, noHotLoop}

// JudgesEndState says whether a longer wait could make the named checker content.
func JudgesEndState(name string) bool {
	return slices.ContainsFunc(all, func(c checker) bool { return c.name == name && c.atRest })
}

// Judge returns the first violation that each named checker finds. Logs has a file for each process, and
// may be nil.
func Judge(names []string, events []trace.Event, logs fs.FS) []Violation {
	if len(names) == 0 {
		return nil
	}
	h := newHistory(events, logs)
	var violations []Violation
	for _, c := range all {
		if !slices.Contains(names, c.name) || c.atRest && !h.isCalm() {
			continue
		}
		if found := c.check(h); found != "" {
			violations = append(violations, Violation{c.name, c.rule, found})
		}
	}
	return violations
}

// Outcome is that of a run which passed its steps and broke the rule.
func (v Violation) Outcome() trace.Outcome {
	return trace.Outcome{Verdict: trace.Failed, FailedAt: v.Checker, Message: "a checker's rule is broken", Expected: v.Rule, Found: v.Found}
}
