package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/machine/hooks"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// TestOptions say how to run Go test packages. The zero value runs each once, with seed 0.
type TestOptions struct {
	// Dir is where the go command reads the names of packages. The default is the working directory.
	Dir string
	// Flags are those of go test, each in one word, such as -run=Retention or -cover. They override GOFLAGS.
	Flags []string
	// Output, unless nil, gets what -v, -json and -cover print.
	Output io.Writer
	// Args are flags of the test binary, such as -test.run=Retention, and Tags are build tags.
	Args, Tags []string
	// Cluster gives the test binary a whole cluster through KUBECONFIG, and kubectl. ClusterFile implies it, and names a
	// scenario whose controllers, nodes and pod rules the cluster has, in its first variant.
	Cluster     bool
	ClusterFile string
	// Kubernetes, unless empty, is the version of the API server and of the cluster, such as v1.34.3.
	Kubernetes string
	// Date, unless zero, is when the test binary starts in simulated time.
	Date time.Time
	// Stalls keeps goroutines of the test binary waiting now and then, as a loaded machine does.
	Stalls bool
	// StallAt has stalls come only at these places, which [ShrinkTest] finds, and there more often.
	StallAt []string
	// Baseline runs the packages again without stalls, to show what those cost.
	Baseline bool
	// For, unless zero, bounds the real time that [ShrinkTest] spends on runs.
	For time.Duration

	// The rest are as in [Options]. Cold sets the suite up again for each seed.
	Seed        uint64
	Seeds, Jobs int
	Cold        bool
	Out         string
	Progress    io.Writer
	OnResult    func(Result)

	// cluster is set even if the test binary is given none.
	cluster variants.Chosen
	goTest  gotest.Flags
	// focus and holds are those of a saved run.
	focus *trace.Focus
	holds []trace.Hold
	debug *debugSession
}

// Test runs Go test packages in virtual time, with the caller's environment and files. A suite that uses
// envtest gets Lockstep's etcd and API server. Packages are named as for go test, or as MODULE@VERSION/PATH.
//
// The report has a run for each package and seed. Given an Out, it is also saved. If ctx ends, it has the
// runs that had finished.
func Test(ctx context.Context, packages []string, options TestOptions) (report reports.Report, err error) {
	err = options.inSession(ctx, packages, func(s *Session, found build.Tests) error {
		return replaceResults(options.Out, &report, func() error { return s.test(ctx, &report, found, options) })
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
func (o *TestOptions) inSession(ctx context.Context, packages []string, work func(*Session, build.Tests) error) error {
	if !hooks.Supported {
		return badinput.Errorf("test packages run in virtual time, which needs Linux on amd64 or arm64")
	}
	common, err := Options{Seed: o.Seed, Seeds: o.Seeds, Jobs: o.Jobs, Progress: o.Progress}.checked()
	if err := cmp.Or(err, suite.CheckPlaces(o.StallAt)); err != nil {
		return err
	}
	if o.goTest, err = gotest.Resolve(ctx, gotest.Request{Dir: o.Dir, Flags: o.Flags, Tags: o.Tags, Args: o.Args}); err != nil {
		return err
	}
	o.Seeds, o.Progress = common.Seeds, common.Progress
	o.Stalls = o.Stalls || len(o.StallAt) > 0
	o.Cluster = o.Cluster || o.ClusterFile != ""
	if o.Baseline && !o.Stalls {
		return badinput.Errorf("a baseline is the same run without stalls, so it needs --stalls")
	}
	if len(packages) == 0 {
		packages = []string{"."}
	}
	if o.cluster, err = o.chooseCluster(packages); err != nil {
		return err
	}
	session, err := Open(ctx, common)
	if err != nil {
		return err
	}
	defer session.Close()
	found, err := session.builder.FindTests(ctx, o.goTest, packages)
	if err != nil {
		return err
	}
	return work(session, found)
}

func (s *Session) test(ctx context.Context, report *reports.Report, found build.Tests, options TestOptions) error {
	packages, err := s.planTests(ctx, found.Packages, options)
	if err != nil {
		return err
	}
	// The files that one seed leaves would be there for the next.
	for _, t := range packages {
		t.tests.keepsChanges = options.Seeds == 1 && !options.Baseline
	}
	transcript := options.transcriptOf(found)
	report.Runs, err = s.playTests(ctx, packages, options, transcript)
	err = errors.Join(err, transcript.Close())
	report.Warnings = unfinished(len(packages)*options.Seeds, report.Runs)
	if err == nil && options.Stalls {
		err = s.giveLonger(ctx, report.Runs, packages, options)
	}
	if err != nil || !options.Baseline {
		return err
	}
	fmt.Fprintln(options.Progress, "Running again without the stalls")
	options.Stalls, options.StallAt = false, nil
	options.OnResult = nil
	if options.Out != "" {
		options.Out = filepath.Join(options.Out, reports.BaselineFolder)
	}
	report.Baselines, err = s.playTests(ctx, packages, options, nil)
	return err
}

// playTests runs each package with each seed, and adds the runs to the transcript unless that is nil.
func (s *Session) playTests(ctx context.Context, packages []task, options TestOptions, transcript *gotest.Transcript) ([]Result, error) {
	var tasks []task
	for _, t := range packages {
		for offset := range uint64(options.Seeds) {
			one := t.withTrial(options.trial(t.tests.suite, options.Seed+offset))
			one.tests.header.StallAt = options.StallAt
			tasks = append(tasks, one)
		}
	}
	common := options.common()
	if transcript != nil {
		common.OnResult = transcribing(ctx, transcript, tasks, options.OnResult)
	}
	// A snapshot costs more than it saves a single run.
	common.Cold = options.Cold || len(tasks) == 1
	return s.playAll(ctx, tasks, common)
}

func (o TestOptions) common() Options {
	return Options{Clock: Virtual, Jobs: o.Jobs, Stalls: o.Stalls, Out: o.Out, Progress: o.Progress, OnResult: o.OnResult}
}
