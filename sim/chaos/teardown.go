package chaos

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// A scenario that ends by deleting what it has made also deletes the harm that a fault has done to it. So a plan that
// is over by then is played, and judged, without the teardown.

// teardownOf returns the first of the deletions that no other change follows, or 0 if nothing comes before one.
func teardownOf(steps []scenarios.Step) (first int) {
	for i, step := range slices.Backward(steps) {
		switch {
		case step.Delete != nil:
			first = i
		case trace.StepActs(step.Action()):
			return first
		}
	}
	return 0
}

// learnStanding leaves standing nil if the variant has no teardown, or does not pass without it. Broken has the
// checkers that object even to its clean run.
func (s *subject) learnStanding(ctx context.Context, variant Standalone, record *Record) (shorter Standalone, broken []string, err error) {
	first := teardownOf(variant.Steps)
	if first == 0 {
		return variant, nil, nil
	}
	variant.Steps = slices.Clip(variant.Steps[:first])
	standing := &subject{Standalone: variant, search: s.search, run: s.run, isAudited: s.isAudited}
	broken, own, err := standing.learn(ctx)
	record.Simulations += own.Simulations
	if err != nil || own.Verdict != Clean || standing.end == nil {
		return variant, nil, err
	}
	s.standing = standing
	return variant, broken, nil
}

// stageFor returns the subject on which a plan is played.
func (s *subject) stageFor(p plan) *subject {
	if s.standing == nil {
		return s
	}
	teardown := len(s.standing.Steps)
	for _, d := range p {
		if d.before >= teardown {
			return s
		}
		isAwaited := slices.Contains(s.survey.actions[d.before:teardown], "await")
		if !isAwaited && s.survey.timeOf(moment{d.before, d.after})+lingers(d.step) > s.survey.starts[teardown] {
			return s
		}
	}
	return s.standing
}

// teardownAt is a step that no plan reaches if there is no teardown.
func (s *subject) teardownAt() int {
	if s.standing == nil {
		return len(s.Steps) + 1
	}
	return len(s.standing.Steps)
}
