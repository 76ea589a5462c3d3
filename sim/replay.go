package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

// ReplayOptions say how to repeat a saved run.
type ReplayOptions struct {
	// File and Sources, unless empty, replace those that the run's report names.
	File    string
	Sources map[string]string
	// Verbosity, unless zero, is the log level of the controllers.
	Verbosity int
	// Out gets a folder with the new trace and logs, in place of the runs and reports that are there.
	Out      string
	Progress io.Writer
	// Debug, unless its Program is empty, hands that to Delve.
	Debug Debug

	session *debugSession
}

// Replay plays the one run that is saved in dir again, on a fresh cluster. The differences are sentences, and
// there are none if the trace is the same.
func Replay(ctx context.Context, dir string, options ReplayOptions) (again Result, differences []string, err error) {
	saved, err := savedRun(dir)
	if err != nil {
		return again, nil, badinput.Mark(err)
	}
	if options.session, err = options.Debug.sessionFor(saved, options.Progress); err != nil {
		return again, nil, badinput.Mark(err)
	}
	defer options.session.close()
	play, err := options.playerOf(saved)
	if err != nil {
		return again, nil, badinput.Mark(err)
	}
	if err := results.Create(options.Out); err != nil {
		return again, nil, err
	}
	if sameFolder(saved.Dir, filepath.Join(options.Out, saved.Folder())) || sameFolder(saved.Dir, filepath.Join(options.Out, reports.BaselineFolder, saved.Folder())) {
		return again, nil, badinput.Errorf("the replay would overwrite the saved run; choose another --out")
	}
	// A replay has no report.
	err = replaceResults(options.Out, &reports.Report{}, func() error {
		played, err := play(ctx)
		if err != nil {
			return err
		}
		again = played[0]
		if err := options.session.finish(ctx); err != nil {
			return err
		}
		differences, err = options.differences(saved, again)
		return err
	})
	return again, differences, err
}

// playerOf returns what plays the saved run once more, without a snapshot.
func (o ReplayOptions) playerOf(saved Result) (func(context.Context) ([]Result, error), error) {
	if saved.Suite != nil {
		return o.playerOfTests(saved)
	}
	scenario, err := o.scenarioOf(saved)
	cold := Options{
		Clock: Clock(saved.Clock), Seed: saved.Seed, Variant: saved.Variant, Sources: o.Sources,
		Strict: saved.Strict, Stalls: saved.Stalls, Cold: true, Out: o.Out, Progress: o.Progress, debug: o.session,
	}
	if len(cold.Sources) == 0 {
		cold.Sources = saved.Sources
	}
	return func(ctx context.Context) ([]Result, error) { return Run(ctx, []scenarios.Scenario{scenario}, cold) }, err
}

func (o ReplayOptions) playerOfTests(saved Result) (func(context.Context) ([]Result, error), error) {
	if o.File != "" || len(o.Sources) > 0 || o.Verbosity != 0 {
		return nil, errors.New("--scenario, --source and --verbosity are for scenarios, and this is the run of a test package")
	}
	if _, err := os.Stat(filepath.Join(saved.Dir, reports.TraceFile)); err != nil {
		return nil, fmt.Errorf("the run has no saved trace to compare with; repeat it with: %s", saved.ReplayCommand())
	}
	options := optionsOfRun(saved)
	options.Out, options.Progress, options.debug = o.Out, o.Progress, o.session
	return func(ctx context.Context) (played []Result, err error) {
		err = options.inSession(ctx, []string{saved.Suite.Package}, func(s *Session, found build.Tests) error {
			packages, err := s.planTests(ctx, found.Packages, options)
			if err == nil {
				played, err = s.playTests(ctx, packages, options, nil)
			}
			return err
		})
		return played, err
	}, nil
}

func (o ReplayOptions) differences(saved, again Result) ([]string, error) {
	if again.TraceHash == saved.TraceHash {
		return nil, nil
	}
	lines := []string{fmt.Sprintf("The trace differs. A is the saved run, %s, and B the replay, %s.", saved.TraceHash, again.TraceHash)}
	comparisons, _ := reports.Compare([]Result{saved}, []Result{again})
	for _, comparison := range comparisons {
		divergence, err := comparison.Divergence()
		if err != nil {
			return nil, err
		}
		lines = append(lines, divergence...)
	}
	for _, built := range again.Builds {
		if !slices.Contains(saved.Builds, built) && o.session == nil {
			lines = append(lines, "The build of "+built.Name+" is not the one that the saved run had.")
		}
	}
	if saved.Clock != reports.VirtualClock {
		lines = append(lines, "Under the real clock no two runs are the same.")
	}
	if o.Verbosity > 0 {
		lines = append(lines, "A program that logs more may act in another order.")
	}
	return lines, nil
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
	if run.Suite != nil {
		return run, nil
	}
	const deepest = 3 // scenario, variant and seed
	above := run.Dir
	for i := 0; i < deepest && run.File == ""; i++ {
		above = filepath.Join(above, "..")
		finding := filepath.Join(above, results.FindingsFolder, run.Scenario+".yaml")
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

func (o ReplayOptions) scenarioOf(saved Result) (scenarios.Scenario, error) {
	file := cmp.Or(o.File, saved.File)
	if file == "" {
		return scenarios.Scenario{}, fmt.Errorf("no report says which file %s is in; name it with --scenario", saved.Scenario)
	}
	loaded, err := Load(file)
	if err != nil {
		return scenarios.Scenario{}, err
	}
	i := slices.IndexFunc(loaded, func(s scenarios.Scenario) bool { return s.Name == saved.Scenario })
	switch {
	case i < 0:
		return scenarios.Scenario{}, fmt.Errorf("%s has no scenario %s", file, saved.Scenario)
	case o.Verbosity < 0:
		return scenarios.Scenario{}, fmt.Errorf("--verbosity must not be negative, but is %d", o.Verbosity)
	case o.Verbosity == 0:
		return loaded[i], nil
	}
	return withVerbosity(loaded[i], saved.Variant, o.Verbosity)
}

// withVerbosity raises the log level of the variant's controllers that say how: an unknown flag would end a program.
func withVerbosity(scenario scenarios.Scenario, variant string, level int) (scenarios.Scenario, error) {
	chosen, err := variants.Choose([]scenarios.Scenario{scenario}, variant, nil, nil)
	if err != nil {
		return scenario, err
	}
	scenario.Controllers = variants.Controllers(chosen[0].Run)
	for i, use := range scenario.Controllers {
		controller, _ := reconcilers.Resolve(use.Use, "") // a run is valid
		for _, flag := range []string{"--zap-log-level=", "--v=", "-v="} {
			if slices.ContainsFunc(slices.Concat(controller.Args, use.Args), func(arg string) bool { return strings.HasPrefix(arg, flag) }) {
				scenario.Controllers[i].Args = append(use.Args, fmt.Sprint(flag, level))
				break
			}
		}
	}
	for i := range scenario.Variants {
		scenario.Variants[i].Controllers = nil
	}
	return scenario, nil
}
