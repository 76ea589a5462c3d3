// Package reports turns traces into results: how long each await and each status condition took, why one
// was late, how that spreads over seeds, and how two sets of runs differ.
//
// [Summarize] makes a [Run] of one trace, and a [Report] holds many. sim.Save writes one for a
// browser and for CI. None of that needs a cluster.
package reports

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// VirtualClock is the Clock of a run in simulated time.
const VirtualClock = "virtual"

// Run is the result of one variant of a scenario with one seed. Its moments count from the first step.
type Run struct {
	Scenario string        `json:"scenario"`
	Variant  string        `json:"variant"`
	Seed     uint64        `json:"seed"`
	Clock    string        `json:"clock"`
	Verdict  trace.Verdict `json:"verdict"`

	// FailedAt and the fields down to Kinds are those of [trace.Outcome].
	FailedAt string           `json:"failedAt"`
	Line     int              `json:"line,omitempty"`
	Message  string           `json:"message,omitempty"`
	Expected string           `json:"expected,omitempty"`
	Found    string           `json:"found,omitempty"`
	BadInput bool             `json:"badInput,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Unjudged []trace.Unjudged `json:"unjudged"`
	Rulings  []trace.Ruling   `json:"rulings,omitempty"`
	Kinds    []trace.Kind     `json:"kinds,omitempty"`

	// Strict says that relying on something which is not modelled fails the run.
	Strict bool `json:"strict,omitempty"`

	TraceHash        string  `json:"traceHash"`
	SimulatedSeconds float64 `json:"simulatedSeconds"`
	WallSeconds      float64 `json:"wallSeconds"`

	// File, Description and Source are the scenario's. Source is the report or test that it comes from.
	File        string `json:"file,omitempty"`
	Description string `json:"description,omitempty"`
	Source      string `json:"source,omitempty"`
	// Dir holds trace.jsonl and logs/. In a saved report it is relative to the report.
	Dir string `json:"dir,omitempty"`
	// Log is the stack or the last lines of the process that ended the run.
	Log string `json:"log,omitempty"`
	// Sources are the checkouts that controllers were built from, by name.
	Sources map[string]string `json:"sources,omitempty"`
	Builds  []trace.Build     `json:"builds,omitempty"`
	// Stalls says that goroutines were stalled at random.
	Stalls bool `json:"stalls,omitempty"`
	// Suite is set if the run is that of a Go test package. Scenario is then its import path, and FailedAt
	// the first spec that failed.
	Suite *Suite `json:"suite,omitempty"`
	// Budgets are the scenario's. [Report.CheckBudgets] holds them against all seeds together.
	Budgets []Budget `json:"budgets,omitempty"`

	Steps        []Step        `json:"steps"`
	Faults       []Fault       `json:"faults"`
	Awaits       []Await       `json:"awaits"`
	Conditions   []Condition   `json:"conditions"`
	Explanations []Explanation `json:"explanations,omitempty"`
}

// Step is a step that began. Its State is still [trace.StepStarted] if the run ended under it.
type Step struct {
	Number    int             `json:"number"`
	Name      string          `json:"name,omitempty"`
	Action    string          `json:"action"`
	Summary   string          `json:"summary"`
	State     trace.StepState `json:"state"`
	AtSeconds float64         `json:"atSeconds"`
	Seconds   float64         `json:"seconds"`
}

// Label is the step's name, or else "step 3".
func (s Step) Label() string {
	if s.Name != "" {
		return s.Name
	}
	return "step " + strconv.Itoa(s.Number)
}

// Fault is one injection.
type Fault struct {
	Name string `json:"name"`
	// Fired counts the calls that it took.
	Fired           int      `json:"fired"`
	Effect          string   `json:"effect"`
	AtSeconds       float64  `json:"atSeconds"`
	HealedAtSeconds *float64 `json:"healedAtSeconds,omitempty"`
	// Times, unless 0, is how often it may fire. It has done so by SpentAtSeconds, unless that is nil.
	Times          int      `json:"times,omitempty"`
	SpentAtSeconds *float64 `json:"spentAtSeconds,omitempty"`
}

// Await is the timing of an await step.
type Await struct {
	// Name is the step's [Step.Label].
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Seconds is how long it waited, from its start or from its "since".
	Seconds float64 `json:"seconds"`
	// SinceHealSeconds counts from the last heal before its end. It is nil if there was none.
	SinceHealSeconds *float64 `json:"sinceHealSeconds"`
	// AtSeconds is when it ended.
	AtSeconds float64 `json:"atSeconds"`
	// Failed says that it ended without being met.
	Failed bool `json:"failed,omitempty"`
}

// Condition is the last state of one status condition of one object, and how it got there.
type Condition struct {
	// Object is a kind and a name, such as "job/train".
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	// APIGroup is that of the object's kind.
	APIGroup string `json:"apiGroup,omitempty"`
	// Group is the same for every seed, while generated names are not: "pod of job/train".
	Group string `json:"group"`
	Type  string `json:"type"`
	// Transition is the last of History.
	Transition
	// Deleted says that the object was gone when the run ended.
	Deleted bool `json:"deleted,omitempty"`

	// SinceCreationSeconds is nil for an object that is older than the trace.
	SinceCreationSeconds *float64 `json:"sinceCreationSeconds,omitempty"`
	// SinceStepSeconds counts from the start of Step, the last one that acted on the cluster.
	SinceStepSeconds float64  `json:"sinceStepSeconds"`
	Step             string   `json:"step,omitempty"`
	SinceHealSeconds *float64 `json:"sinceHealSeconds,omitempty"`
	// LagSeconds counts from Cause: the last change that anyone but the condition's writer made to the
	// object, to an owner or to a dependent.
	LagSeconds *float64 `json:"lagSeconds,omitempty"`
	Cause      string   `json:"cause,omitempty"`
	// Flaps counts how often the status went back to a value that it had left.
	Flaps   int          `json:"flaps"`
	History []Transition `json:"history"`
}

// Removed is the Status of a condition that was taken off its object.
const Removed = "Removed"

// Transition is a change of a condition's status or reason.
type Transition struct {
	Status    string  `json:"status"`
	Reason    string  `json:"reason"`
	AtSeconds float64 `json:"atSeconds"`
}

// Explanation says why a step was slow or failed.
type Explanation struct {
	// Step is its [Step.Label].
	Step    string  `json:"step"`
	Seconds float64 `json:"seconds"`
	Failed  bool    `json:"failed,omitempty"`
	// Faulted says that a fault, a failed write, or a process or node that was down is among the findings.
	Faulted bool `json:"faulted,omitempty"`
	// Findings are whole sentences, the likeliest cause first.
	Findings []string `json:"findings"`
	// Call is the ID of the request that the first is about, if there is one.
	Call int `json:"call,omitempty"`
}

// Question is the heading of the explanation.
func (e Explanation) Question() string {
	if e.Failed {
		return "Why did " + e.Step + " fail?"
	}
	return "Why did " + e.Step + " take " + wording.Seconds(e.Seconds) + "?"
}

// OK says whether the run ended as its scenario expects.
func (r Run) OK() bool {
	return r.Verdict == trace.Passed || r.Verdict == trace.Reproduced
}

// Name is the scenario and, if there is one, the variant: "outage/before-the-fix".
func (r Run) Name() string {
	if r.Variant == "" {
		return r.Scenario
	}
	return r.Scenario + "/" + r.Variant
}

// Title tells the run from the others of a report.
func (r Run) Title() string {
	title := r.Name() + " seed " + strconv.FormatUint(r.Seed, 10)
	if r.Clock != VirtualClock && r.Clock != "" {
		title += ", " + r.Clock + " clock"
	}
	return title
}

// ReplayCommand is the shell command that runs it again. It is empty if the scenario has no file.
func (r Run) ReplayCommand() string {
	if r.Suite != nil {
		return r.suiteCommand("test")
	}
	if r.File == "" {
		return ""
	}
	file := r.File
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	words := []string{"lockstep", "run", file}
	if r.Variant != "" {
		words = append(words, "--variant", r.Variant)
	}
	words = append(words, "--seed", strconv.FormatUint(r.Seed, 10))
	if r.Clock != VirtualClock && r.Clock != "" {
		words = append(words, "--clock", r.Clock)
	}
	if r.Strict {
		words = append(words, "--strict")
	}
	if r.Stalls {
		words = append(words, "--stalls")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Sources)) {
		words = append(words, "--source", name+"="+r.Sources[name])
	}
	return text.Command(words...)
}

// Detail is one labelled part of the account of a failure. Its Text may have several lines.
type Detail struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Details is the account of a run that did not pass, for every renderer to show.
func (r Run) Details() []Detail {
	if r.Verdict == trace.Passed {
		return nil
	}
	place := r.FailedAt
	if r.File != "" && r.Line > 0 {
		place += " (" + r.File + ":" + strconv.Itoa(r.Line) + ")"
	}
	details := []Detail{
		{"at", place}, {"problem", r.Message}, {"expected", r.Expected}, {"found", r.Found},
		{"log", r.Log}, {"replay", r.ReplayCommand()},
	}
	return slices.DeleteFunc(details, func(d Detail) bool { return strings.TrimSpace(d.Text) == "" })
}

// Doubts are what was not judged, and then the warnings, for every renderer to show whatever the verdict.
func (r Run) Doubts() []Detail {
	var doubts []Detail
	for _, unjudged := range r.Unjudged {
		doubts = append(doubts, Detail{"unjudged", unjudged.String()})
	}
	for _, warning := range r.Warnings {
		doubts = append(doubts, Detail{"warning", warning})
	}
	return doubts
}
