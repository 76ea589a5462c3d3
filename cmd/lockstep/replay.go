package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/terminal"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

type replayFlags struct {
	file, out string
	sources   []string
	verbosity int
}

func replayCommand(s simulator) *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "replay DIR",
		Short: "Repeat a saved run, and show the first difference if there is one",
		Long: `Play the scenario, variant and seed of a saved run again, and compare the traces.

DIR holds one run's trace.jsonl. The exit code is 0 if the trace is the same, whatever its verdict.`,
		Example: "  lockstep replay lockstep-out/outage/old/virtual-seed-1 --verbosity 5",
		Args:    needsOne("the folder of a saved run"),
		RunE:    action(func(command *cobra.Command, dirs []string) error { return f.run(command, s, dirs[0]) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.file, "scenario", "", "the scenario's `FILE` (default: the one that the run's report names)")
	flags.StringArrayVar(&f.sources, "source", nil, "build a controller from a checkout, as `NAME=DIR` (default: as in the report)")
	flags.IntVar(&f.verbosity, "verbosity", 0, "the log `LEVEL` of the controllers (default: as it was)")
	flags.StringVar(&f.out, "out", defaultOut+"/replay", "the `DIR` for the new trace and logs")
	return command
}

func (f *replayFlags) run(command *cobra.Command, s simulator, dir string) error {
	saved, err := savedRun(dir)
	if err != nil {
		return badInput(err)
	}
	scenario, err := f.scenarioOf(saved)
	if err != nil {
		return badInput(err)
	}
	options := sim.Options{
		Clock: sim.Clock(saved.Clock), Seed: saved.Seed, Seeds: 1, Variant: saved.Variant, Sources: saved.Sources,
		Cold: true, Out: f.out, Progress: command.ErrOrStderr(),
	}
	if len(f.sources) > 0 {
		if options.Sources, err = parseSources(f.sources); err != nil {
			return badInput(err)
		}
	}
	if err := createOut(f.out); err != nil {
		return badInput(err)
	}
	if sameFolder(saved.Dir, filepath.Join(f.out, saved.Scenario, saved.Variant, filepath.Base(saved.Dir))) {
		return badInput(errors.New("the replay would overwrite the saved run; choose another --out"))
	}
	results, err := s.run(command.Context(), []scenarios.Scenario{scenario}, options)
	if err != nil {
		return err
	}
	return f.compare(terminal.New(command.OutOrStdout()), saved, results[0])
}

func (f *replayFlags) compare(printer terminal.Printer, saved, again reports.Run) error {
	printer.Run(again)
	printer.Text("Logs: " + filepath.Join(again.Dir, reports.LogsFolder))
	if again.TraceHash == saved.TraceHash {
		printer.Text("The trace is the same: " + saved.TraceHash)
		return nil
	}
	lines := []string{fmt.Sprintf("The trace differs. A is the saved run, %s, and B the replay, %s.", saved.TraceHash, again.TraceHash)}
	comparisons, _ := reports.Compare([]reports.Run{saved}, []reports.Run{again})
	for _, comparison := range comparisons {
		divergence, err := comparison.Divergence()
		if err != nil {
			return err
		}
		lines = append(lines, divergence...)
	}
	for _, build := range again.Builds {
		if !slices.Contains(saved.Builds, build) {
			lines = append(lines, "The build of "+build.Name+" is not the one that the saved run had.")
		}
	}
	if saved.Clock != reports.VirtualClock {
		lines = append(lines, "Under the real clock no two runs are the same.")
	}
	if f.verbosity > 0 {
		lines = append(lines, "A program that logs more may act in another order.")
	}
	printer.Text(strings.Join(lines, "\n"))
	return exitWith{code: exitFailed}
}

// savedRun reads the one run in dir. A trace names no file, so that comes from the folders above it.
func savedRun(dir string) (reports.Run, error) {
	report, err := reports.Load(dir)
	if err != nil {
		return reports.Run{}, err
	}
	if len(report.Runs) != 1 {
		return reports.Run{}, fmt.Errorf("%s holds %d runs; give the folder that has the %s of one", dir, len(report.Runs), reports.TraceFile)
	}
	run := report.Runs[0]
	const deepest = 3 // scenario, variant and seed
	above := run.Dir
	for i := 0; i < deepest && run.File == ""; i++ {
		above = filepath.Join(above, "..")
		finding := chaos.Finding{Name: run.Scenario}.File(above)
		if _, err := os.Stat(finding); err == nil {
			run.File = finding
		}
		whole, _ := reports.Load(filepath.Join(above, reports.JSONFile)) // most folders have none
		for _, other := range whole.Runs {
			if sameFolder(other.Dir, run.Dir) {
				run.File, run.Sources = other.File, other.Sources
			}
		}
	}
	return run, nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (f *replayFlags) scenarioOf(saved reports.Run) (scenarios.Scenario, error) {
	file := cmp.Or(f.file, saved.File)
	if file == "" {
		return scenarios.Scenario{}, fmt.Errorf("no report says which file %s is in; name it with --scenario", saved.Scenario)
	}
	loaded, err := scenarios.Load(file)
	if err != nil {
		return scenarios.Scenario{}, err
	}
	i := slices.IndexFunc(loaded, func(s scenarios.Scenario) bool { return s.Name == saved.Scenario })
	switch {
	case i < 0:
		return scenarios.Scenario{}, fmt.Errorf("%s has no scenario %s", file, saved.Scenario)
	case f.verbosity < 0:
		return scenarios.Scenario{}, fmt.Errorf("--verbosity must not be negative, but is %d", f.verbosity)
	case f.verbosity == 0:
		return loaded[i], nil
	}
	return withVerbosity(loaded[i], saved.Variant, f.verbosity)
}

// withVerbosity raises the log level of the variant's controllers, and of those of the control plane.
func withVerbosity(scenario scenarios.Scenario, variant string, level int) (scenarios.Scenario, error) {
	runs, err := runsOf([]scenarios.Scenario{scenario}, variant)
	if err != nil || len(runs) != 1 {
		return scenario, err // running it reports the missing variant
	}
	uses := runs[0].Controllers
	for _, name := range []string{reconcilers.ControllerManager, reconcilers.Scheduler} {
		if !slices.ContainsFunc(uses, func(use scenarios.ControllerUse) bool { return use.Use == name }) {
			uses = append(uses, scenarios.ControllerUse{Use: name})
		}
	}
	for i, use := range uses {
		controller, err := reconcilers.Resolve(use.Use, "")
		if err != nil {
			return scenario, err
		}
		if flag := verbosityFlag(use.Use, slices.Concat(controller.Args, use.Args)); flag != "" {
			uses[i].Args = append(use.Args, fmt.Sprint(flag, level))
		}
	}
	scenario.Controllers = uses
	for i := range scenario.Variants {
		scenario.Variants[i].Controllers = nil
	}
	return scenario, nil
}

// verbosityFlag is empty unless the program is known to take one, as an unknown flag would end it.
func verbosityFlag(use string, args []string) string {
	for _, flag := range []string{"--zap-log-level=", "--v=", "-v="} {
		if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) }) {
			return flag
		}
	}
	if use == reconcilers.ControllerManager || use == reconcilers.Scheduler || use == "kruise" {
		return "--v="
	}
	return ""
}
