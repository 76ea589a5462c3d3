package main

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

type shrinkFlags struct {
	selection
	seed uint64
	out  string
	// suite and spec are for a test package.
	suite sim.TestOptions
	spec  string
}

func shrinkCommand() *cobra.Command {
	var f shrinkFlags
	command := &cobra.Command{
		Use:   "shrink FILE | --stalls PACKAGE [FLAGS OF GO TEST]",
		Short: "Cut a failure down to the fewest faults or stalls",
		Long: `Take faults, restarts, kills, pauses and node outages out of a scenario that fails, and shorten
the rest, for as long as it fails in the same way. The result is a scenario file with its seed.

With --stalls, take a package that fails under lockstep test --stalls, and name the few stalls
that are enough.`,
		Example: "  lockstep shrink outage.yaml --variant old --seed 17\n  lockstep shrink --stalls --seed 13 ./internal/controller",
		Args: func(command *cobra.Command, args []string) error {
			if own, _ := splitAtDash(command, args); f.takesPackage() {
				return needs(1, "a package, and only one")(command, own)
			}
			return needs(1, "a scenario file, and only one")(command, args)
		},
		RunE: action(func(command *cobra.Command, paths []string) error { return f.run(command, paths) }),
	}
	f.register(command)
	registerSuiteFlags(command, &f.suite)
	command.Flags().StringVar(&f.spec, "spec", "", "the first failed spec whose name contains `TEXT`")
	command.Flags().DurationVar(&f.suite.For, "for", 0, "give the best result so far after this `DURATION` (default: no limit)")
	command.Flags().Uint64Var(&f.seed, "seed", 1, "the seed, `N`, with which it fails")
	command.Flags().StringVar(&f.out, "out", defaultOut, "the `DIR` to write the scenario to")
	return command
}

const cutShort = "Shrinking was cut short. With more time it may find a smaller result."

func (f *shrinkFlags) takesPackage() bool { return f.suite.Stalls || len(f.suite.StallAt) > 0 }

func (f *shrinkFlags) runOnPackage(command *cobra.Command, args []string) error {
	args, f.suite.Args = splitAtDash(command, args)
	f.suite.Seed, f.suite.Progress = f.seed, command.ErrOrStderr()
	shrunk, err := sim.ShrinkTest(command.Context(), args[0], f.spec, f.suite)
	if err != nil {
		return err
	}
	terminal.New(command.OutOrStdout()).Text(fmt.Sprintf("%s\nfails at %s\n\n%s\n\nStalls: %d of %d. Runs: %d.\nReplay: %s",
		shrunk.Spec.Name, cmp.Or(shrunk.Spec.Place, "its end"), cmp.Or(strings.Join(shrunk.Places, "\n"), "It needs no stall."),
		shrunk.Stalls, shrunk.StallsBefore, shrunk.Runs, shrunk.Replay))
	if shrunk.CutShort {
		terminal.New(command.OutOrStdout()).Text(cutShort)
	}
	return nil
}

func (f *shrinkFlags) run(command *cobra.Command, paths []string) error {
	if f.takesPackage() {
		return f.runOnPackage(command, paths)
	}
	loaded, options, err := f.load(command, paths)
	if err != nil {
		return err
	}
	chosen, err := variants.Choose(loaded, f.variant, options.Sources, options.Progress)
	if err != nil {
		return err
	}
	if len(chosen) > 1 {
		titles := make([]string, len(chosen))
		for i, c := range chosen {
			titles[i] = path.Join(c.Run.Scenario, c.Run.Variant)
		}
		return badinput.Errorf("shrink takes one run, and there are %s; give one scenario, and --variant", strings.Join(titles, ", "))
	}
	candidates, _ := chaos.Standalones([]scenarios.Scenario{chosen[0].Scenario}, chosen[0].Run.Variant) // it was just chosen
	if !command.Flags().Changed("seed") {
		f.seed = *cmp.Or(candidates[0].Seed, &f.seed)
	}
	if err := results.Create(f.out); err != nil {
		return err
	}
	session, err := sim.Open(command.Context(), options)
	if err != nil {
		return err
	}
	defer session.Close()
	limits := chaos.ShrinkOptions{For: f.suite.For, Progress: command.ErrOrStderr()}
	shrunk, err := chaos.ShrinkWith(command.Context(), chaos.RunnerOn(session, options), candidates[0], f.seed, limits)
	if err != nil {
		return err
	}
	file := filepath.Join(f.out, shrunk.Scenario.Name+".yaml")
	if err := chaos.WriteScenario(file, shrunk.Scenario); err != nil {
		return err
	}
	terminal.New(command.OutOrStdout()).Text(fmt.Sprintf("%s\nFaults: %d of %d. Steps: %d of %d. Runs: %d.\nScenario: %s", shrunk.Scenario.Description,
		shrunk.Faults, shrunk.FaultsBefore, len(shrunk.Scenario.Steps), len(candidates[0].Steps), shrunk.Runs, file))
	if shrunk.CutShort {
		terminal.New(command.OutOrStdout()).Text(cutShort)
	}
	return nil
}
