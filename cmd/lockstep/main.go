// Command lockstep runs Kubernetes controllers through scenarios, and reports how they converged.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/reports/terminal"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

// The exit codes.
const (
	exitOK       = 0
	exitFailed   = 1
	exitBadInput = 2
	exitError    = 3
)

// simulator is package sim, or a test's stand-in for it.
type simulator struct {
	run   func(context.Context, []scenarios.Scenario, sim.Options) ([]sim.Result, error)
	build func(context.Context, []scenarios.Scenario, sim.Options) error
	open  func(context.Context, sim.Options) (runner chaos.Runner, closeRunner func(), err error)
}

var realSimulator = simulator{run: sim.Run, build: sim.Build, open: openRunner}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the runs and saves what there is. A second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, realSimulator, os.Args[1:], os.Stdout, os.Stderr))
}

func rootCommand(s simulator) *cobra.Command {
	root := &cobra.Command{
		Use:   "lockstep",
		Short: "Test Kubernetes controllers on a real control plane, in simulated time",
		Long: `Lockstep runs a real Kubernetes control plane and real controllers through a scenario file,
injects faults between them, and reports how long each status condition took to converge.
The same seed and builds give the same trace.

Exit codes:
  0  every run passed, or reproduced its known bug
  1  a check or a budget failed, a known bug did not show, or diff found a regression
  2  the input is wrong
  3  Lockstep could not run it, or was interrupted`,
		Example: `  lockstep lint scenarios/
  lockstep run library:job
  lockstep run outage.yaml --seeds 50`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(runCommand(s), lintCommand(), buildCommand(s), reportCommand(), diffCommand(),
		cacheCommand(), schemaCommand(), versionCommand())
	root.AddCommand(initCommand(), listCommand(), upCommand())
	root.AddCommand(chaosCommand(s), shrinkCommand(s), replayCommand(s))
	return root
}

func execute(ctx context.Context, s simulator, args []string, stdout, stderr io.Writer) int {
	root := rootCommand(s)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	exit, ours := errors.AsType[exitWith](err)
	switch {
	case !ours:
		// Cobra refused the command line.
		terminal.New(stderr).Text("lockstep: " + err.Error() + "\nSee '" + command.CommandPath() + " --help'.")
		return exitBadInput
	case errors.As(err, new(scenarios.Errors)):
		// Editors and CI look for file:line at the start of a line.
		terminal.New(stderr).Text(err.Error())
	case exit.cause != nil:
		terminal.New(stderr).Text("lockstep: " + err.Error())
	}
	return exit.code
}

// exitWith is an error with its exit code. Without a cause, all has been said already.
type exitWith struct {
	code  int
	cause error
}

func (e exitWith) Error() string {
	if e.cause == nil {
		return "the command did not succeed"
	}
	return e.cause.Error()
}

func (e exitWith) Unwrap() error { return e.cause }

func badInput(err error) error { return exitWith{exitBadInput, err} }

// action adapts a command's body to cobra, and gives each error that has no exit code its own.
func action(body func(command *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := body(command, args)
		switch {
		case err == nil, errors.As(err, new(exitWith)):
			return err
		case errors.Is(err, sim.ErrBadInput), errors.Is(err, build.ErrBadSource), errors.As(err, new(scenarios.Errors)):
			return badInput(err)
		}
		return exitWith{exitError, err}
	}
}

// needs is the check of a command that takes one argument or more.
func needs(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New(command.Name() + " needs " + what)
		}
		return nil
	}
}
