package chaos

import (
	"cmp"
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
	writes    []write
	processes []string
	// watches and webhooks have an entry for each step in which they carry something.
	watches  []stepUse[faults.WatchMatcher]
	webhooks []stepUse[string]
	quiet    []moment
	// busy has each process for each step in which it writes.
	busy []stepUse[string]
	// occupied is a node that runs a pod, at the first quiet moment that has one.
	occupied []nodeUse
	// listers are the processes whose informers begin with a list, which a stale API server could answer.
	listers []string
	// actions are those of the steps.
	actions []string
	// starts has the start of each of the scenario's steps, and then the end of the last.
	starts []time.Duration
}

// write is one request of a controller's.
type write struct {
	matcher faults.RequestMatcher
	process string
	// after is the latest moment that surely comes before it.
	after moment
	// earlier counts the others that the matcher takes from then on, and later those that follow.
	earlier, later int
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
	var writes []trace.Event
	// An outage across a step that writes would only refuse that step.
	var stepWrites bool
	for _, event := range events {
		switch r := event.Request; {
		case event.Step != nil && event.Step.State == trace.StepStarted && len(s.starts) <= steps:
			s.starts, s.actions = append(s.starts, event.At), append(s.actions, event.Step.Action)
			stepWrites = trace.StepWrites(event.Step.Action)
		case len(s.starts) == 0, len(s.starts) > steps && event.At > s.starts[steps]+checkers.Calm:
		case r != nil && r.IsWrite() && !slices.Contains([]string{"events", "leases", "serviceaccounts/token"}, r.Resource):
			writes = append(writes, event)
		case event.Webhook != nil && event.Webhook.Operation != "CONVERT" && !stepWrites:
			s.webhooks = addNew(s.webhooks, stepUse[string]{event.Webhook.Controller + "/" + event.Webhook.Name, s.stepAt(event.At)})
		}
	}
	s.findQuiet(writes)
	// A fault counts requests as they arrive, and the trace has them as they are answered.
	slices.SortFunc(writes, func(a, b trace.Event) int { return cmp.Compare(a.Request.ID, b.Request.ID) })
	s.findWrites(writes)
	s.findWatches(writes)
	s.findLeaders(events)
	s.findOccupied(events)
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

func processOf(r *trace.Request) string {
	process, _, _ := strings.Cut(r.From, "/")
	return process
}

func isController(r *trace.Request) bool {
	return strings.Contains(r.From, "/") && processOf(r) != reconcilers.APIServer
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

func (s *survey) findWrites(writes []trace.Event) {
	arrivals := map[faults.RequestMatcher][]time.Duration{}
	var burst, latest time.Duration
	for _, event := range writes {
		r, arrival := event.Request, event.At-event.Request.Took
		if arrival-latest >= quietGap {
			burst = arrival
		}
		if latest = arrival; !isController(r) {
			continue
		}
		w := write{
			matcher: faults.RequestMatcher{From: r.Caller(), Verb: r.Verb, Resource: r.Resource}, process: processOf(r),
			after: s.momentBefore(arrival, burst),
		}
		past, _ := slices.BinarySearch(arrivals[w.matcher], s.timeOf(w.after))
		w.earlier = len(arrivals[w.matcher]) - past
		arrivals[w.matcher] = append(arrivals[w.matcher], arrival)
		s.writes, s.processes = append(s.writes, w), addNew(s.processes, w.process)
		s.busy = addNew(s.busy, stepUse[string]{w.process, w.after.step})
	}
	later := map[faults.RequestMatcher]int{}
	for i, w := range slices.Backward(s.writes) {
		s.writes[i].later = later[w.matcher]
		later[w.matcher]++
	}
}

func (s *survey) findOccupied(events []trace.Event) {
	index := history.Of(events)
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
	s.writes = slices.DeleteFunc(slices.Clone(s.writes), func(w write) bool { return w.after.step < step })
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

// findWatches takes a process to watch what it writes. Most watches open before the trace begins.
func (s *survey) findWatches(writes []trace.Event) {
	parent := func(resource string) string {
		name, _, _ := strings.Cut(resource, "/")
		return name
	}
	var watched []faults.WatchMatcher
	for _, w := range s.writes {
		watched = addNew(watched, faults.WatchMatcher{From: w.process, Resource: parent(w.matcher.Resource)})
	}
	for _, event := range writes {
		for _, watch := range watched {
			if watch.Resource == parent(event.Request.Resource) {
				s.watches = addNew(s.watches, stepUse[faults.WatchMatcher]{watch, s.stepAt(event.At)})
			}
		}
	}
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
