package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/kubebuilder"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/reports/terminal"
)

func initCommand() *cobra.Command {
	var into string
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a Controller file and a first scenario for a kubebuilder project",
		Long: `Read the kubebuilder project in DIR, by default the current folder, and write a Controller file
and a first scenario for it. The project's code and its go.mod stay as they are, and no file is replaced.
The project's manifests must have been generated, with make manifests.`,
		Example: `  lockstep init
  lockstep run test/lockstep`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: action(func(command *cobra.Command, args []string) error {
			dir := filepath.Clean(strings.Join(args, ""))
			project, err := kubebuilder.Read(dir)
			if err != nil {
				return badinput.Mark(err)
			}
			if !filepath.IsAbs(into) {
				into = filepath.Join(dir, into)
			}
			written, err := project.WriteFiles(into)
			if err != nil {
				return badinput.Mark(err)
			}
			printer := terminal.New(command.OutOrStdout())
			for _, file := range written {
				printer.Text("Wrote " + file)
			}
			for _, note := range project.Notes {
				printer.Warn(note)
			}
			printer.Text("Next: lockstep run " + into)
			return nil
		}),
	}
	command.Flags().StringVar(&into, "into", filepath.Join("test", "lockstep"), "the `FOLDER` for the files, relative to the project")
	_ = command.MarkFlagDirname("into") // the flag exists
	return command
}
