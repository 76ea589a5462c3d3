package main

import (
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/sim"
)

func lintCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lint PATH...",
		Short: "Check scenario files without running them",
		Long: `Report every mistake in scenario and Controller files, with its file and line.
Nothing is built or booted, so an unknown kind or a manifest that the API server rejects shows only in a run.`,
		Example:           "  lockstep lint scenarios/ outage.yaml",
		Args:              needs(0, scenarioPaths),
		ValidArgsFunction: completeScenarioFiles,
		RunE: action(func(command *cobra.Command, paths []string) error {
			loaded, err := unlessInterrupted(command, sim.Load, paths...)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "No mistakes in %s.\n", wording.Count(len(loaded), "scenario"))
			return err
		}),
	}
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files, for editors",
		Example: `  lockstep schema > lockstep.schema.json

  Then begin each scenario with:
  # yaml-language-server: $schema=lockstep.schema.json`,
		Args: cobra.NoArgs,
		RunE: action(func(command *cobra.Command, _ []string) error {
			schema, err := fs.ReadFile(lockstep.Sources(), "scenarios/schema.json")
			if err == nil {
				_, err = command.OutOrStdout().Write(schema)
			}
			return err
		}),
	}
}
