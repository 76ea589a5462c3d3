package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kindname"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	// slowSeconds is the shortest await that gets an explanation.
	slowSeconds = 1.0
	// leastShare is how much of a wait a streak must cover to count. A retry after 5ms explains no second.
	leastShare = 0.1
	// mostStreaks bounds the failed writes in one explanation.
	mostStreaks = 4
)

// window is the time for which a step waited.
type window struct {
	from, to float64
	failed   bool
	// subject is the step's summary, which names what it waited for.
	subject string
	kinds   []trace.Kind
}

// investigator holds what a trace can tell about any of its steps.
type investigator struct {
	run       *Run
	writes    []attempt
	streaks   []*streak
	processes []trace.Event
}

// explain answers "why was it late?" for each slow await, and for the step that the run failed in.
func explain(events []trace.Event, run *Run) []Explanation {
	in := investigator{run: run, writes: writesOf(events)}
	in.streaks = streaksOf(in.writes)
	for _, event := range events {
		if event.Process != nil && event.At >= 0 {
			in.processes = append(in.processes, event)
		}
	}
	var explanations []Explanation
	for _, await := range run.Awaits {
		if !await.Failed && await.Seconds >= slowSeconds {
			w := window{from: await.AtSeconds - await.Seconds, to: await.AtSeconds, subject: await.Summary}
			explanations = append(explanations, in.explain(await.Name, w))
		}
	}
	if len(run.Steps) > 0 && (run.Verdict == trace.Failed || run.Verdict == trace.Reproduced) {
		if last := run.Steps[len(run.Steps)-1]; last.State != trace.StepPassed {
			w := window{from: last.AtSeconds, to: run.SimulatedSeconds, failed: true, subject: last.Summary + " " + run.Expected}
			if e := in.explain(cmp.Or(run.FailedAt, last.Label()), w); e.Faulted || last.Action == "await" {
				explanations = append(explanations, e)
			}
		}
	}
	return explanations
}

func (in *investigator) explain(step string, w window) Explanation {
	w.kinds = in.run.Kinds
	findings := append(in.failedWrites(w), in.otherFaults(w)...)
	findings = append(findings, in.interruptions(w)...)
	e := Explanation{Step: step, Seconds: between(w.from, w.to), Failed: w.failed, Faulted: len(findings) > 0, Findings: findings}
	if !e.Faulted {
		e.Findings = []string{in.longestSilence(w)}
	}
	return e
}

// failedWrites tells the streaks that can have held the step up.
func (in *investigator) failedWrites(w window) []string {
	var suspects []*streak
	for _, s := range in.streaks {
		overlap := min(s.end(), w.to) - max(s.failures[0].sent, w.from)
		during := overlap >= (w.to-w.from)*leastShare || (overlap >= 0 && s.success == nil)
		givenUp := w.failed && s.success == nil
		// A faulted write that was retried before a failed step began may still have left the wrong state.
		faultedEarlier := w.failed && len(s.faults()) > 0
		if faultedEarlier || ((during || givenUp) && !s.routine()) || (givenUp && s.droppedConflict() && w.concerns(s)) {
			suspects = append(suspects, s)
		}
	}
	slices.SortStableFunc(suspects, func(a, b *streak) int {
		return cmp.Or(cmp.Compare(w.suspicion(b), w.suspicion(a)), cmp.Compare(b.end(), a.end()))
	})
	var findings []string
	for _, s := range suspects[:min(len(suspects), mostStreaks)] {
		findings = append(findings, s.tell(in.run))
	}
	if rest := len(suspects) - mostStreaks; rest > 0 {
		findings = append(findings, fmt.Sprintf("Writes to %s failed too.", text.Count(rest, "more object")))
	}
	return findings
}

// concerns says whether the step names the type of object that the streak wrote to, as in "job/train" or
// "workloads".
func (w window) concerns(s *streak) bool {
	resource, _, _ := strings.Cut(s.failures[0].request.Resource, "/")
	name := w.subject[:strings.IndexAny(w.subject+" ", " /:")]
	kind, _ := kindname.Find(append(slices.Clip(w.kinds), kindname.Guess(name)), name)
	return resource == kind.Resource || resource == name
}

