package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/sim"
)

func initCommand() *cobra.Command {
	var into string
	var asProcess bool
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a Controller file and a first scenario for an operator",
		Long: `Read the project in DIR, by default the current folder, and write a Controller file and a first
scenario for it. It looks for a kustomization, a chart or plain manifests, and for the main packages
that their images hold. The code and go.mod stay as they are, and no file is replaced.`,
		Example: `  lockstep init
  lockstep run test/lockstep`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: action(func(command *cobra.Command, args []string) error {
			dir := filepath.Clean(strings.Join(args, ""))
			found, err := project.Read(dir, asProcess)
			if err != nil {
				return badinput.Mark(err)
			}
			if !filepath.IsAbs(into) {
				into = filepath.Join(dir, into)
			}
			written, err := found.WriteFiles(into)
			if err != nil {
				return badinput.Mark(err)
			}
			printer := terminal.New(command.OutOrStdout())
			for _, file := range written {
				printer.Text("Wrote " + file)
			}
			for _, note := range found.Notes {
				printer.Warn(note)
			}
			printer.Text("Next: lockstep run " + into)
			return nil
		}),
	}
	command.Flags().StringVar(&into, "into", project.UsualFolder, "the `FOLDER` for the files, relative to the project")
	command.Flags().BoolVar(&asProcess, "process", sim.DefaultClock() == sim.Real, "run the manager as a plain process and not in its pod, as the real clock needs")
	_ = command.MarkFlagDirname("into") // the flag exists
	return command
}
