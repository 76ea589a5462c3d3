package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/machine/hooks"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// TestOptions say how to run Go test packages. The zero value runs each once, with seed 0.
type TestOptions struct {
	// Dir is where the go command reads the names of packages. The default is the working directory.
	Dir string
	// Args are flags of the test binary, such as -test.run=Retention, and Tags are build tags.
	Args, Tags []string
	// Cluster gives the test binary a whole cluster through KUBECONFIG, and kubectl. ClusterFile implies it, and names a
	// scenario whose controllers, nodes and pod rules the cluster has, in its first variant.
	Cluster     bool
	ClusterFile string
	// Stalls keeps goroutines of the test binary waiting now and then, as a loaded machine does.
	Stalls bool
	// StallAt has stalls come only at these places, which [ShrinkTest] finds, and there more often.
	StallAt []string

	// The rest are as in [Options]. Cold sets the suite up again for each seed.
	Seed        uint64
	Seeds, Jobs int
	Cold        bool
	Out         string
	Progress    io.Writer
	OnResult    func(Result)

	// cluster is nil unless one is wanted.
	cluster *variants.Chosen
}

// Test runs Go test packages in virtual time, with the caller's environment and files. A suite that uses
// envtest gets Lockstep's etcd and API server. Packages are named as for go test, or as MODULE@VERSION/PATH.
//
// The report has a run for each package and seed. Given an Out, it is also saved. If ctx ends, it has the
// runs that had finished.
func Test(ctx context.Context, packages []string, options TestOptions) (report reports.Report, err error) {
	err = options.inSession(ctx, packages, func(s *Session, found []build.TestPackage) error {
		return replaceResults(options.Out, &report, func() (err error) {
			if report.Runs, err = s.test(ctx, found, options); len(report.Runs) < len(found)*options.Seeds {
				report.Warnings = []string{fmt.Sprintf("%d of %d runs did not finish", len(found)*options.Seeds-len(report.Runs), len(found)*options.Seeds)}
			}
			return err
		})
	})
	if err == nil && report.OK() && !slices.ContainsFunc(report.Runs, ranASpec) {
		err = badinput.Errorf("no test ran: each was skipped, or left out by the flags of the test binary")
	}
	return report, err
}

func ranASpec(run Result) bool {
	return slices.ContainsFunc(run.Suite.Specs, func(spec reports.Spec) bool { return spec.Verdict != "" })
}

// inSession fills in the defaults, and checks the input before it builds anything.
func (o *TestOptions) inSession(ctx context.Context, packages []string, work func(*Session, []build.TestPackage) error) error {
	if !hooks.Supported {
		return badinput.Errorf("test packages run in virtual time, which needs Linux on amd64 or arm64")
	}
	common, err := Options{Seed: o.Seed, Seeds: o.Seeds, Jobs: o.Jobs, Progress: o.Progress}.checked()
	if err := cmp.Or(err, suite.CheckPlaces(o.StallAt)); err != nil {
		return err
	}
	if slices.ContainsFunc(o.Args, func(arg string) bool { return strings.HasPrefix(strings.TrimLeft(arg, "-"), "ginkgo.json-report") }) {
		return badinput.Errorf("Lockstep reads Ginkgo's JSON report itself; report.json and junit.xml have each spec")
	}
	o.Seeds, o.Progress, o.Stalls = common.Seeds, common.Progress, o.Stalls || len(o.StallAt) > 0
	if len(packages) == 0 {
		packages = []string{"."}
	}
	if err := o.chooseCluster(); err != nil {
		return err
	}
	session, err := Open(ctx, common)
	if err != nil {
		return err
	}
	defer session.Close()
	found, err := session.builder.FindTests(ctx, o.Dir, packages, o.Tags)
	if err != nil {
		return err
	}
	return work(session, found)
}

// builtSuite is a package that is ready to run, or that could not be built.
type builtSuite struct {
	pkg    build.TestPackage
	runner *suite.Runner
	builds []trace.Build
	err    error
	// finished counts its runs.
	finished atomic.Int64
}