// suspicion ranks writes to the awaited type first, then those that a fault took, then those given up.
func (w window) suspicion(s *streak) int {
	rank := 0
	for _, sign := range []bool{w.concerns(s), len(s.faults()) > 0, s.success == nil} {
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}

// otherFaults tells of those that fired without failing a write: delays, holds, and faults on watches.
func (in *investigator) otherFaults(w window) []string {
	var findings []string
	for _, fault := range in.run.Faults {
		over := fault.HealedAtSeconds != nil && *fault.HealedAtSeconds < w.from
		if fault.Fired == 0 || fault.AtSeconds > w.to || (over && !w.failed) || in.failedAWrite(fault.Name) {
			continue
		}
		finding := fmt.Sprintf("The run had %s, which fired on %s.", in.run.describeFault(fault.Name, fault.AtSeconds), text.Count(fault.Fired, "call"))
		if slowest := in.slowestWriteUnder(fault.Name); slowest != nil {
			finding += fmt.Sprintf(" Under it, %s waited %s for its answer.", describeWrite(slowest), text.Seconds(slowest.Took.Seconds()))
		}
		findings = append(findings, finding)
	}
	return findings
}

func (in *investigator) failedAWrite(fault string) bool {
	return slices.ContainsFunc(in.streaks, func(s *streak) bool { return slices.Contains(s.faults(), fault) })
}

func (in *investigator) slowestWriteUnder(fault string) *trace.Request {
	var slowest *trace.Request
	for _, write := range in.writes {
		if write.fault == fault && write.request.Took.Seconds() >= slowSeconds && (slowest == nil || write.request.Took > slowest.Took) {
			slowest = write.request
		}
	}
	return slowest
}

// interruptions tells of the processes that were down or stalled during the window.
func (in *investigator) interruptions(w window) []string {
	var findings []string
	for i, event := range in.processes {
		process, at := event.Process, event.At.Seconds()
		if process.State == trace.ProcessStarted || process.State == trace.ProcessReady || process.State == trace.ProcessRetired || at > w.to {
			continue
		}
		verb := "was " + string(process.State)
		if process.State == trace.ProcessExited {
			verb = "exited"
		}
		finding := fmt.Sprintf("%s %s at %s", process.Name, verb, text.Seconds(at))
		back := slices.IndexFunc(in.processes[i:], func(e trace.Event) bool {
			return e.Process.Name == process.Name && e.Process.State == trace.ProcessReady
		})
		if back < 0 {
			findings = append(findings, finding+".")
		} else if ready := in.processes[i+back].At.Seconds(); ready >= w.from || w.failed {
			findings = append(findings, finding+", and was ready again at "+text.Seconds(ready)+".")
		}
	}
	return findings
}

// longestSilence is the finding when nothing went wrong. A long silence means that a timer was running,
// and the write that ends it shows whose.
func (in *investigator) longestSilence(w window) string {
	var longest, began float64
	var ender *trace.Request
	last := w.from
	for _, write := range in.writes {
		heartbeat := write.request.Resource == "nodes/status"
		// The check may see a write a moment before its caller has the answer.
		if heartbeat || !write.request.Succeeded() || write.answered < w.from || write.sent > w.to {
			continue
		}
		if write.sent-last > longest {
			longest, began, ender = write.sent-last, last, write.request
		}
		last = write.answered
	}
	const opening = "No fault or failed write held it up. "
	switch {
	case w.to-last > longest:
		return opening + fmt.Sprintf("Nobody wrote anything in its last %s.", text.Seconds(w.to-last))
	case ender == nil:
		return strings.TrimSpace(opening)
	}
	return opening + fmt.Sprintf("The longest silence was %s, from %s until %s.", text.Seconds(longest), text.Seconds(began), describeWrite(ender))
}
