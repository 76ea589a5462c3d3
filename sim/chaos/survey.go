package chaos

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/action"
	"github.com/lockstep/lockstep/reconcilers"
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
	// starts has the start of each of the scenario's steps, and then the end of the last.
	starts []time.Duration
}

// write is one request of a controller's.
type write struct {
	matcher faults.RequestMatcher
	process string
	// earlier and later count the others that the matcher takes.
	earlier, later int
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
)

func surveyOf(events []trace.Event, steps int) survey {
	var s survey
	var writes []trace.Event
	// An outage across a step that writes would only refuse that step.
	var stepWrites bool
	for _, event := range events {
		switch r := event.Request; {
		case event.Step != nil && event.Step.State == trace.StepStarted && len(s.starts) <= steps:
			s.starts = append(s.starts, event.At)
			stepWrites = action.Writes(event.Step.Action)
		case len(s.starts) == 0:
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

func (s *survey) findWrites(writes []trace.Event) {
	counts := map[faults.RequestMatcher]int{}
	for _, event := range writes {
		r := event.Request
		if !isController(r) {
			continue
		}
		matcher := faults.RequestMatcher{From: r.Caller(), Verb: r.Verb, Resource: r.Resource}
		s.writes = append(s.writes, write{matcher: matcher, process: processOf(r), earlier: counts[matcher]})
		s.processes = addNew(s.processes, processOf(r))
		counts[matcher]++
	}
	for i, w := range s.writes {
		s.writes[i].later = counts[w.matcher] - w.earlier - 1
	}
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
