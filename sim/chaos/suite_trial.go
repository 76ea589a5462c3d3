package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// specTrial is one plan on one spec, and the runs that it takes to judge it.
type specTrial struct {
	specPlan
	worker int
	record *Record
	// first is the plan's own run, and passedWith has the holds of the one in which the spec passed.
	first      sim.PackageRun
	passedWith []trace.Hold
}

// harm is what a fault has done to a spec.
type harm struct {
	// symptom is the same for all specs that show one bug, and account says what this one has shown.
	symptom, account string
	suite.Attempt
}

// The symptoms.
const (
	panics     = "panics"
	loops      = "loops"
	staysWrong = "stays wrong"
)

func (t *specTrial) request(fault *faults.Fault, holds []trace.Hold) sim.PackageRun {
	last := len(t.spec.starts) - 1
	focus := &trace.Focus{Spec: t.spec.Name, At: t.spec.starts[last]}
	if fault != nil {
		focus.Faults, _ = json.Marshal([]faults.Fault{*fault}) // it is plain data
	}
	return sim.PackageRun{Seed: t.spec.of.seed, Focus: focus, Earlier: t.spec.starts[:last], Holds: holds, Worker: t.worker}
}

func (t *specTrial) run(ctx context.Context, request sim.PackageRun) (reports.Run, []trace.Event, error) {
	t.record.Simulations++
	return t.spec.of.Play(ctx, request)
}

// brokenRun is one that Lockstep could not play. It spoils no other plan.
type brokenRun struct{ message string }

func (b brokenRun) Error() string { return b.message }

func (t *specTrial) play(ctx context.Context, fault *faults.Fault, holds []trace.Hold) (suite.Attempt, error) {
	run, events, err := t.run(ctx, t.request(fault, holds))
	if err == nil && run.Verdict == trace.Error {
		err = brokenRun{run.Message}
	}
	return suite.Attempt{Events: events, Holds: holds}, err
}

// repeat also shows that a run which was forked at its spec is the same as one that was not.
func (t *specTrial) repeat(ctx context.Context) error {
	if t.record.Hash == "" {
		return nil
	}
	t.first.Cold = true
	again, _, err := t.run(ctx, t.first)
	t.record.RepeatHash = again.TraceHash
	return err
}

// failureIn returns the spec or subtest that has failed in the run of a spec, or nil.
func failureIn(events []trace.Event) *specs.Part {
	parts := specs.Split(events)
	if i := slices.IndexFunc(parts, specs.Part.Troubled); i >= 0 {
		return &parts[i]
	}
	return nil
}

func (t *specTrial) giveLonger(ctx context.Context, fault *faults.Fault, attempt suite.Attempt) (trace.GivenLonger, suite.Attempt, error) {
	return suite.Patience{For: t.allowance(), Failure: failureIn, Play: func(holds []trace.Hold) ([]trace.Event, error) {
		longer, err := t.play(ctx, fault, holds)
		return longer.Events, err
	}}.Give(attempt)
}

func (t *specTrial) length() time.Duration { return lingers(scenarios.Step{Inject: &t.fault}) }

// allowance is as for a scenario.
func (t *specTrial) allowance() time.Duration { return t.spec.of.patience + 2*t.length() }

// control is the plain delay that must do no harm.
func (t *specTrial) control() *faults.Fault {
	process := faults.Test
	if t.fault.Watch != nil {
		process = t.fault.Watch.From
	} else if t.fault.Request != nil && t.fault.Request.From != faults.Test {
		process = ""
	}
	return new(plainDelay(t.fault, process))
}

func (t *specTrial) conclude(verdict Verdict, format string, args ...any) {
	t.record.Verdict = verdict
	t.record.Notes = append(t.record.Notes, fmt.Sprintf(format, args...))
}

// try gives the record its verdict. It returns nil unless that is Failed.
func (t *specTrial) try(ctx context.Context) (*harm, error) {
	t.record.Verdict = Survived
	found, err := t.judge(ctx)
	if broken, isBroken := errors.AsType[brokenRun](err); isBroken {
		t.conclude(Broken, "%s", broken.message)
		return nil, nil
	}
	if found != nil {
		t.record.Verdict = Failed
	}
	return found, err
}