func (s *Session) buildSuite(ctx context.Context, pkg build.TestPackage, options TestOptions) *builtSuite {
	b := &builtSuite{pkg: pkg}
	one := &suite.Suite{Package: pkg, Assets: map[string]string{}, Args: options.Args, Env: os.Environ()}
	if one.Program, b.err = s.builder.BuildTest(ctx, pkg); b.err != nil {
		return b
	}
	b.builds = []trace.Build{{Name: path.Base(pkg.ImportPath) + ".test", Fingerprint: one.Program.Fingerprint}}
	if suite.UsesEnvtest(one.Program) {
		for _, name := range []string{reconcilers.Etcd, reconcilers.APIServer} {
			controller, _ := reconcilers.Lookup(name) // it is in the catalogue
			program, err := s.remember(name, func() (build.Program, error) { return s.builder.Build(ctx, controller, "") })
			one.Assets[name], b.err = program.Path, cmp.Or(b.err, err)
			b.builds = append(b.builds, trace.Build{Name: name, Version: controller.Source.Version, Fingerprint: program.Fingerprint})
		}
	}
	if options.cluster != nil && b.err == nil {
		b.err = s.addCluster(ctx, b, one, *options.cluster)
	}
	b.runner = &suite.Runner{Suite: one, NewFolder: s.workspace.newFolder, Fork: options.Seeds > 1 && !options.Cold, Progress: options.Progress}
	return b
}

// test lets a package that cannot be built spoil no other.
func (s *Session) test(ctx context.Context, found []build.TestPackage, options TestOptions) ([]Result, error) {
	var tasks []task
	suites := map[*cluster]*builtSuite{}
	for _, pkg := range found {
		b, shared := s.buildSuite(ctx, pkg, options), new(cluster)
		if err := cmp.Or(ctx.Err(), b.err); ctx.Err() != nil || err != nil && len(found) == 1 {
			return nil, cmp.Or(b.err, err)
		}
		if suites[shared] = b; b.runner != nil {
			defer b.runner.Close()
		}
		for offset := range uint64(options.Seeds) {
			tasks = append(tasks, task{cluster: shared, seed: options.Seed + offset})
		}
	}
	return runAll(ctx, tasks, Options{Clock: Virtual, Jobs: options.Jobs, OnResult: options.OnResult}, func(t task, core int) Result {
		b := suites[t.cluster]
		result := redact.Value(b.run(ctx, t.seed, options, core))
		if b.finished.Add(1) == int64(options.Seeds) && b.runner != nil {
			b.runner.Close()
		}
		return result
	})
}

func (b *builtSuite) trial(seed uint64, options TestOptions) suite.Trial {
	trial := suite.Trial{Seed: seed}
	if len(options.StallAt) > 0 {
		trial.Odds = b.runner.Suite.OddsAt(options.StallAt)
	} else if options.Stalls {
		trial.Odds = conductor.UsualOdds
	}
	return trial
}

// named is a result that says only which run it is.
func (b *builtSuite) named(seed uint64, options TestOptions) Result {
	return Result{
		Scenario: b.pkg.ImportPath, Seed: seed, Clock: string(Virtual), Builds: b.builds, Stalls: options.Stalls,
		Suite: &reports.Suite{
			Package: b.pkg.Argument, Args: options.Args, Tags: options.Tags, StallAt: options.StallAt,
			Cluster: options.cluster != nil, ClusterFile: options.ClusterFile, Specs: []reports.Spec{},
		},
		Steps: []reports.Step{}, Faults: []reports.Fault{}, Awaits: []reports.Await{}, Conditions: []reports.Condition{},
	}
}

func (b *builtSuite) run(ctx context.Context, seed uint64, options TestOptions, core int) Result {
	began, result, err := time.Now(), b.named(seed, options), b.err
	var outcome suite.Outcome
	if err == nil {
		trial := b.trial(seed, options)
		if options.Out != "" {
			result.Dir = filepath.Join(options.Out, result.Folder())
			trial.SaveTo = filepath.Join(result.Dir, reports.LogsFolder)
		}
		outcome, err = b.runner.Run(ctx, trial, core)
	}
	switch {
	case ctx.Err() != nil:
		return Result{}
	case err != nil:
		result.Verdict, result.Message, result.BadInput, result.Dir = trace.Error, err.Error(), badinput.Is(err), ""
		return result
	}
	result.Verdict, result.Message, result.BadInput, result.Warnings = outcome.Verdict, outcome.Message, outcome.BadInput, outcome.Warnings
	for _, spec := range outcome.Specs {
		result.Suite.Specs = append(result.Suite.Specs, spec.Spec)
	}
	if first, failed := outcome.FirstFailure(""); failed {
		result.FailedAt, result.Message = first.Name, cmp.Or(result.Message, strings.TrimSpace(first.Message+"\n"+first.Place))
	}
	if len(options.StallAt) > 0 && len(outcome.Stalls) == 0 {
		result.Warnings = append(result.Warnings, "no goroutine was stalled: the lines of the places may have moved")
	}
	result.TraceHash, result.SimulatedSeconds = outcome.Hash, outcome.Simulated.Seconds()
	result.WallSeconds = time.Since(began).Round(time.Millisecond).Seconds()
	return result
}
