package trace

import "encoding/json"

// Verdict is the result of a run.
type Verdict string

// The verdicts.
const (
	// Passed: every check held.
	Passed Verdict = "passed"
	// Reproduced: the run failed exactly where the scenario's "reproduces" says.
	Reproduced Verdict = "reproduced"
	// Failed: a check failed, a controller panicked or keeps exiting, or a fault never fired.
	Failed Verdict = "failed"
	// Fixed: the run was expected to fail and did not.
	Fixed Verdict = "fixed"
	// Error: the harness could not run the scenario.
	Error Verdict = "error"
)

// Outcome is the last event.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	// FailedAt names the step, never, fault or process. A step without a name is "step 3".
	FailedAt string `json:"failedAt,omitempty"`
	// Line is where FailedAt stands in the scenario file, if it does.
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message,omitempty"`
	Expected string `json:"expected,omitempty"`
	Found    string `json:"found,omitempty"`
	// BadInput is set with the verdict Error when the fault lies in the scenario, as with an unknown kind.
	BadInput bool `json:"badInput,omitempty"`
	// Warnings are doubts that do not change the verdict.
	Warnings []string `json:"warnings,omitempty"`
	// Kinds are those of the objects that changed, and those that the scenario names.
	Kinds []Kind `json:"kinds,omitempty"`

	// Rulings has one for each check, checker, fault and pod rule, and for each process that was in trouble.
	Rulings []Ruling `json:"rulings,omitempty"`
	// Unjudged is what the run should have exercised and did not. It leaves out what a failure cut off.
	Unjudged []Unjudged `json:"unjudged,omitempty"`
	// Evidence is what only the running simulation could see. With the other events, it is enough to judge
	// the run again. Its form is Lockstep's own.
	Evidence json.RawMessage `json:"evidence,omitempty"`
	// Errors are those that persisted in the controllers' logs, in a run that stopped or that had a checker for them.
	Errors []LoggedError `json:"errors,omitempty"`
}

// Subject is what a [Ruling] is about.
type Subject string

// The subjects. An instead counts as a step.
const (
	OfStep    Subject = "step"
	OfNever   Subject = "never"
	OfChecker Subject = "checker"
	OfFault   Subject = "fault"
	OfPodRule Subject = "pod rule"
	OfProcess Subject = "process"
	// OfContainer is a simulated one whose script could not be followed, and for which no guess is right.
	OfContainer Subject = "container"
)

// Standing is how a [Ruling] came out.
type Standing string

// A fault holds if it fired, and a pod rule if it covered a container.
const (
	Held      Standing = "held"
	Broken    Standing = "broken"
	NotJudged Standing = "not judged"
)

// Ruling is how one part of a scenario ended.
type Ruling struct {
	Of       Subject  `json:"of"`
	Name     string   `json:"name"`
	Standing Standing `json:"standing"`
	Reason   string   `json:"reason,omitempty"`
}

// Unjudged is a part of a scenario that proved nothing, and why.
type Unjudged struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

func (u Unjudged) String() string { return u.Name + ": " + u.Reason }

// Kind is a kind of object, as the API server describes it.
type Kind struct {
	Group      string   `json:"group,omitempty"`
	Kind       string   `json:"kind"`
	Resource   string   `json:"resource"`
	ShortNames []string `json:"shortNames,omitempty"`
	// Singular is left out if it is the kind in lower case.
	Singular string `json:"singular,omitempty"`
	// Older says that it had objects before the first step, which the trace shows only if they change.
	Older bool `json:"older,omitempty"`
}