func (t *specTrial) judge(ctx context.Context) (*harm, error) {
	usual, err := t.usualCourse(ctx)
	if err != nil {
		return nil, err
	}
	if usual.flakesAt != "" {
		t.conclude(Skipped, "%q is left out, because it is flaky without faults at %s", t.spec.Name, usual.flakesAt)
		return nil, nil
	}
	holds := usual.holdsFor(settling + t.length())
	attempt, err := t.play(ctx, &t.fault, holds)
	if err != nil {
		return nil, err
	}
	t.first, t.record.Hash = t.request(&t.fault, holds), trace.Hash(attempt.Events)
	if !slices.ContainsFunc(attempt.Events, isFiring) {
		t.conclude(Inconclusive, "the fault never fired")
		return nil, nil
	}
	t.record.addSite(sitesOfFaultsIn(attempt.Events)[specFaultName])
	if line := panicIn(attempt.Events); line != "" && !usual.panics {
		return &harm{panics, fmt.Sprintf("a controller panics in %q: %s", t.spec.Name, line), attempt}, nil
	}
	if failureIn(attempt.Events) != nil {
		found, longer, err := t.judgeFailure(ctx, usual, attempt)
		if err != nil || found != nil || t.record.Verdict != Survived {
			return found, err
		}
		attempt = longer
	}
	t.passedWith = attempt.Holds
	return t.judgeEnd(ctx, usual, attempt)
}

// panicIn returns the first line of one that was recovered from or has ended the test binary, or "".
func panicIn(events []trace.Event) string {
	var evidence judge.Evidence
	_ = json.Unmarshal(events[len(events)-1].Outcome.Evidence, &evidence) // this build wrote it
	if len(evidence.Panics) > 0 {
		return evidence.Panics[0].Line
	}
	// A spec that Ginkgo or package testing has stopped has a place.
	if failed := failureIn(events); failed != nil && failed.Place == "" {
		if at := logs.Crash.FindStringIndex(failed.Message); at != nil {
			line, _, _ := strings.Cut(failed.Message[at[0]:], "\n")
			return line
		}
	}
	return ""
}

// judgeFailure returns an attempt in which the spec has passed, unless it has found harm or left a verdict.
func (t *specTrial) judgeFailure(ctx context.Context, usual *usualCourse, attempt suite.Attempt) (*harm, suite.Attempt, error) {
	answer, attempt, err := t.giveLonger(ctx, &t.fault, attempt)
	if err != nil || answer == trace.PassesGivenLonger {
		return nil, attempt, err
	}
	failed := failureIn(attempt.Events)
	place := path.Base(failed.Place)
	switch {
	case answer != trace.StaysWrong:
		t.conclude(Unjudged, "%q fails at %s, and cannot be given more time there", t.spec.Name, place)
		return nil, attempt, nil
	case awaitsEvent(attempt.Events, *failed):
		t.conclude(Inconclusive, "it waits for an Event at %s, and Events may be lost", place)
		return nil, attempt, nil
	case endsInConflict(attempt.Events, *failed):
		t.conclude(Inconclusive, "the spec's own write meets a conflict at %s", place)
		return nil, attempt, nil
	}
	wrong, pending, err := t.endOfFailed(ctx, usual, attempt, *failed)
	if err != nil {
		return nil, attempt, err
	}
	if pending != "" {
		t.conclude(Inconclusive, awaitsPods, pending)
		return nil, attempt, nil
	}
	// Holding the spec shows too whether what it waits for lasts. A state that passes by itself may rightly be missed.
	var holds []trace.Hold
	if writes := attempt.WritesUntil(failed.Decided); writes > 0 {
		holds = []trace.Hold{{AfterWrite: writes, For: t.allowance()}}
	}
	control, err := t.play(ctx, t.control(), holds)
	if err == nil {
		answer, _, err = t.giveLonger(ctx, t.control(), control)
	}
	if err != nil {
		return nil, attempt, err
	}
	if answer != trace.PassesGivenLonger {
		t.conclude(Inconclusive, "%s depends on timing: the spec fails after a plain delay too", place)
		return nil, attempt, nil
	}
	account := fmt.Sprintf("spec %q never sees what it expects at %s, even given %s more (%s)",
		failed.Name, place, t.allowance(), gistOf(failed.Message))
	if wrong != "" {
		account += ", and " + wrong
	}
	return &harm{staysWrong, account, attempt}, attempt, nil
}

