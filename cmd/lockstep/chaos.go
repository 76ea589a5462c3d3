package main

import (
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/sim/chaos"
)

const defaultChaosOut = defaultOut + "/chaos"

type chaosFlags struct {
	selection
	searchFlags
	jobs int
}

func chaosCommand() *cobra.Command {
	var f chaosFlags
	command := &cobra.Command{
		Use:   "chaos PATH...",
		Short: "Look for faults that break scenarios which pass",
		Long: `Run each variant once as it is, and then again and again with faults in it.

Each failure is shrunk, and written to DIR/findings as a scenario that lockstep run fails on.
Results are saved as they come, so --resume loses nothing. The exit code is 1 if there is a finding.`,
		Example: `  lockstep chaos scenarios/kueue/admission.yaml
  lockstep chaos scenarios --for 8h --resume
  lockstep chaos scenarios --shard 0/2 --out a
  lockstep chaos scenarios --shard 1/2 --out b
  lockstep chaos merge a b --out night`,
		Args: needs(0, scenarioPaths),
		RunE: action(func(command *cobra.Command, paths []string) error { return f.run(command, paths) }),
	}
	f.selection.register(command)
	f.searchFlags.register(command, "variant")
	flags := command.Flags()
	_ = flags.MarkHidden("clock") // the flag exists
	flags.Uint64Var(&f.search.Seed, "seed", 1, "the seed, `N`, that decides all plans")
	flags.IntVar(&f.jobs, "jobs", 0, "`N` runs at once (default: to suit the machine)")
	flags.StringVar(&f.search.Out, "out", defaultChaosOut, "the `DIR` for the journal and the findings")
	command.AddCommand(mergeCommand())
	return command
}

func (f *chaosFlags) run(command *cobra.Command, paths []string) error {
	loaded, options, err := f.load(command, paths)
	if err != nil {
		return err
	}
	options.Jobs = f.jobs
	return f.conduct(command, func(search chaos.Options) (*chaos.Summary, error) {
		return chaos.Run(command.Context(), loaded, options, search)
	})
}

func mergeCommand() *cobra.Command {
	var out, accepted string
	command := &cobra.Command{
		Use:     "merge DIR... --out DIR",
		Short:   "Add up the shards of a search",
		Example: "  lockstep chaos merge shard-* --out night",
		Args:    needs(0, "the folders that the shards wrote"),
		RunE: action(func(command *cobra.Command, dirs []string) error {
			summary, err := chaos.MergeAccepting(accepted, out, dirs...)
			if err != nil {
				return err
			}
			return concludeSearch(terminal.New(command.OutOrStdout()), summary, out)
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the `DIR` to write to")
	command.Flags().StringVar(&accepted, "accepted", "", acceptedUsage)
	return command
}
