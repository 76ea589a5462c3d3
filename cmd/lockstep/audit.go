package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/sim/chaos"
)

func auditCommand() *cobra.Command {
	var f searchFlags
	var what chaos.AuditOptions
	command := &cobra.Command{
		Use:   "audit [DIR]",
		Short: "Look for bugs in the operator of a repository, with no file to write",
		Long: `Find, build and start the operator in DIR, by default the current folder, and take each of its samples
through its life: create, rest, restart, upgrade, change, drift and delete. Then inject faults into those.

It takes ten minutes once the programs are built, and changes no file of the project. Each finding is written
to DIR/findings of --out, as a scenario that lockstep run fails on.

The exit code is 1 with a finding, 0 without, and 2 if nothing could be judged.`,
		Example: `  lockstep audit
  lockstep audit --from v1.4.0 --kind Cluster
  lockstep audit --for 8h --resume --shard 0/2 --accepted test/lockstep/accepted`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: action(func(command *cobra.Command, args []string) error {
			what.Dir, what.Progress = filepath.Clean(strings.Join(args, "")), command.ErrOrStderr()
			return f.conduct(command, func(search chaos.Options) (*chaos.Summary, error) {
				return chaos.Audit(command.Context(), what, search)
			})
		}),
	}
	shared := f.register(command, "kind")
	shared.Lookup("runs").Usage = "try `N` stages and plans in all, however long they take"
	shared.Lookup("for").Usage = "start nothing new after this long (default 10m, or no limit with --runs)"
	flags := command.Flags()
	flags.StringVar(&what.From, "from", "", "the git `REF` to upgrade from, or "+chaos.NoUpgrade+" (default: the latest earlier tag)")
	flags.StringVar(&what.Kind, "kind", "", "audit only this `KIND`")
	flags.Uint64Var(&f.search.Seed, "seed", 1, "the seed, `N`, of its runs and plans")
	flags.IntVar(&what.Jobs, "jobs", 0, "`N` runs at once (default: to suit the machine)")
	flags.StringVar(&f.search.Out, "out", defaultOut+"/audit", "the `DIR` for the journal and the findings")
	return command
}
