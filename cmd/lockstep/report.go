package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/sim"
)

func reportCommand() *cobra.Command {
	var out string
	var verbose bool
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Rebuild reports from saved runs, or merge several",
		Long: `Judge saved runs again from their traces, print them, and write
report.html, report.json, junit.xml and summary.md.

Each DIR is the --out of a run, a folder with several of those, or the folder of a single run.
Where report.json is missing or cut short, the runs are read from their traces.
The exit code is 0 once the reports are written, whatever the verdicts in them.`,
		Example: `  lockstep report lockstep-out
  lockstep report shard-1 shard-2 --out merged`,
		Args: needs(0, "a folder that lockstep run wrote"),
		RunE: action(func(command *cobra.Command, paths []string) error {
			if out == "" && len(paths) > 1 {
				return badinput.Errorf("merging needs --out, the folder for the merged reports")
			}
			first, err := os.Stat(paths[0])
			if err != nil {
				return badinput.Mark(err)
			}
			if out == "" && first.IsDir() {
				out = paths[0]
			} else if out == "" {
				out = filepath.Dir(paths[0])
			}
			// The claim comes first, or half of another command's runs could be read.
			folder, err := results.Claim(out)
			if err != nil {
				return err
			}
			defer folder.Release()
			report, err := unlessInterrupted(command, sim.LoadReport, paths...)
			if err != nil {
				return err
			}
			if err := folder.Save(report); err != nil {
				return err
			}
			printer := terminal.New(command.OutOrStdout())
			printRuns(printer, report.Runs, verbose)
			printer.Summary(report)
			printer.Text("Report: " + filepath.Join(out, reports.HTMLFile))
			return nil
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the `DIR` to write to (default: the one that is read)")
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "print the steps and conditions of every run, however many")
	return command
}

func printRuns(printer terminal.Printer, runs []reports.Run, verbose bool) {
	if verbose || (len(runs) <= mostRunsInFull && len(reports.SeriesOf(runs)) == len(runs)) {
		for _, run := range runs {
			printer.Run(run)
		}
		return
	}
	for _, run := range runs {
		printer.RunLine(run)
	}
	printer.Failures(runs)
}
