package chaos

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

// survey is what a clean run shows that there is to disturb.
type survey struct {
	calls     []placedCall
	processes []string
	// watches and webhooks have an entry for each step in which they carry something.
	watches  []stepUse[faults.WatchMatcher]
	webhooks []stepUse[string]
	quiet    []moment
	// busy has each process for each step in which it writes.
	busy []stepUse[string]
	// occupied is a node that runs a pod, at the first quiet moment that has one.
	occupied []nodeUse
	// actions are those of the steps.
	actions []string
	// starts has the start of each of the scenario's steps, and then the end of the last.
	starts []time.Duration
}

// placedCall is a call, and how a fault finds it.
type placedCall struct {
	call
	// after is the latest moment that surely comes before it, and earlier counts what its matcher takes from then on.
	after   moment
	earlier int
}

type nodeUse struct {
	name string
	at   moment
}

type stepUse[T comparable] struct {
	target T
	step   int
}

type moment struct {
	step   int
	offset time.Duration
}

const (
	// A gap of quietGap between writes is a quiet period, and is entered by quietOffset.
	quietGap    = time.Second
	quietOffset = 500 * time.Millisecond
	// leeway is how much sooner a write may come in another run.
	leeway = 20 * time.Millisecond
)

func surveyOf(events []trace.Event, steps int) survey {
	var s survey
	var played, writes []trace.Event
	// An outage across a step that writes would only refuse that step.
	var stepWrites bool
	for _, event := range events {
		if event.Step != nil && event.Step.State == trace.StepStarted && len(s.starts) <= steps {
			s.starts = append(s.starts, event.At)
			s.actions = append(s.actions, event.Step.Action)
			stepWrites = trace.StepWrites(event.Step.Action)
		}
		if len(s.starts) == 0 || len(s.starts) > steps && event.At > s.starts[steps]+checkers.Calm {
			continue
		}
		played = append(played, event)
		switch r := event.Request; {
		case r != nil && r.IsWrite() && !isHousekeeping(r):
			writes = append(writes, event)
		case event.Webhook != nil && event.Webhook.Operation != "CONVERT" && !stepWrites:
			s.webhooks = addNew(s.webhooks, stepUse[string]{event.Webhook.Controller + "/" + event.Webhook.Name, s.stepAt(event.At)})
		}
	}
	index := history.Of(events)
	s.findQuiet(writes)
	s.placeCalls(callsIn(played, index.Versions), writes)
	s.findWatches(played)
	s.findLeaders(events)
	s.findOccupied(index)
	return s
}

func addNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// stepAt returns the number of steps for a time after the last.
func (s *survey) stepAt(at time.Duration) int {
	next, _ := slices.BinarySearch(s.starts, at+1)
	return max(next-1, 0)
}

func (s *survey) lengthOf(step int) time.Duration {
	if step+1 >= len(s.starts) {
		return 0
	}
	return s.starts[step+1] - s.starts[step]
}

func (s *survey) timeOf(m moment) time.Duration { return s.starts[m.step] + m.offset }

// momentBefore takes the arrival of a write, and that of the first of its burst. The later a fault is injected, the
// more of the run its plan shares with others.
func (s *survey) momentBefore(arrival, burst time.Duration) moment {
	step := s.stepAt(arrival)
	for step > 0 && !trace.StepActs(s.actions[step]) && arrival-s.starts[step] < leeway {
		step--
	}
	if waits := s.actions[step] == "await" || s.actions[step] == "sleep"; waits && burst-s.starts[step] >= quietGap {
		return moment{step, (burst - s.starts[step] - quietOffset).Truncate(100 * time.Millisecond)}
	}
	return moment{step: step}
}

// placeCalls takes anybody's writes too, which come in bursts.
func (s *survey) placeCalls(calls []call, writes []trace.Event) {
	var bursts []time.Duration
	for i, event := range writes {
		if arrival := event.At - event.Request.Took; i == 0 || arrival-writes[i-1].At >= quietGap {
			bursts = append(bursts, arrival)
		}
	}
	tally := tallyOf(calls)
	for _, c := range calls {
		var burst time.Duration
		if next, _ := slices.BinarySearch(bursts, c.arrival+1); next > 0 {
			burst = bursts[next-1]
		}
		after := s.momentBefore(c.arrival, burst)
		s.calls = append(s.calls, placedCall{c, after, tally.before(c, s.timeOf(after))})
		if c.IsWrite() {
			s.processes = addNew(s.processes, processOf(c.Request))
			s.busy = addNew(s.busy, stepUse[string]{processOf(c.Request), after.step})
		}
	}
}

