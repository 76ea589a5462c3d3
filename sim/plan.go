package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
)

// task is one run to play.
type task struct {
	run     *scenarios.Run
	cluster *cluster
	seed    uint64
	// tests is nil unless a test binary drives the run, which then has no steps.
	tests *tests
	// restless is as in [Options.OnTrace], once the run is over.
	restless bool
}

// choose fills in the defaults of options, and returns the variants to play.
func choose(all []scenarios.Scenario, options *Options) (chosen []variants.Chosen, err error) {
	if *options, err = options.checked(); err != nil {
		return nil, err
	}
	return variants.Choose(all, options.Variant, options.Sources, options.Progress)
}

func needsPods(run scenarios.Run) bool {
	return slices.ContainsFunc(run.Controllers, func(use scenarios.ControllerUse) bool {
		controller, _ := reconcilers.Resolve(use.Use, "") // a run is valid
		return len(controller.Images) > 0
	})
}

// plan checks all input before it builds anything.
func (s *Session) plan(ctx context.Context, chosen []variants.Chosen, options Options) (_ []task, err error) {
	members := make([][]member, len(chosen))
	var refusals []error
	for i, c := range chosen {
		if members[i], err = membersOf(c.Run, options); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", cmp.Or(c.Run.File, c.Run.Scenario), err))
		}
	}
	if len(refusals) > 0 {
		// The variants of a scenario tend to be refused alike.
		refusals = slices.CompactFunc(refusals, func(a, b error) bool { return a.Error() == b.Error() })
		return nil, badinput.Mark(errors.Join(refusals...))
	}

	isCovered := func(m member) bool { return m.Covered }
	if options.Cover && !slices.ContainsFunc(slices.Concat(members...), isCovered) {
		return nil, badinput.Errorf("there is nothing to cover: no scenario runs more than the control plane")
	}

	if err := s.builder.BuildAhead(ctx, ordersOf(slices.Concat(members...))); err != nil {
		return nil, err
	}

	var tasks []task
	clusters := map[string]*cluster{}
	for i := range chosen {
		var nodes []scenarios.NodeGroup
		if needsPods(chosen[i].Run) {
			nodes = chosen[i].Run.Nodes
		}
		key, err := keyOf(members[i], nodes, options.Clock)
		if err != nil {
			return nil, err
		}
		date := chosen[i].Run.Date
		if key += date.String(); clusters[key] == nil {
			if clusters[key], err = s.buildCluster(ctx, key, members[i], options); err != nil {
				return nil, err
			}
			clusters[key].recipe.Start, clusters[key].recipe.Plan.Nodes = date, nodes
		}
		first := options.Seed
		if options.OwnSeeds && chosen[i].Run.Seed != nil {
			first = *chosen[i].Run.Seed
		}
		for offset := range uint64(options.Seeds) {
			tasks = append(tasks, task{run: &chosen[i].Run, cluster: clusters[key], seed: first + offset})
		}
	}
	return tasks, nil
}
