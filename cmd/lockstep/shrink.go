package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/outdir"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports/terminal"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

type shrinkFlags struct {
	selection
	seed uint64
	out  string
}

func shrinkCommand() *cobra.Command {
	var f shrinkFlags
	command := &cobra.Command{
		Use:   "shrink FILE",
		Short: "Cut a failing scenario down to the fewest and shortest faults",
		Long: `Take faults, restarts, kills, pauses and node outages out of a scenario that fails, and shorten
the rest, for as long as it fails in the same way. The result is a scenario file with its seed.`,
		Example: "  lockstep shrink outage.yaml --variant old --seed 17",
		Args:    needsOne("a scenario file"),
		RunE:    action(func(command *cobra.Command, paths []string) error { return f.run(command, paths) }),
	}
	f.register(command)
	command.Flags().Uint64Var(&f.seed, "seed", 1, "the seed, `N`, with which it fails")
	command.Flags().StringVar(&f.out, "out", defaultOut, "the `DIR` to write the scenario to")
	return command
}

func needsOne(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New(command.Name() + " needs " + what + ", and only one")
		}
		return nil
	}
}

func (f *shrinkFlags) run(command *cobra.Command, paths []string) error {
	loaded, options, err := f.load(command, paths)
	if err != nil {
		return err
	}
	chosen, err := variants.Choose(loaded, f.variant, options.Sources, options.Progress)
	if err != nil {
		return err
	}
	if len(chosen) == 1 {
		f.variant = chosen[0].Run.Variant
	}
	candidates, err := chaos.Standalones(loaded, f.variant)
	if err != nil {
		return err
	}
	if len(candidates) > 1 {
		titles := make([]string, len(candidates))
		for i, variant := range candidates {
			titles[i] = variant.Title
		}
		return badinput.Errorf("shrink takes one run, and there are %s; give one scenario, and --variant", strings.Join(titles, ", "))
	}
	if !command.Flags().Changed("seed") {
		f.seed = *cmp.Or(candidates[0].Seed, &f.seed)
	}
	if err := outdir.Create(f.out); err != nil {
		return err
	}
	session, err := sim.Open(command.Context(), options)
	if err != nil {
		return err
	}
	defer session.Close()
	shrunk, err := chaos.Shrink(command.Context(), chaos.RunnerOn(session, options), candidates[0], f.seed)
	if err != nil {
		return err
	}
	file := filepath.Join(f.out, shrunk.Scenario.Name+".yaml")
	if err := chaos.WriteScenario(file, shrunk.Scenario); err != nil {
		return err
	}
	terminal.New(command.OutOrStdout()).Text(fmt.Sprintf("%s\nFaults: %d of %d. Steps: %d of %d. Runs: %d.\nScenario: %s", shrunk.Scenario.Description,
		shrunk.Faults, shrunk.FaultsBefore, len(shrunk.Scenario.Steps), len(candidates[0].Steps), shrunk.Runs, file))
	return nil
}
