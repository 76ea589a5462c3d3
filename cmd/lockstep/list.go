package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

func listCommand() *cobra.Command {
	var tags []string
	var verbose bool
	command := &cobra.Command{
		Use:   "list [PATH...]",
		Short: "List scenarios, by default those that ship with Lockstep",
		Long: `List the scenarios in files and folders, or without any those that ship inside the binary.
Every command that takes a scenario's path also takes library:FOLDER/SCENARIO, library:FOLDER, and
library: for them all. A star marks a scenario or a variant that reproduces a known bug.`,
		Example: `  lockstep list
  lockstep list library:kueue --tag known-bug -v
  lockstep run library:kueue/podsready-webhook-outage`,
		ValidArgsFunction: completeScenarioFiles,
		RunE: action(func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{sim.LibraryPrefix}
			}
			var rows []listing
			for _, path := range paths {
				loaded, err := unlessInterrupted(command, sim.Load, path)
				if err != nil {
					return err
				}
				found, err := listingsOf(path, loaded)
				if err != nil {
					return err
				}
				rows = append(rows, found...)
			}
			for _, tag := range tags {
				if rows = slices.DeleteFunc(rows, func(row listing) bool { return !slices.Contains(row.Tags, tag) }); len(rows) == 0 {
					return badinput.Errorf("--tag: no scenario has %s", strings.Join(tags, " and "))
				}
			}
			terminal.New(command.OutOrStdout()).Text(tabulate(rows, verbose))
			return nil
		}),
	}
	command.Flags().StringArrayVar(&tags, "tag", nil, "only the scenarios with this `TAG`; may be repeated")
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "print each scenario's description and file too")
	return command
}

// listing is a scenario with the argument that runs it, and the names of its variants.
type listing struct {
	scenarios.Scenario
	argument string
	variants []string
}

func listingsOf(path string, loaded []scenarios.Scenario) ([]listing, error) {
	rows := make([]listing, len(loaded))
	for i, scenario := range loaded {
		row := listing{Scenario: scenario, argument: scenario.File}
		if strings.HasPrefix(path, sim.LibraryPrefix) {
			folder, file := filepath.Split(scenario.File)
			row.argument = sim.LibraryPrefix + filepath.Base(folder) + "/" + strings.TrimSuffix(file, ".yaml")
		}
		runs, err := scenario.Runs()
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if run.Reproduces != "" {
				run.Variant += "*"
			}
			row.variants = append(row.variants, run.Variant)
		}
		rows[i] = row
	}
	return rows, nil
}

func tabulate(rows []listing, verbose bool) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tTAGS\tVARIANTS")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.argument, strings.Join(row.Tags, ","), strings.Join(row.variants, " "))
		if verbose {
			fmt.Fprintf(table, "    %s\n    %s\n", strings.Join(strings.Fields(row.Description), " "), row.File)
		}
	}
	_ = table.Flush() // a Builder takes everything
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}
