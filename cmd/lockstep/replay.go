package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/sim"
)

type replayFlags struct {
	sim.ReplayOptions
	sources []string
}

func replayCommand() *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "replay DIR",
		Short: "Repeat a saved run, and show the first difference if there is one",
		Long: `Play the scenario, variant and seed of a saved run again, and compare the traces.

DIR holds one run's trace.jsonl. The exit code is 0 if the trace is the same, whatever its verdict.

With --debug, one program is handed to Delve. At a breakpoint the whole cluster and its clock stand
still, so no lease expires and no call times out, and the run goes on to the same trace.`,
		Example: `  lockstep replay lockstep-out/outage/old/virtual-seed-1 --verbosity 5
  lockstep replay lockstep-out/outage/old/virtual-seed-1 --debug kueue --at failure
  lockstep replay lockstep-out/outage/old/virtual-seed-1 --debug kueue --at 12.5s --listen 127.0.0.1:2345`,
		Args: needs(1, "the folder of a saved run, and only one"),
		RunE: action(func(command *cobra.Command, dirs []string) error { return f.run(command, dirs[0]) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.File, "scenario", "", "the scenario's `FILE` (default: the one that the run's report names)")
	flags.StringArrayVar(&f.sources, "source", nil, "build a controller from a checkout, as `NAME=DIR` (default: as in the report)")
	flags.IntVar(&f.Verbosity, "verbosity", 0, "the log `LEVEL` of the controllers (default: as it was)")
	flags.StringVar(&f.Debug.Program, "debug", "", "hand this `PROGRAM` to Delve: a controller, one of its replicas, or test")
	flags.StringVar(&f.Debug.At, "at", "", "`WHEN` to do so: a time such as 12.5s, event:N for a line of the trace, failure or boot (default: the first step)")
	flags.StringVar(&f.Debug.Listen, "listen", "", "have Delve wait for an IDE at this `ADDRESS`, instead of using the terminal")
	flags.StringVar(&f.Debug.Script, "init", "", "a `FILE` of commands that Delve begins with")
	flags.StringVar(&f.Out, "out", defaultOut+"/replay", "the `DIR` for the new trace and logs")
	return command
}

func (f *replayFlags) run(command *cobra.Command, dir string) (err error) {
	if f.Sources, err = parseSources(f.sources); err != nil {
		return err
	}
	f.Progress = command.ErrOrStderr()
	if f.Debug.Program != "" && f.Debug.Listen == "" {
		signal.Ignore(os.Interrupt) // Ctrl+C is for Delve, which halts the program
	}
	again, differences, err := sim.Replay(command.Context(), dir, f.ReplayOptions)
	if err != nil {
		return err
	}
	printer := terminal.New(command.OutOrStdout())
	printer.Run(again)
	printer.Text("Logs: " + filepath.Join(again.Dir, reports.LogsFolder))
	if len(differences) > 0 {
		printer.Text(strings.Join(differences, "\n"))
		return exitWith(exitFailed)
	}
	printer.Text("The trace is the same: " + again.TraceHash)
	return nil
}
