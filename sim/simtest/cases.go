package simtest

import (
	"path"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// testCase is one subtest or spec.
type testCase struct {
	scenario scenarios.Scenario
	// options name its variant, and only the sources that it runs.
	options sim.Options
}

func (c testCase) name() string { return path.Join(c.scenario.Name, c.options.Variant) }

// casesOf returns at least one case.
func casesOf(all []scenarios.Scenario, options sim.Options) ([]testCase, error) {
	chosen, err := variants.Choose(all, options.Variant, options.Sources, options.Progress)
	if err != nil {
		return nil, err
	}
	cases := make([]testCase, len(chosen))
	for i, c := range chosen {
		if c.Scenario.File != "" {
			// A test runs in its package's folder, and the replay command is pasted anywhere.
			if c.Scenario.File, err = filepath.Abs(c.Scenario.File); err != nil {
				return nil, err
			}
		}
		options.Variant, options.Sources = c.Run.Variant, c.Sources
		cases[i] = testCase{c.Scenario, options}
	}
	return cases, nil
}
