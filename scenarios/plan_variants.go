package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// shared is what the variants have in common, once the scenario's own parts have been checked.
type shared struct {
	steps       []plannedStep
	nevers      []func(*scope)
	instead     []func(*scope)
	controllers []ControllerUse
	programs    programs
	nodes       []NodeGroup
}

// planVariants checks each variant by itself, since `only` changes what a step may refer to. A mistake is
// reported once, with the names of its variants unless all have it.
func (p *planner) planVariants(root place, steps []plannedStep, withSteps bool) []Run {
	common := shared{steps: steps, nevers: p.takePending(), programs: controlPlane(), nodes: nodesWithDefaults(p.Nodes)}
	if p.Instead != nil {
		p.checkCheck(p.root.key("instead"), *p.Instead)
		common.instead = p.takePending()
	}
	checkKubernetes(p.root.key("kubernetes"), p.Kubernetes)
	common.controllers = p.resolveControllers(p.root.key("controllers"), p.Controllers, common.programs)
	root.add(p.found...)

	variants := p.Variants
	if len(variants) == 0 {
		variants = []Variant{{}}
	}
	var runs []Run
	var inOrder Errors
	affected := map[Error][]string{}
	for i, variant := range variants {
		p.found = nil
		runs = append(runs, p.planVariant(i, variant, common, withSteps))
		for _, problem := range p.found {
			if affected[problem] == nil {
				inOrder = append(inOrder, problem)
			}
			affected[problem] = slices.Compact(append(affected[problem], variant.Name))
		}
		if len(inOrder) > maxErrors {
			break
		}
	}
	for _, problem := range inOrder {
		names := affected[problem]
		if len(names) < len(runs) && problem.File == p.File && !strings.HasPrefix(problem.Message, "variants[") {
			problem.Message += fmt.Sprintf(" (in variant %s)", strings.Join(names, ", "))
		}
		root.add(problem)
	}
	expectsFailure := func(run Run) bool { return run.Reproduces != "" && !slices.Contains(p.Checkers, run.Reproduces) }
	if p.Instead != nil && p.Reproduces == "" && !slices.ContainsFunc(runs, expectsFailure) {
		root.key("instead").failf("goes only with reproduces")
	}
	return runs
}

func (p *planner) planVariant(index int, variant Variant, common shared, withSteps bool) Run {
	at := p.root.key("variants").item(index)
	run := Run{
		Scenario: p.Name, Variant: variant.Name, Source: p.Source, Tags: p.Tags, File: p.File,
		Description: strings.TrimSpace(strings.TrimSpace(p.Description) + " " + variant.Description),
		Kubernetes:  cmp.Or(variant.Kubernetes, p.Kubernetes),
		Nodes:       common.nodes, Pods: p.Pods, Never: p.Never, Checkers: p.Checkers, Seed: p.Seed, Date: p.date,
	}
	checkKubernetes(at.key("kubernetes"), variant.Kubernetes)
	running := maps.Clone(common.programs)
	run.Controllers = mergeControllers(common.controllers, p.resolveControllers(at.key("controllers"), variant.Controllers, running))
	running.countReplicas(run.Controllers)

	s := newScope(p, running, run)
	empty := true
	for i := range common.steps {
		if step := &common.steps[i]; step.only == nil || step.only[index] {
			s.check(step.pending)
			if empty = false; withSteps {
				run.Steps = append(run.Steps, step.Step)
			}
		}
	}
	if empty && len(p.Steps) > 0 {
		at.failf("`only` leaves this variant no steps")
	}
	s.check(common.nevers)
	run.Reproduces, run.Instead = s.knownBug(at, variant, common)
	return run
}

// knownBug returns where the variant is expected to fail, and the state that must hold then.
func (s *scope) knownBug(at place, variant Variant, common shared) (reproduces string, instead *Check) {
	p := s.planner
	reproduces, reproducesAt := p.Reproduces, p.root.key("reproduces")
	if variant.Reproduces != nil {
		reproduces, reproducesAt = *variant.Reproduces, at.key("reproduces")
	}
	if reproduces == "" {
		at.forbid("goes only with reproduces", key{"instead", variant.Instead != nil})
		return "", nil
	}
	if !s.names[reproduces] && slices.Contains(p.Checkers, reproduces) {
		at.forbid("goes only with a step or a check under never, and "+reproduces+" is a checker", key{"instead", variant.Instead != nil})
		return reproduces, nil
	}
	if !s.names[reproduces] {
		oneOf(reproducesAt, "step, never or checker", reproduces, append(sortedKeys(s.names), p.Checkers...)...)
	}
	if variant.Instead == nil {
		s.check(common.instead)
		return reproduces, p.Instead
	}
	p.checkCheck(at.key("instead"), *variant.Instead)
	s.check(p.takePending())
	return reproduces, variant.Instead
}