// endOfFailed compares the objects of a spec that has failed, if it has got as far as it usually does.
func (t *specTrial) endOfFailed(ctx context.Context, usual *usualCourse, attempt suite.Attempt, failed specs.Part) (wrong, pending string, err error) {
	if usual.restsAt == "" || attempt.WritesUntil(failed.Decided) != t.spec.lastWrite {
		return "", "", nil
	}
	varied, err := t.variedEnd(ctx, usual)
	if varied == nil {
		return "", "", err
	}
	wrong, pending = t.spec.restAt(attempt.Events, failed.Decided).against(*varied)
	return wrong, pending, nil
}

// preamble is what Gomega says of its wait before it says what was wrong, and of a value's type.
var preamble = regexp.MustCompile(`Timed out after [\d.]+s\.|The function passed to \w+ failed at \S+ with:|<[^<>\n]+>: |\| 0x[0-9a-f]+`)

func gistOf(message string) string {
	gist := []rune(text.Line(preamble.ReplaceAllString(message, "")))
	// Gomega begins with what it found, and ends with what it expected.
	const head, tail = 70, 150
	if len(gist) <= head+tail {
		return string(gist)
	}
	return string(gist[:head]) + " … " + string(gist[len(gist)-tail:])
}

// endsInConflict finds a spec that has written an older version of an object, and has not tried again.
func endsInConflict(events []trace.Event, failed specs.Part) bool {
	requests := suite.RequestsOf(events).Until(failed.Decided)
	return len(requests) > 0 && requests[len(requests)-1].Request.Code == http.StatusConflict
}

var aboutEvents = regexp.MustCompile(`Events?([^u]|$)|[rR]ecorder`)

// awaitsEvent goes by the spec's last request and, since a fake recorder needs none, by the line that failed.
func awaitsEvent(events []trace.Event, failed specs.Part) bool {
	requests := suite.RequestsOf(events).Until(failed.Decided)
	if len(requests) > 0 && requests[len(requests)-1].Request.Resource == "events" {
		return true
	}
	file, number, _ := strings.Cut(failed.Place, ":")
	source, _ := os.ReadFile(file) // without it, no line is about Events
	lines := strings.Split(string(source), "\n")
	line, _ := strconv.Atoi(number)
	return line > 0 && line <= len(lines) && aboutEvents.MatchString(lines[line-1])
}

// judgeEnd looks at the cluster of a spec that has passed. What looks wrong gets the whole patience to mend.
func (t *specTrial) judgeEnd(ctx context.Context, usual *usualCourse, attempt suite.Attempt) (*harm, error) {
	rest, rested := usual.restIn(attempt)
	if !rested {
		t.record.AssertionsOnly = true
		return nil, nil
	}
	if usual.harmIn(rest, usual.plain) == nil {
		t.notePending(rest, usual.plain)
		return nil, nil
	}
	varied, err := t.variedEnd(ctx, usual)
	if err != nil || varied == nil || usual.harmIn(rest, *varied) == nil {
		t.record.AssertionsOnly = varied == nil
		t.notePending(rest, usual.plain)
		return nil, err
	}
	var found *harm
	for _, fault := range []*faults.Fault{&t.fault, t.control()} {
		longer, err := t.play(ctx, fault, usual.lengthened(attempt.Holds, t.allowance()+checkers.Calm))
		if err != nil {
			return nil, err
		}
		rest, rested := usual.restIn(longer)
		switch shown := usual.harmIn(rest, *varied); {
		case !rested:
			t.conclude(Unjudged, "its objects differ from the clean run's, and %q cannot be given more time to see whether that is repaired", t.spec.Name)
			return nil, nil
		case fault == &t.fault && shown == nil:
			t.notePending(rest, *varied)
			return nil, nil
		case fault == &t.fault:
			found = shown
			found.Attempt = longer
		case shown != nil:
			t.conclude(Inconclusive, "its end depends on timing: after a plain delay too, %s", shown.account)
			return nil, nil
		}
	}
	found.account = fmt.Sprintf("spec %q passes, but %s", t.spec.Name, found.account)
	return found, nil
}

const awaitsPods = "%s, but the controller may be waiting for pods, and envtest runs none"

func (t *specTrial) notePending(r rest, end endState) {
	if _, pending := r.against(end); pending != "" {
		t.conclude(Inconclusive, awaitsPods, pending)
	}
}
