package chaos

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// observe plays a request, and returns its trace too. It keeps no file.
func (s *search) observe(ctx context.Context, request Request) (run reports.Run, events []trace.Event, err error) {
	if request.Out, err = os.MkdirTemp(s.Out, ".run-"); err != nil {
		return run, nil, err
	}
	defer os.RemoveAll(request.Out)
	if run, err = s.run(ctx, request); err == nil && run.Dir != "" {
		events, err = run.ReadTrace()
	}
	return run, events, err
}

const noEndState = "the steps fail both after a late start and with slow writes, so it is unknown which fields vary by themselves; " +
	"let them await states that last"

const forEver = time.Duration(math.MaxInt64)

// learnEndState takes the trace of the clean run, and adds runs with other seeds: one that begins later, and one with
// slow writes. It returns how many it played. What differs among them, or still changes, is nobody's fault.
func (s *search) learnEndState(ctx context.Context, sub *subject, clean []trace.Event) (runs int, err error) {
	const lateStart, slowWrites = 7 * time.Second, 150 * time.Millisecond
	states := []state{stateAt(clean, forEver), stateAt(clean, sub.survey.starts[len(sub.Steps)]+settling)}
	slow := faults.Fault{Request: &faults.RequestMatcher{Where: `verb in ["create", "update", "patch", "delete"]`}, Do: faults.Delay, By: duration(slowWrites)}
	for i, first := range []scenarios.Step{{Sleep: duration(lateStart)}, {Inject: &slow}} {
		scenario := sub.Scenario
		scenario.Never, scenario.Checkers, scenario.Steps = nil, nil, nil
		for _, step := range sub.Steps {
			scenario.Steps = append(scenario.Steps, ease(sub.Scenario, step, 0, settling)...)
		}
		slow.Name = freeName(scenario, "slow-writes")
		scenario.Steps = slices.Concat([]scenarios.Step{first}, scenario.Steps, []scenarios.Step{{Sleep: duration(settling)}})
		run, events, err := s.observe(ctx, Request{Scenario: scenario, Seed: s.Seed + uint64(i) + 1})
		if runs++; err != nil {
			return runs, err
		}
		if len(run.Steps) == len(scenario.Steps) {
			states = append(states, stateAt(events, forEver))
		}
	}
	if len(states) > 2 {
		sub.end = new(endStateOf(states...))
	}
	return runs, nil
}

// findListers restarts each process of the survey, once for each cluster, to see how its informers begin.
func (s *search) findListers(ctx context.Context, sub *subject) error {
	for _, process := range sub.survey.processes {
		if strings.Contains(process, "/") {
			continue
		}
		key := clusterOf(sub.Scenario) + process
		if _, known := s.lists[key]; !known {
			scenario := sub.Scenario
			scenario.Never, scenario.Checkers, scenario.Pods = nil, nil, nil
			scenario.Steps = []scenarios.Step{{Restart: &scenarios.ProcessChange{Process: process}}, {Sleep: duration(lateWrite)}}
			_, events, err := s.observe(ctx, Request{Scenario: scenario, Seed: s.Seed})
			if err != nil {
				return err
			}
			s.lists[key] = listsThenWatches(events, process)
		}
		if s.lists[key] {
			sub.survey.listers = append(sub.survey.listers, process)
		}
	}
	return nil
}

// listsThenWatches says whether most watches of a process follow a list. A streaming list is one request.
func listsThenWatches(events []trace.Event, process string) bool {
	listed, balance := map[string]bool{}, 0
	for _, event := range events {
		switch r := event.Request; {
		case r == nil || processOf(r) != process:
		case r.Verb == "list":
			listed[r.Resource] = true
		case r.Verb == "watch" && listed[r.Resource]:
			balance++
		case r.Verb == "watch":
			balance--
		}
	}
	return balance > 0
}
