package sim

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

// addBaselines runs the scenarios that inject a fault again, each without its faults.
func (s *Session) addBaselines(ctx context.Context, report *reports.Report, chosen []variants.Chosen, options Options) error {
	var calm []variants.Chosen
	for _, c := range chosen {
		if !slices.ContainsFunc(c.Scenario.Steps, func(step scenarios.Step) bool { return step.Inject != nil }) {
			continue
		}
		runs, err := withoutFaults(c.Scenario.WithVariants(c.Run.Variant)).Runs()
		if err != nil {
			return badinput.Errorf("--baseline: without its faults, the scenario is not valid:\n%w", err)
		}
		calm = append(calm, variants.Chosen{Run: runs[0]})
	}
	if len(calm) == 0 {
		report.Warnings = append(report.Warnings, "there is no baseline, because no scenario injects a fault")
		return nil
	}
	fmt.Fprintln(options.Progress, "Running again without the faults")
	if options.OnResult, options.Strict = nil, false; options.Out != "" {
		options.Out = filepath.Join(options.Out, reports.BaselineFolder)
	}
	var err error
	report.Baselines, err = s.run(ctx, calm, options)
	return err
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
	scenario.Reproduces, scenario.Instead, scenario.Never, scenario.Checkers = "", nil, nil, nil
	scenario.Variants = slices.Clone(scenario.Variants)
	for i := range scenario.Variants {
		scenario.Variants[i].Reproduces, scenario.Variants[i].Instead = nil, nil
	}
	return scenario
}
