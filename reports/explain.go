package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	// slowSeconds is the shortest await that gets an explanation.
	slowSeconds = 1.0
	// leastShare is how much of a wait a suspect must cover to count, and leastSeconds is enough for one that
	// touched the awaited objects. A retry after 5ms explains no second.
	leastShare   = 0.1
	leastSeconds = 0.5
	// mostSuspects bounds the failed writes and other disturbances in one explanation.
	mostSuspects = 5
)

// window is the time for which a step waited, and what for.
type window struct {
	from, to float64
	family   objects.Family
	failed   bool
}

// investigator holds what a trace can tell about any of its steps.
type investigator struct {
	run     *Run
	events  []trace.Event
	history *objects.History
	writes  []attempt
	streaks []*streak
	calls   calls
}

func investigate(events []trace.Event, history *objects.History, run *Run) *investigator {
	in := &investigator{run: run, events: events, history: history, writes: writesOf(events), calls: callsOf(events)}
	in.streaks = streaksOf(in.writes)
	return in
}

// explain answers "why was it late?" for each slow await, and for the step that the run failed in.
func (in *investigator) explain() []Explanation {
	run, history := in.run, in.history
	var explanations []Explanation
	for _, await := range run.Awaits {
		if !await.Failed && await.Seconds >= slowSeconds {
			w := window{from: await.AtSeconds - await.Seconds, to: await.AtSeconds, family: history.FamilyOf(await.Summary, await.AtSeconds)}
			explanations = append(explanations, in.explainDelay(await.Name, w))
		}
	}
	if len(run.Steps) > 0 && (run.Verdict == trace.Failed || run.Verdict == trace.Reproduced) {
		if last := run.Steps[len(run.Steps)-1]; last.State != trace.StepPassed {
			if e := in.explainFailure(last); len(e.Findings) > 0 {
				explanations = append(explanations, e)
			}
		}
	}
	return explanations
}

// explainDelay names what covered enough of the wait, and the longest silence unless that explains most of it.
func (in *investigator) explainDelay(step string, w window) Explanation {
	all, length, covered := in.suspects(w), w.to-w.from, 0.0
	var named []suspect
	for _, s := range all {
		overlap := s.overlap(w)
		if !s.onlyFailures && (overlap >= length*leastShare || (!s.stranger && overlap >= leastSeconds)) {
			named, covered = append(named, s), max(covered, overlap)
		}
	}
	e := Explanation{Step: step, Seconds: between(w.from, w.to), Faulted: len(named) > 0, Findings: tell(named)}
	if len(named) > 0 {
		e.Call = named[0].call
	}
	if covered < length/2 {
		quiet := in.longestSilence(w)
		e.Findings = append(e.Findings, allClear(all)+quiet.sentence)
		e.Findings = append(e.Findings, w.family.Obstacles(quiet.middle, "")...)
	}
	return e
}

// explainFailure puts first what was still wrong with the step's objects at the end, then what the cluster
// says, and then what is less likely.
func (in *investigator) explainFailure(last Step) Explanation {
	step := cmp.Or(in.run.FailedAt, last.Label())
	// A never, a checker or a process may have ended the run under the step, which then waited for nothing.
	own, subject := step == last.Label(), in.run.Expected
	if own {
		subject = last.Summary
	}
	w := window{from: last.AtSeconds, to: in.run.SimulatedSeconds, failed: true, family: in.history.FamilyOf(subject, in.run.SimulatedSeconds)}
	awaited := own && last.Action == "await"
	var obstacles []string
	if awaited || (own && w.family.Known() && !trace.StepActs(last.Action)) {
		obstacles = w.family.Obstacles(w.to, in.adviceOnContainers())
	}
	all, explained := in.suspects(w), awaited && w.family.Known() && len(obstacles) > 0
	var likely, others []suspect
	for _, s := range all {
		switch earlier := s.until < w.from; {
		case s.until >= w.to && !s.stranger:
			likely = append(likely, s)
		case s.until >= w.to:
			others = append(others, s)
		case awaited && earlier && s.conflict:
			// It was made good before the await began.
		case explained && (s.stranger || (earlier && !s.leavesTraces)):
			// It is over, and the cluster has a better reason.
		default:
			// What is over may still have left the wrong state.
			others = append(others, s)
		}
	}
	suspects := slices.Concat(likely, others)
	told := tell(suspects)
	e := Explanation{Step: step, Seconds: between(w.from, w.to), Failed: true, Faulted: len(told) > 0}
	// The controller's own words come first, unless what the scenario has done to it is still going on.
	first := 0
	for first < min(len(likely), mostSuspects) && likely[first].planned {
		first++
	}
	trigger := in.lastChangeByScenario(w)
	words, older := in.loggedErrors(trigger)
	if awaited && len(told) == 0 && len(words) == 0 {
		obstacles = append(in.neglectOf(w, trigger), obstacles...)
	}
	if own && last.Action == "keep" {
		words = append(in.breachOf(w), words...)
	}
	if own && w.family.Known() && !trace.StepActs(last.Action) {
		words = append(words, w.family.Complaints(w.to)...)
	}
	e.Findings = slices.Insert(slices.Insert(told, min(len(likely), len(told)), obstacles...), first, words...)
	if len(suspects) > 0 && e.Findings[0] == suspects[0].sentence {
		e.Call = suspects[0].call
	}
	if awaited && len(e.Findings) == 0 {
		e.Findings = w.family.LastWarning(w.from, w.to)
	}
	if awaited && len(e.Findings) == 0 {
		e.Findings = in.vainWritesOf(w, trigger)
	}
	if awaited && len(e.Findings) == 0 {
		e.Findings = []string{"The cause is unknown. " + allClear(all) + in.longestSilence(w).sentence}
	}
	e.Findings = append(e.Findings, older...)
	if slices.ContainsFunc(words, needsMoreOfImage.MatchString) {
		e.Findings = append(e.Findings, "A mapped image holds only the Go programs and the files in its Controller's contents. "+
			"Add there what is missing, with a Go program in place of any other, or give the container a pod rule that names it.")
	}
	return e
}

