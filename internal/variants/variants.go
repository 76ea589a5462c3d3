// Package variants chooses the variants that a command or a test plays.
package variants

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/scenarios"
)

// Chosen is one variant, and the scenario that it is from.
type Chosen struct {
	Scenario scenarios.Scenario
	Run      scenarios.Run
	// Sources are the checkouts of the controllers that it runs.
	Sources map[string]string
}

// Choose returns the variants of that name, and at least one. Without a name it returns all but those about
// another build of a controller that comes from a checkout: the checkout would not have an old version's bug,
// and a patch need not fit it. Progress is told of those.
func Choose(all []scenarios.Scenario, name string, sources map[string]string, progress io.Writer) ([]Chosen, error) {
	var chosen []Chosen
	seen, unused := map[string]bool{}, maps.Clone(sources)
	for _, scenario := range all {
		runs, err := scenario.Runs()
		if err != nil {
			return nil, badinput.Mark(err)
		}
		if seen[scenario.Name] {
			return nil, badinput.Errorf("two scenarios are named %s", scenario.Name)
		}
		seen[scenario.Name] = true
		if name == "" {
			runs = forCheckouts(runs, sources, progress)
		}
		for _, run := range runs {
			if name == "" || run.Variant == name {
				used, _ := SourcesOf(run, sources)
				maps.DeleteFunc(unused, func(controller, _ string) bool { _, isUsed := used[controller]; return isUsed })
				chosen = append(chosen, Chosen{scenario, run, used})
			}
		}
	}
	switch {
	case len(all) == 0:
		return nil, badinput.Errorf("there is no scenario to run")
	case len(chosen) == 0 && len(Names(all)) == 0:
		return nil, badinput.Errorf("there is no variant %q, nor any other", name)
	case len(chosen) == 0:
		return nil, badinput.Errorf("%s", spelling.Unknown("variant", name, Names(all)))
	case len(unused) > 0:
		return nil, badinput.Errorf("a source is given for %s, which no scenario runs", strings.Join(slices.Sorted(maps.Keys(unused)), ", "))
	}
	return chosen, nil
}

// Names returns the names of all variants, sorted and each once.
func Names(all []scenarios.Scenario) []string {
	var names []string
	for _, scenario := range all {
		for _, variant := range scenario.Variants {
			names = append(names, variant.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func forCheckouts(runs []scenarios.Run, sources map[string]string, progress io.Writer) []scenarios.Run {
	var kept []scenarios.Run
	var dropped []string
	for _, run := range runs {
		if _, anotherBuild := SourcesOf(run, sources); anotherBuild {
			dropped = append(dropped, run.Variant)
		} else {
			kept = append(kept, run)
		}
	}
	if len(kept) == 0 || len(dropped) == 0 {
		return runs
	}
	if progress != nil {
		fmt.Fprintf(progress, "Leaving out %s of %s: --source replaces its version or patch\n", strings.Join(dropped, ", "), runs[0].Scenario)
	}
	return kept
}

// SourcesOf returns the checkouts of the run's controllers. It also says whether the run gives one of them
// a patch, or a version of its own.
func SourcesOf(run scenarios.Run, sources map[string]string) (used map[string]string, anotherBuild bool) {
	if len(sources) == 0 {
		return nil, false
	}
	used = map[string]string{}
	for _, use := range Controllers(run) {
		controller, _ := reconcilers.Resolve(use.Use, "") // a run is valid
		if dir, replaced := sources[controller.Name]; replaced {
			used[controller.Name] = dir
			anotherBuild = anotherBuild || use.Patch != "" || use.Version != "" && use.Version != controller.Source.Version
		}
	}
	return used, anotherBuild
}

// Controllers returns the control plane at the run's version, and then the run's other controllers.
func Controllers(run scenarios.Run) []scenarios.ControllerUse {
	var uses []scenarios.ControllerUse
	others := slices.Clone(run.Controllers)
	for _, name := range reconcilers.ControlPlane() {
		use := scenarios.ControllerUse{Use: name, Replicas: 1}
		if i := slices.IndexFunc(others, func(other scenarios.ControllerUse) bool { return other.Use == name }); i >= 0 {
			use = others[i]
			others = slices.Delete(others, i, i+1)
		}
		if name != reconcilers.Etcd {
			use.Version = cmp.Or(use.Version, run.Kubernetes)
		}
		uses = append(uses, use)
	}
	return append(uses, others...)
}

// Plain returns a scenario that adds nothing to the control plane. Its step is there because one is needed.
func Plain(name string) scenarios.Scenario {
	return scenarios.Scenario{Name: name, Steps: []scenarios.Step{{Expect: &scenarios.Check{Selector: scenarios.Selector{Object: "nodes"}}}}}
}
