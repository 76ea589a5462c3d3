package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/sim"
)

func buildCommand() *cobra.Command {
	var chosen selection
	command := &cobra.Command{
		Use:   "build PATH...",
		Short: "Compile what scenarios need, ahead of running them",
		Long: `Compile the control plane and the controllers that the scenarios use into the cache.
lockstep run does this too. An interrupted build goes on where it stopped.`,
		Example: "  lockstep build scenarios/kueue",
		Args:    needs(0, scenarioPaths),
		RunE: action(func(command *cobra.Command, paths []string) error {
			loaded, options, err := chosen.load(command, paths)
			if err != nil {
				return err
			}
			if err := sim.Build(command.Context(), loaded, options); err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), "Everything is built.")
			return err
		}),
	}
	chosen.register(command)
	return command
}

func cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cache",
		Short: "List or remove compiled programs",
		Long:  "Compiled programs are kept in $LOCKSTEP_CACHE, or else in lockstep in the user's cache folder.",
		// Without these two, cobra answers a misspelled subcommand with help and success.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(cacheListCommand(), cacheCleanCommand())
	return command
}

func cacheListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the compiled programs",
		Args:  cobra.NoArgs,
		RunE: action(func(command *cobra.Command, _ []string) error {
			programs, err := build.List("")
			if err != nil {
				return err
			}
			return printPrograms(command.OutOrStdout(), programs, "in the cache")
		}),
	}
}

func cacheCleanCommand() *cobra.Command {
	var unusedFor time.Duration
	command := &cobra.Command{
		Use:   "clean",
		Short: "Remove compiled programs",
		Long:  "Remove compiled programs. Builds in progress are left alone, and so are Go's own caches.",
		Example: `  lockstep cache clean
  lockstep cache clean --unused-for 720h`,
		Args: cobra.NoArgs,
		RunE: action(func(command *cobra.Command, _ []string) error {
			if unusedFor < 0 {
				return badinput.Errorf("--unused-for must not be negative")
			}
			programs, err := build.Clean("", unusedFor)
			return errors.Join(err, printPrograms(command.OutOrStdout(), programs, "removed"))
		}),
	}
	command.Flags().DurationVar(&unusedFor, "unused-for", 0, "keep what was used more recently than this")
	return command
}

func printPrograms(out io.Writer, programs []build.Cached, state string) error {
	const megabyte = 1_000_000
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(programs) > 0 {
		fmt.Fprintln(table, "NAME\tSOURCE\tFINGERPRINT\tSIZE\tLAST USED")
	}
	var total int64
	for _, p := range programs {
		total += p.Bytes
		fmt.Fprintf(table, "%s\t%s\t%.12s\t%d MB\t%s\n", p.Name, p.Source, p.Fingerprint, p.Bytes/megabyte, p.LastUsed.Format(time.DateTime))
	}
	fmt.Fprintf(table, "Programs %s: %d (%d MB)\n", state, len(programs), total/megabyte)
	return table.Flush()
}