// lastAct returns the latest step up to a time that does more than look and wait.
func (s *survey) lastAct(at time.Duration) int {
	step := s.stepAt(at)
	for step > 0 && !trace.StepActs(s.actions[step]) {
		step--
	}
	return step
}

// actsWithin reports whether a step acts soon after a time, with no await between them that a delay would prolong.
func (s *survey) actsWithin(at, length time.Duration) bool {
	for step := s.stepAt(at); step < len(s.starts)-1 && s.starts[step] < at+length && s.actions[step] != "await"; step++ {
		if s.starts[step] > at && trace.StepActs(s.actions[step]) {
			return true
		}
	}
	return false
}

func (s *survey) findOccupied(index *history.Index) {
	for _, at := range s.quiet {
		for _, object := range index.AliveAt(s.timeOf(at)) {
			var pod corev1.Pod
			if object.Kind == "Pod" && json.Unmarshal(object.Content, &pod) == nil && pod.Status.Phase == corev1.PodRunning {
				s.occupied = []nodeUse{{pod.Spec.NodeName, at}}
				return
			}
		}
	}
}

// from leaves out what comes before a step.
func (s survey) from(step int) *survey {
	s.calls = slices.DeleteFunc(slices.Clone(s.calls), func(c placedCall) bool { return c.after.step < step })
	s.quiet = slices.DeleteFunc(slices.Clone(s.quiet), func(m moment) bool { return m.step < step })
	s.watches, s.webhooks, s.busy = usesFrom(s.watches, step), usesFrom(s.webhooks, step), usesFrom(s.busy, step)
	return &s
}

func usesFrom[T comparable](uses []stepUse[T], step int) []stepUse[T] {
	return slices.DeleteFunc(slices.Clone(uses), func(use stepUse[T]) bool { return use.step < step })
}

// findLeaders adds the leader of each process whose replicas compete for a Lease. A failover leaves the work to
// a follower's old caches, which a restart of all replicas would not.
func (s *survey) findLeaders(events []trace.Event) {
	rivals := map[string][]string{}
	for _, event := range events {
		if r := event.Request; r != nil && r.Resource == "leases" && r.Name != "" && isController(r) {
			rivals[path.Dir(r.From)] = addNew(rivals[path.Dir(r.From)], r.From)
		}
	}
	for _, process := range s.processes {
		for _, program := range slices.Sorted(maps.Keys(rivals)) {
			if len(rivals[program]) > 1 && strings.HasPrefix(program+"/", process+"/") {
				s.processes = append(s.processes, program+"/leader")
			}
		}
	}
}

// findWatches leaves out the processes that write nothing, and what the control plane only reads: it watches all there is.
func (s *survey) findWatches(events []trace.Event) {
	written := map[faults.WatchMatcher]bool{}
	for _, c := range s.calls {
		if c.IsWrite() {
			written[faults.WatchMatcher{From: processOf(c.Request), Resource: parentOf(c.Resource)}] = true
		}
	}
	for _, event := range events {
		if event.Watch == nil || event.Watch.To == "" || slices.Contains([]string{"events", "leases", "nodes"}, event.Watch.Resource) {
			continue
		}
		watch := faults.WatchMatcher{From: parentOf(event.Watch.To), Resource: event.Watch.Resource}
		if written[watch] || slices.Contains(s.processes, watch.From) && !isControlPlane(watch.From) {
			s.watches = addNew(s.watches, stepUse[faults.WatchMatcher]{watch, s.stepAt(event.At)})
		}
	}
}

func isControlPlane(process string) bool {
	return slices.Contains(reconcilers.ControlPlane(), parentOf(process))
}

func (s *survey) findQuiet(writes []trace.Event) {
	for i, event := range writes {
		if i+1 == len(writes) || writes[i+1].At-event.At >= quietGap {
			at := event.At + quietOffset
			step := s.stepAt(at)
			s.quiet = append(s.quiet, moment{step, (at - s.starts[step]).Round(time.Millisecond)})
		}
	}
}
