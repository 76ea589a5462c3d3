package chaos

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// Standalone is one variant as a scenario of its own, with its manifests inline and no known bug.
type Standalone struct {
	// Title is the scenario's name and the variant's: "outage/fixed".
	Title string
	scenarios.Scenario

	// hadKnownBug says that the variant is expected to fail.
	hadKnownBug bool
}

// Standalones returns each variant, or only those of that name. Every step gets a name, so that a failure
// keeps its place when steps come and go.
func Standalones(all []scenarios.Scenario, variant string) ([]Standalone, error) {
	return standalones(all, sim.Options{Variant: variant})
}

func standalones(all []scenarios.Scenario, options sim.Options) ([]Standalone, error) {
	chosen, err := variants.Choose(all, options.Variant, options.Sources, options.Progress)
	var list []Standalone
	for _, c := range chosen {
		list = append(list, standaloneOf(c.Scenario, c.Run))
	}
	return list, err
}

func standaloneOf(scenario scenarios.Scenario, run scenarios.Run) Standalone {
	s := Standalone{Title: run.Scenario, hadKnownBug: run.Reproduces != "", Scenario: scenarios.Scenario{
		APIVersion: scenarios.APIVersion, Kind: scenarios.Kind, Name: run.Scenario, Kubernetes: run.Kubernetes,
		Controllers: run.Controllers, Nodes: scenario.Nodes, Pods: run.Pods, Steps: run.Steps, Never: run.Never,
		Checkers: run.Checkers, Seed: run.Seed, Date: scenario.Date,
	}}
	if run.Variant != "" {
		s.Title += "/" + run.Variant
	}
	for i := range s.Steps {
		s.Steps[i].Line = 0
		if s.Steps[i].Name == "" {
			s.Steps[i].Name = freeName(s.Scenario, fmt.Sprint("step-", i+1))
		}
	}
	for i := range s.Never {
		s.Never[i].Line = 0
	}
	for i := range s.Pods {
		s.Pods[i].Line = 0
	}
	for i, use := range s.Controllers {
		if use.Replicas == 1 {
			s.Controllers[i].Replicas = 0
		}
	}
	return s
}

// freeName returns a name that no step, never or fault has. A finding may itself be searched one day.
func freeName(s scenarios.Scenario, wanted string) string {
	name := wanted
	for n := 2; ; n++ {
		byStep := slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool {
			return step.Name == name || step.Inject != nil && step.Inject.Name == name
		})
		if !byStep && neverNamed(s, name) == nil {
			return name
		}
		name = fmt.Sprint(wanted, "-", n)
	}
}

func stepIndex(s scenarios.Scenario, name string) int {
	return slices.IndexFunc(s.Steps, func(step scenarios.Step) bool { return step.Name == name })
}

func neverNamed(s scenarios.Scenario, name string) *scenarios.Never {
	if i := slices.IndexFunc(s.Never, func(never scenarios.Never) bool { return never.Name == name }); i >= 0 {
		return &s.Never[i]
	}
	return nil
}

// clusterOf is equal for scenarios that are likely to share a boot.
func clusterOf(s scenarios.Scenario) string { return fmt.Sprint(s.Kubernetes, s.Controllers) }

func byCluster(a, b Standalone) int { return cmp.Compare(clusterOf(a.Scenario), clusterOf(b.Scenario)) }
