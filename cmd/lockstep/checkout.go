package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

// forCheckouts leaves out the variants that are about another build of a controller which now comes from a
// checkout. The checkout would not have an old version's bug, and a patch need not fit it.
func forCheckouts(loaded []scenarios.Scenario, sources map[string]string, progress io.Writer) ([]scenarios.Scenario, error) {
	for i, scenario := range loaded {
		runs, err := scenario.Runs()
		if err != nil {
			return nil, badInput(err)
		}
		var kept, dropped []string
		for _, run := range runs {
			if isOfAnotherBuild(run, sources) {
				dropped = append(dropped, run.Variant)
			} else {
				kept = append(kept, run.Variant)
			}
		}
		if len(kept) > 0 && len(dropped) > 0 {
			fmt.Fprintf(progress, "Leaving out %s of %s: --source replaces its version or patch\n", strings.Join(dropped, ", "), scenario.Name)
			loaded[i] = scenario.WithVariants(kept...)
		}
	}
	return loaded, nil
}

func isOfAnotherBuild(run scenarios.Run, sources map[string]string) bool {
	uses := slices.Clone(run.Controllers)
	for _, name := range []string{reconcilers.APIServer, reconcilers.ControllerManager, reconcilers.Scheduler} {
		uses = append(uses, scenarios.ControllerUse{Use: name, Version: run.Kubernetes})
	}
	return slices.ContainsFunc(uses, func(use scenarios.ControllerUse) bool {
		controller, _ := reconcilers.Resolve(use.Use, "") // a run is valid
		return sources[controller.Name] != "" && (use.Patch != "" || use.Version != "" && use.Version != controller.Source.Version)
	})
}
