package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

func upCommand() *cobra.Command {
	var chosen selection
	var kubeconfig string
	command := &cobra.Command{
		Use:   "up [SCENARIO]",
		Short: "Keep a scenario's cluster running, for kubectl",
		Long: `Boot the control plane with a scenario's controllers, nodes and pod rules under the real clock, write
a kubeconfig, and wait for Ctrl-C. None of the scenario's steps is played. Of its variants the first
is taken. Without a scenario there are three nodes and no other controller.

Containers are simulated: kubectl logs and exec reach a shell in memory, and port-forward nothing.`,
		Example: `  lockstep up library:kueue/admission
  kubectl --kubeconfig lockstep-out/kubeconfig get clusterqueues`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(command *cobra.Command, paths []string) error {
			scenario, options, err := chosen.loadOne(command, paths)
			if err != nil {
				return err
			}
			path, err := prepareKubeconfig(kubeconfig)
			if err != nil {
				return err
			}
			published := false
			defer func() {
				if published {
					os.Remove(path)
				}
			}()
			return sim.Up(command.Context(), scenario, options, func(live sim.Live) error {
				if err := publishKubeconfig(path, live.Kubeconfig); err != nil {
					return err
				}
				published = true
				terminal.New(command.OutOrStdout()).Text(fmt.Sprintf(
					"The cluster is up. Ctrl-C ends it.\nkubeconfig: %s\nlogs:       %s", path, live.LogDir))
				return nil
			})
		}),
	}
	chosen.register(command)
	flags := command.Flags()
	flags.StringVar(&kubeconfig, "kubeconfig", filepath.Join(defaultOut, "kubeconfig"), "the `FILE` to create once the cluster is up, and to remove at the end")
	chosen.clock = string(sim.Real)
	_ = flags.MarkHidden("clock") // the flag exists
	return command
}

// loadOne returns the one scenario in paths, or else one that adds nothing to the control plane.
func (s *selection) loadOne(command *cobra.Command, paths []string) (scenarios.Scenario, sim.Options, error) {
	if s.clock != string(sim.Real) {
		return scenarios.Scenario{}, sim.Options{}, badinput.Errorf("kubectl lives in real time, so up has only the real clock")
	}
	if len(paths) == 0 {
		sources, err := parseSources(s.sources)
		if err != nil {
			return scenarios.Scenario{}, sim.Options{}, badinput.Mark(err)
		}
		return variants.Plain("up"), sim.Options{Variant: s.variant, Sources: sources, Progress: command.ErrOrStderr()}, nil
	}
	loaded, options, err := s.load(command, paths)
	if err != nil {
		return scenarios.Scenario{}, options, err
	}
	loaded = slices.DeleteFunc(loaded, func(other scenarios.Scenario) bool {
		return len(loaded) > 1 && s.variant != "" && !slices.Contains(variants.Names([]scenarios.Scenario{other}), s.variant)
	})
	if len(loaded) != 1 {
		return scenarios.Scenario{}, options, badinput.Errorf("%s holds %d scenarios, and up takes one", paths[0], len(loaded))
	}
	return loaded[0], options, nil
}
