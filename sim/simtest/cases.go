package simtest

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/reconcilers"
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
	var cases []testCase
	unused := maps.Clone(options.Sources)
	for _, scenario := range all {
		if scenario.File != "" {
			// A test runs in its package's folder, and the replay command is pasted anywhere.
			var err error
			if scenario.File, err = filepath.Abs(scenario.File); err != nil {
				return nil, err
			}
		}
		runs, err := scenario.Runs()
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if options.Variant != "" && run.Variant != options.Variant {
				continue
			}
			c := testCase{scenario, options}
			c.options.Variant, c.options.Sources = run.Variant, sourcesOf(run, options.Sources)
			for name := range c.options.Sources {
				delete(unused, name)
			}
			cases = append(cases, c)
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("there is no scenario to run")
	case len(cases) == 0:
		return nil, fmt.Errorf("no scenario has the variant %q", options.Variant)
	case len(unused) > 0:
		return nil, fmt.Errorf("a source is given for %s, which no scenario runs", strings.Join(slices.Sorted(maps.Keys(unused)), ", "))
	}
	return cases, nil
}

func sourcesOf(run scenarios.Run, sources map[string]string) map[string]string {
	running := reconcilers.ControlPlane()
	for _, use := range run.Controllers {
		controller, _ := reconcilers.Resolve(use.Use, "") // a run is valid
		running = append(running, controller.Name)
	}
	used := maps.Clone(sources)
	maps.DeleteFunc(used, func(name, _ string) bool { return !slices.Contains(running, name) })
	return used
}
