package sim

import (
	"context"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/reports/trace"
)

// Package is a Go test package that has been built, for a caller that chooses each run from the last.
type Package struct {
	ImportPath string

	session *Session
	task    task
	options TestOptions
}

// PackageRun asks for one run of a [Package].
type PackageRun struct {
	Seed uint64
	// Focus and Holds are as in [trace.Suite]. Earlier has starts of specs before the focus, in their order. Runs with one
	// seed are forked at the last of those that they have in common.
	Focus   *trace.Focus
	Earlier []time.Time
	Holds   []trace.Hold
	// Variant, unless empty, tells the run from others with its seed.
	Variant string
	// Cold and Out are as in [Options], and Worker as for [Session.RunOne].
	Cold   bool
	Out    string
	Worker int
}

// WithPackages builds test packages, which can be played until work returns. Of the options it uses those that say
// how to build and start a test binary.
func WithPackages(ctx context.Context, packages []string, options TestOptions, work func([]Package) error) error {
	return options.inSession(ctx, packages, func(s *Session, found build.Tests) error {
		if options.goTest.WantsOutput() {
			return badinput.Errorf("a search plays single specs many times, so it gives no test output, coverage or Ginkgo report; leave out those flags")
		}
		tasks, err := s.planTests(ctx, found.Packages, options)
		if err != nil {
			return err
		}
		built := make([]Package, len(tasks))
		for i, t := range tasks {
			built[i] = Package{t.run.Scenario, s, t, options}
		}
		return work(built)
	})
}

// Play returns the result and the trace. It is safe for concurrent use.
func (p Package) Play(ctx context.Context, run PackageRun) (Result, []trace.Event, error) {
	t := p.task.withTrial(p.options.trial(p.task.tests.suite, run.Seed))
	t.tests.header.Focus, t.tests.header.Holds = run.Focus, run.Holds
	t.tests.earlier, t.tests.variant = run.Earlier, run.Variant
	var events []trace.Event
	options := p.options.common()
	options.Cold, options.Out = run.Cold, run.Out
	options.OnTrace = func(played []trace.Event, _ bool) { events = played }
	core, release := occupyCore(run.Worker, Virtual)
	defer release()
	result := p.session.play(ctx, t, options, core)
	return result, events, ctx.Err()
}
