package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/internal/play/outline"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// gather returns the evidence of a run whose steps ended with err.
func (p *player) gather(ctx context.Context, err error) judge.Evidence {
	p.fetch(true)
	e := judge.Evidence{Stop: stopOf(ctx, err), Reproduces: p.run.Reproduces, Checkers: p.run.Checkers}
	expected := e.Stop != nil && e.Stop.At == e.Reproduces && (e.Stop.Cause == judge.Check || e.Stop.Cause == judge.Rejection)
	if expected && p.run.Instead != nil {
		if e.OtherState, err = p.otherState(ctx, *e.Stop); err != nil {
			e.Stop = stopOf(ctx, err)
		}
	}

	// A mistake in the scenario outranks whatever came of it.
	mayBlame := e.Stop == nil || e.Stop.Cause == judge.Check || e.Stop.Cause == judge.Rejection
	whole := e.Stop == nil
	blame := func(at place, find func() error) {
		if mayBlame {
			if mistake := find(); mistake != nil {
				e.Stop, mayBlame = stopOf(ctx, locate(at, mistake)), false
			}
		}
	}
	addCheck := func(of trace.Subject, at place, check *scenarios.Check, reached bool) {
		watch := p.watches[check]
		claim := judge.Claim{Of: of, Name: at.name, Doubt: p.misaimed[at.name], Unreached: !reached || watch == nil && check != nil}
		if watch != nil {
			blame(at, func() error { return watch.Mistake(ctx, whole) })
		}
		if watch != nil && reached {
			exercise := watch.Exercise(of == trace.OfNever)
			claim.Doubt, claim.Unused, claim.Kind, claim.Absent = exercise.Doubt, exercise.Unused, exercise.Kind, exercise.Absent
		}
		e.Claims = append(e.Claims, claim)
	}
	for i := range p.steps {
		step, at := &p.steps[i], p.placeOf(i)
		if outline.CheckOf(step) != nil || step.Await != nil || step.Rejected != "" || p.misaimed[at.name] != "" {
			addCheck(trace.OfStep, at, outline.CheckOf(step), i < p.passed)
		}
	}
	if p.run.Instead != nil {
		addCheck(trace.OfStep, insteadPlace, p.run.Instead, expected)
	}
	for i, n := range p.run.Never {
		addCheck(trace.OfNever, place{n.Name, n.Line}, &p.run.Never[i].Check, true)
	}
	for _, fault := range p.injected {
		claim := p.claimOfFault(fault)
		if e.Claims = append(e.Claims, claim); claim.Unfired != nil || claim.Unused != "" {
			blame(place{fault.Name, fault.line}, func() error { return p.kinds.CheckMatcher(ctx, fault.matcher(), whole) })
		}
	}
	for _, step := range p.steps[p.passed:] {
		if step.Inject != nil {
			e.Claims = append(e.Claims, judge.Claim{Of: trace.OfFault, Name: step.Inject.Name, Unreached: true})
		}
	}
	for _, use := range p.Kubelet.RuleUses() {
		e.Claims = append(e.Claims, claimOfRule(use))
	}
	e.Notes = p.world.Notes()
	if p.Unmodelled != nil {
		e.Unmodelled = p.Unmodelled()
	}
	for _, undecided := range p.Kubelet.Undecided() {
		e.Claims = append(e.Claims, judge.Claim{Of: trace.OfContainer, Name: undecided.Container, Doubt: undecided.Reason})
		e.Unmodelled = slices.DeleteFunc(e.Unmodelled, func(note string) bool { return note == undecided.String() })
	}
	if p.NeverRun != nil {
		notes, absent := p.NeverRun()
		e.Notes = append(e.Notes, notes...)
		// Neither a pass nor a known bug means anything without the controller. Any other failure may be why it is missing.
		if absent != nil && (whole || expected) && mayBlame {
			e.Stop = judge.StopOf(absent)
		}
	}
	return e
}

var insteadPlace = place{name: "instead"}

// otherState returns nil if the state is the one that the scenario expects of its known bug.
func (p *player) otherState(ctx context.Context, stop judge.Stop) (*judge.Stop, error) {
	p.nevers = nil
	watch, err := p.open(ctx, insteadPlace, p.run.Instead)
	if err != nil || watch.Holds() {
		return nil, err
	}
	stop.Message += ", as expected, but the state is not the one that \"instead\" describes"
	stop.Expected, stop.Found = p.describe(*p.run.Instead), watch.Found()
	return &stop, nil
}

func claimOfRule(use node.RuleUse) judge.Claim {
	claim := judge.Claim{Of: trace.OfPodRule, Name: use.Name}
	switch {
	case use.Failure != nil:
		claim.Doubt = fmt.Sprintf("its where could never be evaluated (%v)", use.Failure)
	case !use.Covered:
		claim.Unused = "it covered no container"
	}
	return claim
}