var needsMoreOfImage = regexp.MustCompile(`fork/exec|executable file not found|no such file or directory|failed to run `)

// loggedErrors tells apart the older ones, which the scenario's last change cannot have caused.
func (in *investigator) loggedErrors(trigger *attempt) (fresh, older []string) {
	const most = 2
	outcome := in.events[len(in.events)-1].Outcome
	if outcome == nil {
		return nil, nil
	}
	for i, e := range outcome.Errors[:min(len(outcome.Errors), most)] {
		// A reconciler often logs an error, and returns it to be logged again.
		if i > 0 && strings.HasSuffix(outcome.Errors[0].Message, e.Message) {
			continue
		}
		sentence := fmt.Sprintf("%s logged this error %d times, from %s on: %s", e.Process, e.Count, wording.Seconds(e.First.Seconds()), e.Message)
		// Some logs have only whole seconds.
		if trigger != nil && e.First.Seconds()+1 < trigger.sent {
			older = append(older, sentence)
		} else {
			fresh = append(fresh, sentence)
		}
	}
	return fresh, older
}

func (in *investigator) adviceOnContainers() string {
	const rule = `Unless its image is mapped, only a pod rule's "run" or a plain shell command ends it`
	if slices.ContainsFunc(in.run.Rulings, func(r trace.Ruling) bool { return r.Of == trace.OfPodRule && r.Standing == trace.Held }) {
		return rule + "."
	}
	return rule + ", and no rule covers it."
}

func tell(suspects []suspect) []string {
	var findings []string
	for _, s := range suspects[:min(len(suspects), mostSuspects)] {
		findings = append(findings, s.sentence)
	}
	if rest := len(suspects) - mostSuspects; rest > 0 {
		findings = append(findings, fmt.Sprintf("%s went wrong too.", wording.Count(rest, "more thing")))
	}
	return findings
}

// allClear is said only if nothing at all had gone wrong, however harmless it looks.
func allClear(suspects []suspect) string {
	if len(suspects) > 0 {
		return ""
	}
	return "No fault or failed write held it up. "
}

type silence struct {
	middle   float64
	sentence string
}

// longestSilence shows that a timer was running, and the write that ends it shows whose.
func (in *investigator) longestSilence(w window) silence {
	var longest, began float64
	var ender *trace.Request
	last := w.from
	for _, write := range in.writes {
		heartbeat := write.request.Resource == "nodes/status" || isChatter(write.request)
		// The check may see a write a moment before its caller has the answer.
		if heartbeat || !write.request.Succeeded() || write.answered < w.from || write.sent > w.to {
			continue
		}
		if write.sent-last > longest {
			longest, began, ender = write.sent-last, last, write.request
		}
		last = write.answered
	}
	switch {
	case w.to-last > longest:
		return silence{(last + w.to) / 2, fmt.Sprintf("Nobody wrote anything in its last %s.", wording.Seconds(w.to-last))}
	case ender == nil:
		return silence{w.from, "Writes went on throughout."}
	}
	return silence{began + longest/2, fmt.Sprintf("The longest silence was %s, from %s until %s.", wording.Seconds(longest), wording.Seconds(began), describeWrite(ender))}
}
