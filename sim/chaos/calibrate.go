package chaos

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// observed is a run with its trace.
type observed struct {
	reports.Run
	events   []trace.Event
	restless bool
}

func (s *subject) observe(ctx context.Context, request Request) (o observed, err error) {
	request.OnTrace = func(events []trace.Event, restless bool) { o.events, o.restless = events, restless }
	o.Run, err = s.run(ctx, request)
	return o, err
}

// lastActivity is when a controller last asked for anything or an object changed, housekeeping aside.
func lastActivity(events []trace.Event) time.Duration {
	for _, event := range slices.Backward(events) {
		r, object := event.Request, event.Object
		if r != nil && isController(r) && isFaultable(r) && r.Resource != "nodes" || object != nil && !isHousekeepingKind(object.Kind) {
			return event.At
		}
	}
	return 0
}

func isHousekeepingKind(kind string) bool {
	return kind == "Event" || kind == "Lease" || kind == "Node"
}

const noEndState = "the steps fail both after a late start and with slow writes, so it is unknown which fields vary by themselves; " +
	"let them await states that last"

const forEver = time.Duration(math.MaxInt64)

const isWrite = `verb in ["create", "update", "patch", "delete"] && resource != "leases"`

// slowWrites changes the order of what controllers do, and harms none.
func slowWrites() faults.Fault {
	return faults.Fault{Name: "slow-writes", Request: &faults.RequestMatcher{Where: isWrite}, Do: faults.Delay, By: duration(150 * time.Millisecond)}
}

// learnEndState takes the trace of the clean run, and adds runs with other seeds: one that begins later, and one with
// slow writes. It returns how many it played. What differs among them, or still changes, is nobody's fault.
func (s *subject) learnEndState(ctx context.Context, clean []trace.Event) (runs int, err error) {
	const lateStart = 7 * time.Second
	states := []state{stateAt(clean, forEver), stateAt(clean, s.survey.starts[len(s.Steps)]+settling)}
	s.deeds = s.deedsOf(clean)
	slow := slowWrites()
	for i, first := range []scenarios.Step{{Sleep: duration(lateStart)}, {Inject: &slow}} {
		scenario := s.Scenario
		scenario.Never, scenario.Checkers, scenario.Steps = nil, nil, nil
		for _, step := range s.Steps {
			scenario.Steps = append(scenario.Steps, ease(s.Scenario, step, 0, settling)...)
		}
		slow.Name = freeName(scenario, slow.Name)
		scenario.Steps = slices.Concat([]scenarios.Step{first}, scenario.Steps, []scenarios.Step{{Sleep: duration(settling)}})
		run, err := s.observe(ctx, Request{Scenario: scenario, Seed: s.search.Seed + uint64(i) + 1})
		runs++
		if err != nil {
			return runs, err
		}
		if len(run.Steps) == len(scenario.Steps) {
			states = append(states, stateAt(run.events, forEver))
			s.deeds = slices.DeleteFunc(s.deeds, func(d deed) bool { return d.missingIn(run.events) != nil })
		}
	}
	if len(states) > 2 {
		s.end = new(endStateOf(states...))
	}
	return runs, nil
}
