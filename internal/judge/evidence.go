package judge

import (
	"encoding/json"
	"errors"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube"
	"github.com/lockstep/lockstep/reports/trace"
)

// Evidence is what only the running simulation could see. It is stored in traces, so its JSON may only gain keys.
type Evidence struct {
	// Stop is nil if every step passed.
	Stop *Stop `json:"stop,omitempty"`
	// Reproduces is where the scenario expects to stop. OtherState is set if its instead did not hold then.
	Reproduces string   `json:"reproduces,omitempty"`
	OtherState *Stop    `json:"otherState,omitempty"`
	Claims     []Claim  `json:"claims,omitempty"`
	Checkers   []string `json:"checkers,omitempty"`
	// Notes become warnings. So does Unmodelled, which has what the run relied on that is not modelled.
	Notes      []string `json:"notes,omitempty"`
	Unmodelled []string `json:"unmodelled,omitempty"`
	// Tests is nil for a scenario.
	Tests *Tests `json:"tests,omitempty"`
	checkers.Outside
}

// Cause says who is to blame for a [Stop].
type Cause string

// The causes.
const (
	// Check is the cluster not doing what the scenario says.
	Check Cause = "check"
	// Rejection is the API server refusing what a step sends as malformed. That is a mistake in the scenario,
	// unless it expects to stop there.
	Rejection Cause = "rejection"
	Input     Cause = "input"
	// Crash is a program that panicked, or kept time from passing.
	Crash Cause = "crash"
	// Harness is anything else.
	Harness Cause = "harness"
)

// Stop is what ended a run early.
type Stop struct {
	Cause Cause `json:"cause"`
	// At names the step, never, fault or process.
	At       string `json:"at,omitempty"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
	Expected string `json:"expected,omitempty"`
	Found    string `json:"found,omitempty"`
	// Unready is the replica that a step started, and then waited for in vain.
	Unready string `json:"unready,omitempty"`
}

// Claim is a step that checks, a never, an injected fault or a pod rule, and how far the run exercised it.
type Claim struct {
	Of   trace.Subject `json:"of"`
	Name string        `json:"name"`
	// Doubt is a sign that it cannot work as it is written. Unused says that nothing came its way, which a
	// run that stopped early explains.
	Doubt  string `json:"doubt,omitempty"`
	Unused string `json:"unused,omitempty"`
	// Unreached says that the run stopped before its turn.
	Unreached bool `json:"unreached,omitempty"`
	// Unfired is set for a fault that had to fire and did not, and Over if it no longer could.
	Unfired *Stop `json:"unfired,omitempty"`
	Over    bool  `json:"over,omitempty"`
	// Absent are words of the status of Kind whose absence satisfies it.
	Kind   string         `json:"kind,omitempty"`
	Absent []builtin.Word `json:"absent,omitempty"`
}

// StopOf words an error that is not a step's.
func StopOf(err error) *Stop {
	stop := &Stop{Cause: Harness, Message: err.Error()}
	if badinput.Is(err) {
		stop.Cause = Input
	}
	if failed, ok := errors.AsType[*kube.ProcessError](err); ok {
		if stop.At = failed.Process; failed.Crashed {
			stop.Cause = Crash
		}
	}
	return stop
}

// Pending is the outcome of a run that has not been judged yet.
func (e Evidence) Pending() *trace.Outcome {
	stored, _ := json.Marshal(e) // it is plain data
	return &trace.Outcome{Verdict: trace.Error, Message: "the run has not been judged", Evidence: stored}
}
