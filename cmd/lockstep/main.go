// Command lockstep runs Kubernetes controllers through scenarios, and reports how they converged.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/scenarios"
)

// The exit codes.
const (
	exitOK       = 0
	exitFailed   = 1
	exitBadInput = 2
	exitError    = 3
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the runs and saves what there is. A second one kills.
	context.AfterFunc(ctx, stop)
	stderr := os.Stderr
	// Kustomize has no setting for its deprecation warnings, and prints them there whenever it reads a project.
	if quiet, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = quiet
	}
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, stderr))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lockstep",
		Short: "Test Kubernetes controllers on a real control plane, in simulated time",
		Long: `Lockstep runs a real Kubernetes control plane and real controllers through a scenario file,
injects faults between them, and reports how long each status condition took to converge.
The same seed and builds give the same trace.

Exit codes:
  0  every run passed, or reproduced its known bug
  1  a check or a budget failed, a known bug did not show, or diff found a regression or a missing scenario
  2  the input is wrong
  3  Lockstep could not run it, or was interrupted`,
		Example: `  lockstep lint scenarios/
  lockstep run library:job
  lockstep run outage.yaml --seeds 50`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(runCommand(), testCommand(), lintCommand(), buildCommand(), reportCommand(), diffCommand(),
		cacheCommand(), schemaCommand(), versionCommand())
	root.AddCommand(initCommand(), listCommand(), upCommand())
	root.AddCommand(auditCommand(), chaosCommand(), shrinkCommand(), replayCommand(), packCommand())
	return root
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	printer := terminal.New(stderr)
	args, err := forCobra(root, args)
	if err != nil {
		printer.Text("lockstep: " + err.Error())
		return exitBadInput
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if code, said := errors.AsType[exitWith](err); said {
		return int(code)
	}
	switch {
	case !errors.As(err, new(actionError)):
		// Cobra refused the command line.
		printer.Text("lockstep: " + err.Error() + "\nSee '" + command.CommandPath() + " --help'.")
		return exitBadInput
	case errors.Is(err, context.Canceled):
		printer.Text("lockstep: interrupted")
		return exitError
	case errors.As(err, new(scenarios.Errors)):
		// Editors and CI look for file:line at the start of a line.
		printer.Text(err.Error())
		return exitBadInput
	}
	printer.Text("lockstep: " + err.Error())
	if badinput.Is(err) {
		return exitBadInput
	}
	return exitError
}

// exitWith ends a command that has said all there is to say.
type exitWith int

func (exitWith) Error() string { return "the command did not succeed" }

// actionError is an error from a command's body, and not from cobra.
type actionError struct{ error }

func (e actionError) Unwrap() error { return e.error }

// action adapts a command's body to cobra.
func action(body func(command *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := body(command, args); err != nil {
			return actionError{err}
		}
		return nil
	}
}

// unlessInterrupted lets a signal end the command while files are read, which heeds no context.
func unlessInterrupted[T any](command *cobra.Command, read func(paths ...string) (T, error), paths ...string) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = read(paths...)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-command.Context().Done():
		return none, command.Context().Err()
	}
}

// needs is the check of a command that takes that many arguments or, given 0, one or more.
func needs(count int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) == 0 || count > 0 && len(args) != count {
			return errors.New(command.Name() + " needs " + what)
		}
		return nil
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintln(command.OutOrStdout(), "lockstep version", version())
		},
	}
}

// version is what the go command stamped: a tag, or a pseudo-version with the commit.
func version() string {
	var stamped string
	if info, found := debug.ReadBuildInfo(); found {
		stamped = info.Main.Version
	}
	return fmt.Sprintf("%s (%s %s/%s)", cmp.Or(stamped, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
