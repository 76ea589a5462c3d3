package main

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/scenarios"
)

// baselinesOf returns the scenarios that inject a fault, each without its faults.
func baselinesOf(loaded []scenarios.Scenario, variant string) ([]scenarios.Scenario, error) {
	var baselines []scenarios.Scenario
	for _, scenario := range loaded {
		if slices.ContainsFunc(scenario.Steps, func(step scenarios.Step) bool { return step.Inject != nil }) {
			baselines = append(baselines, withoutFaults(scenario))
		}
	}
	if _, err := runsOf(baselines, variant); err != nil {
		return nil, fmt.Errorf("--baseline: without its faults, the scenario is not valid:\n%w", err)
	}
	return baselines, nil
}

// withoutFaults turns each step about a fault into one that does nothing. The steps thus keep the numbers
// and the names by which "since" refers to them and timings are compared.
func withoutFaults(scenario scenarios.Scenario) scenarios.Scenario {
	scenario.Steps = slices.Clone(scenario.Steps)
	for i, step := range scenario.Steps {
		idle := scenarios.Step{Name: step.Name, Only: step.Only, Line: step.Line, Sleep: &metav1.Duration{}}
		switch {
		case step.Inject != nil, step.Heal != nil, step.Await != nil && step.Await.Fault != "":
			scenario.Steps[i] = idle
		// These may check for a fault's symptoms, and a baseline is only there to be timed.
		case step.Expect != nil && step.Expect.As == "":
			scenario.Steps[i] = idle
		case step.Keep != nil && step.Keep.As == "":
			idle.Sleep.Duration = step.Keep.For.Duration
			scenario.Steps[i] = idle
		}
	}
	// A known bug is not expected to show without its trigger.
	scenario.Reproduces, scenario.Instead, scenario.Never = "", nil, nil
	scenario.Variants = slices.Clone(scenario.Variants)
	for i := range scenario.Variants {
		scenario.Variants[i].Reproduces, scenario.Variants[i].Instead = nil, nil
	}
	return scenario
}
