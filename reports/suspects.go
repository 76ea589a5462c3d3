package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// never is the end of what was not over when the run ended.
var never = math.Inf(1)

// suspect is something that went wrong for a while: a streak of failed writes, a fault, a process or a node.
type suspect struct {
	from, until float64
	sentence    string
	// call is the ID of its first failed write, or 0.
	call int
	// selected says that it touched the type that the step selects, and planned that the scenario brought it about.
	selected, planned bool
	// stranger says that it touched only objects outside the step's family.
	stranger bool
	// onlyFailures says that it can explain why a step failed, but not why one was slow.
	onlyFailures bool
	// conflict says that it only made writes lose a race.
	conflict bool
	// leavesTraces says that a controller may be wrong about the cluster even after it is over.
	leavesTraces bool
}

func (s suspect) overlap(w window) float64 { return min(s.until, w.to) - max(s.from, w.from) }

// reaches says whether a moment is early enough to matter. A step takes no time, so what the next one does
// has the very moment at which an await was met.
func (w window) reaches(at float64) bool { return at < w.to || (w.failed && at == w.to) }

// suspects returns all that had gone wrong by the end of the window, the likeliest cause first.
func (in *investigator) suspects(w window) []suspect {
	all := slices.Concat(in.failedWrites(w), in.otherFaults(w), in.processes(w), in.nodes(w))
	all = slices.DeleteFunc(all, func(s suspect) bool { return !w.reaches(s.from) })
	slices.SortStableFunc(all, func(a, b suspect) int { return cmp.Compare(b.rank(), a.rank()) })
	return all
}

// rank is higher for the likelier cause. Each sign weighs more than all after it.
func (s suspect) rank() int {
	rank := 0
	for _, sign := range []bool{!s.stranger, s.selected, s.planned, s.until == never} {
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}

func (in *investigator) failedWrites(w window) []suspect {
	var suspects []suspect
	for _, s := range slices.Backward(in.streaks) {
		selected, stranger := w.family.Selects(s.subject()), w.family.Excludes(s.subject())
		if lost := w.failed && selected && !stranger && s.droppedConflict(); s.routine() && !lost {
			continue
		}
		found := suspect{
			from: s.failures[0].sent, until: never, sentence: s.tell(in.run), stranger: stranger, conflict: s.onlyConflicts(),
			call: s.failures[0].request.ID, selected: selected, planned: len(s.faults()) > 0,
			leavesTraces: slices.ContainsFunc(s.failures, func(a attempt) bool { return a.landed != nil }),
		}
		if s.success != nil {
			found.until = s.success.answered
		} else {
			// An await that was met did not need a write that had been given up before it.
			found.onlyFailures = s.lastFailure().answered < w.from
		}
		if found.until >= w.from || found.planned {
			suspects = append(suspects, found)
		}
	}
	return suspects
}

// processes are those that were down, paused or stalled.
func (in *investigator) processes(w window) []suspect {
	var suspects []suspect
	for i, event := range in.events {
		p, at := event.Process, event.At.Seconds()
		if p == nil || at < 0 || !w.reaches(at) {
			continue
		}
		s := suspect{from: at, until: never, planned: p.State != trace.ProcessExited, leavesTraces: true}
		switch p.State {
		case trace.ProcessPaused, trace.ProcessStalled:
			s.until = at + p.For.Seconds()
			s.sentence = fmt.Sprintf("%s was %s at %s, for %s.", p.Name, p.State, wording.Seconds(at), wording.Seconds(p.For.Seconds()))
		case trace.ProcessKilled, trace.ProcessExited:
			s.sentence = p.Name + " was killed at " + wording.Seconds(at)
			if p.State == trace.ProcessExited {
				s.sentence = p.Name + " exited at " + wording.Seconds(at)
			}
			if ready := readyAgain(in.events[i:], p.Name); ready != never {
				s.until = in.backAtWork(p.Name, ready)
				s.sentence += ", and was ready again at " + wording.Seconds(ready)
			}
			s.sentence += "."
		default:
			continue
		}
		suspects = append(suspects, s)
	}
	return suspects
}

func readyAgain(events []trace.Event, process string) float64 {
	for _, event := range events {
		if p := event.Process; p != nil && p.Name == process && p.State == trace.ProcessReady {
			return event.At.Seconds()
		}
	}
	return never
}

// backAtWork is a replica's first write after it got ready, since it may have to win an election first.
func (in *investigator) backAtWork(process string, ready float64) float64 {
	const longestElection = 30.0
	for _, write := range in.writes {
		if write.request.From == process && !isChatter(write.request) && write.sent >= ready {
			return min(write.sent, ready+longestElection)
		}
	}
	return ready
}

// nodes are those that a step took out of service. Its summary is the node's name and state.
func (in *investigator) nodes(w window) []suspect {
	var suspects []suspect
	for i, step := range in.run.Steps {
		node, state, _ := strings.Cut(step.Summary, " ")
		if step.Action != "node" || state == "up" || step.State != trace.StepPassed {
			continue
		}
		s := suspect{from: step.AtSeconds, until: never, planned: true, stranger: w.family.Avoids(node, w.to)}
		s.onlyFailures = s.stranger
		s.sentence = fmt.Sprintf("The node %s was %s from %s (%s)", node, state, wording.Seconds(s.from), step.Label())
		later := in.run.Steps[i+1:]
		if next := slices.IndexFunc(later, func(s Step) bool { return s.Action == "node" && strings.HasPrefix(s.Summary, node+" ") }); next >= 0 {
			s.until = later[next].AtSeconds
			s.sentence += " until " + wording.Seconds(s.until)
		}
		if state != "notReady" {
			s.sentence += ", so its kubelet reported and removed no pod"
		}
		s.sentence += "."
		suspects = append(suspects, s)
	}
	return suspects
}
