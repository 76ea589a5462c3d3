package sim

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/scenarios"
)

// task is one run to play.
type task struct {
	run     *scenarios.Run
	cluster *cluster
	seed    uint64
}

// plan checks all input before it builds anything.
func (s *Session) plan(ctx context.Context, all []scenarios.Scenario, options Options) ([]task, error) {
	runs, err := selectRuns(all, options.Variant)
	if err != nil {
		return nil, err
	}
	members := make([][]member, len(runs))
	unusedSources := maps.Clone(options.Sources)
	for i, run := range runs {
		if members[i], err = membersOf(run, options); err != nil {
			return nil, badinput.Errorf("%s: %w", run.Scenario, err)
		}
		for _, m := range members[i] {
			delete(unusedSources, m.Controller.Name)
		}
	}
	if len(unusedSources) > 0 {
		return nil, badinput.Errorf("a source is given for %s, which no scenario runs", strings.Join(slices.Sorted(maps.Keys(unusedSources)), ", "))
	}

	var tasks []task
	clusters := map[string]*cluster{}
	for i := range runs {
		key, err := keyOf(members[i], options.Clock)
		if err != nil {
			return nil, err
		}
		if clusters[key] == nil {
			if clusters[key], err = s.buildCluster(ctx, key, members[i], options); err != nil {
				return nil, err
			}
		}
		first := options.Seed
		if options.OwnSeeds && runs[i].Seed != nil {
			first = *runs[i].Seed
		}
		for offset := range uint64(options.Seeds) {
			tasks = append(tasks, task{&runs[i], clusters[key], first + offset})
		}
	}
	return tasks, nil
}

func selectRuns(all []scenarios.Scenario, variant string) ([]scenarios.Run, error) {
	var selected []scenarios.Run
	names, variants := map[string]bool{}, map[string]bool{}
	for _, scenario := range all {
		runs, err := scenario.Runs()
		if err != nil {
			return nil, badinput.Mark(err)
		}
		if names[scenario.Name] {
			return nil, badinput.Errorf("two scenarios are named %s", scenario.Name)
		}
		names[scenario.Name] = true
		for _, run := range runs {
			variants[run.Variant] = true
			if variant == "" || run.Variant == variant {
				selected = append(selected, run)
			}
		}
	}
	delete(variants, "")
	switch {
	case len(all) == 0:
		return nil, badinput.Errorf("there is no scenario to run")
	case len(selected) == 0 && len(variants) == 0:
		return nil, badinput.Errorf("there is no variant %q, nor any other", variant)
	case len(selected) == 0:
		return nil, badinput.Errorf("there is no variant %q; there are %s", variant, strings.Join(slices.Sorted(maps.Keys(variants)), ", "))
	}
	return selected, nil
}
