// Package specs cuts the trace of a test package into one for each spec, which reads like that of a scenario.
package specs

import (
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
)

// Part is one spec of a trace.
type Part struct {
	// Spec is its last event.
	trace.Spec
	// Began counts from the start of the whole trace, and so do Decided and Ended. Decided is Ended if the trace does not say.
	Began, Decided, Ended time.Duration

	whole *whole
	// These are places among the events.
	first, decided, last int
}

type whole struct {
	events []trace.Event
	*history.Index
}

// Split returns the specs in the order in which they started. A parallel test begins when it goes on.
func Split(events []trace.Event) []Part {
	w := &whole{events: events, Index: history.Of(events)}
	var parts []Part
	for i, event := range events {
		spec := event.Spec
		if spec == nil || spec.Number < 1 || spec.Number > len(parts)+1 {
			continue
		}
		if spec.Number > len(parts) {
			parts = append(parts, Part{whole: w, first: i})
		}
		part := &parts[spec.Number-1]
		switch spec.State {
		case trace.SpecStarted:
			part.first = i
		case trace.SpecDecided:
			part.decided = i
		}
		part.Spec, part.last = *spec, i
	}
	for i := range parts {
		part := &parts[i]
		if part.decided < part.first {
			part.decided = part.last
		}
		part.Began, part.Decided, part.Ended = events[part.first].At, events[part.decided].At, events[part.last].At
	}
	return parts
}

// The steps of a spec's own trace, and the action of both.
const (
	Action  = "spec"
	Body    = "the spec"
	CleanUp = "clean-up"
)

// UntilDecided returns the spec's trace up to the moment when it was decided. Time counts from its start. Before that
// come the objects that then change, and for a spec that failed all the others, each as it was at the start.
func (p Part) UntilDecided() []trace.Event {
	header := p.whole.events[0]
	own := *header.Header
	own.Suite = nil
	events := []trace.Event{{Header: &own}}
	for _, i := range p.earlierVersions() {
		version := p.whole.events[i]
		version.At = min(version.At-p.Began, -1)
		events = append(events, version)
	}
	step := trace.Step{Number: 1, Name: Body, Action: Action, Summary: p.Name, State: trace.StepStarted}
	events = append(events, trace.Event{Origin: header.Origin.Add(p.Began), Step: new(step)})
	events = p.appendRange(events, p.first, p.decided)
	step.State = trace.StepPassed
	if p.Troubled() {
		step.State = trace.StepFailed
	}
	return tellServersApart(append(events, trace.Event{At: p.Decided - p.Began, Step: &step}))
}

// Whole is UntilDecided, and then what followed until the spec had ended.
func (p Part) Whole() []trace.Event {
	decided := p.Decided - p.Began
	p.decided, p.Decided = p.last, p.Ended
	events := p.UntilDecided()
	if decided == p.Ended-p.Began {
		return events
	}
	end := events[len(events)-1]
	started := trace.Step{Number: 2, Name: CleanUp, Action: Action, Summary: CleanUp, State: trace.StepStarted}
	passed := started
	passed.State = trace.StepPassed
	events[len(events)-1].Step = &passed
	after := slices.IndexFunc(events, func(event trace.Event) bool { return event.At > decided })
	return slices.Insert(events, after, trace.Event{At: decided, Step: end.Step}, trace.Event{At: decided, Step: &started})
}

// Troubled says that the spec has failed, if only at first.
func (p Part) Troubled() bool { return p.State == trace.SpecFailed || p.Flaky }

func (p Part) appendRange(events []trace.Event, from, to int) []trace.Event {
	for _, event := range p.whole.events[from:to] {
		// No report reads what a watcher was sent, and that is most of a trace.
		if event.Spec == nil && event.Watch == nil {
			event.At -= p.Began
			events = append(events, event)
		}
	}
	return events
}

// earlierVersions returns places among the events, in their order.
func (p Part) earlierVersions() (places []int) {
	if p.Troubled() {
		for _, o := range p.whole.Objects {
			later := sort.Search(len(o.Versions), func(i int) bool { return o.Versions[i].Place >= p.first })
			if later > 0 && !o.Versions[later-1].Deleted {
				places = append(places, o.Versions[later-1].Place)
			}
		}
	} else {
		for _, v := range p.whole.Between(p.first, p.decided) {
			if v.Previous != nil && v.Previous.Place < p.first {
				places = append(places, v.Previous.Place)
			}
		}
	}
	slices.Sort(places)
	return places
}

// tellServersApart puts the number of its API server into each name and version, if a spec has used several.
func tellServersApart(events []trace.Event) []trace.Event {
	servers := map[int]bool{}
	for _, event := range events {
		if event.At >= 0 && (event.Object != nil || event.Request != nil && event.Request.Resource != "") {
			servers[event.Server] = true
		}
	}
	if len(servers) < 2 {
		return events
	}
	for i, event := range events {
		mark := func(word string) string {
			if word == "" {
				return ""
			}
			return word + "@server" + strconv.Itoa(event.Server)
		}
		if event.Object != nil {
			object := *event.Object
			object.Name, object.ResourceVersion = mark(object.Name), mark(object.ResourceVersion)
			events[i].Object = &object
		}
		if event.Request != nil {
			request := *event.Request
			request.Name, request.ResourceVersion = mark(request.Name), mark(request.ResourceVersion)
			events[i].Request = &request
		}
	}
	return events
}
