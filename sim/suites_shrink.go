package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// ShrunkTest says which stalls are enough to make a spec fail.
type ShrunkTest struct {
	// Spec is as it failed at first.
	Spec reports.Spec
	// Places has a sentence for each place at which goroutines must stall. There is none if the spec fails without.
	Places []string
	// Stalls counts those at the Places, and StallsBefore those of the first run.
	Stalls, StallsBefore int
	// Replay is a command that fails in the same way, with stalls at few places.
	Replay string
	Runs   int
	// CutShort says that the time ran out, or that ctx ended. Fewer stalls may then be enough.
	CutShort bool
}

// ShrinkTest takes a package that fails with the Seed and the stalls of options. It shrinks the first
// failure of a spec whose name contains the given text. When For is over or ctx ends, it returns the best that it has found.
func ShrinkTest(ctx context.Context, pkg, spec string, options TestOptions) (shrunk ShrunkTest, err error) {
	options.Stalls, options.Seeds = true, 1
	err = options.inSession(ctx, []string{pkg}, func(s *Session, found build.Tests) error {
		if len(found.Packages) != 1 {
			return badinput.Errorf("shrink takes one package, and %s matches %d", pkg, len(found.Packages))
		}
		packages, err := s.planTests(ctx, found.Packages, options)
		if err != nil {
			return err
		}
		if err := packages[0].tests.unbuilt; err != nil {
			return badinput.Mark(err)
		}
		if options.goTest.WantsOutput() {
			fmt.Fprintln(options.Progress, "Shrinking gives no test output, coverage or Ginkgo report. The replay command keeps those flags.")
		}
		if options.For > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, options.For)
			defer cancel()
		}
		options.Out, options.OnResult = "", nil
		shrinker := &testShrinker{Session: s, options: options, told: time.Now()}
		shrunk, err = shrinker.shrink(ctx, packages[0], spec)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("the failure did not come again with stalls at fewer lines in %s and %s; allow more with --for", options.For, wording.Count(shrinker.runs, "run"))
		}
		return err
	})
	return shrunk, err
}

type testShrinker struct {
	*Session
	options TestOptions

	mu   sync.Mutex
	runs int
	told time.Time
}

func (s *testShrinker) tell(format string, args ...any) {
	s.told = time.Now()
	fmt.Fprintf(s.options.Progress, format+"\n", args...)
}

func (s *testShrinker) shrink(ctx context.Context, pkg task, named string) (ShrunkTest, error) {
	first, err := s.firstFailure(ctx, pkg, named)
	if err != nil {
		return ShrunkTest{}, err
	}
	// Alone, a spec runs many times as often. But it may need what the others leave behind.
	attempts := []task{pkg}
	if focus := suite.FocusOn(first.Spec); focus != "" && !slices.Contains(s.options.Args, focus) {
		alone := pkg.withTrial(suite.Trial{})
		alone.tests.header.Args = append(slices.Clone(s.options.Args), focus)
		alone.tests.suite = pkg.tests.suite.WithArg(focus)
		attempts = []task{alone, pkg}
	}
	for i, attempt := range attempts {
		if i > 0 {
			s.tell("The spec has not failed alone, so the whole suite runs")
		}
		shrunk, found, err := suite.Search{
			Suite: attempt.tests.suite, Failure: first, Tell: s.tell,
			First: func(ctx context.Context, trials []suite.Trial) (int, suite.Failure, error) {
				return s.firstToFail(ctx, attempt, trials, first.Spec)
			},
		}.Shrink(ctx)
		if err != nil && (!found || ctx.Err() == nil) {
			return ShrunkTest{}, err
		}
		if found {
			replay := Result{Seed: shrunk.Seed, Stalls: len(shrunk.Places) > 0, Suite: &reports.Suite{Suite: attempt.tests.header}}
			replay.Suite.StallAt = shrunk.Places
			return ShrunkTest{
				Spec: first.Spec, Places: attempt.tests.suite.Sentences(shrunk.Stalls), Stalls: len(shrunk.Stalls), StallsBefore: len(first.Stalls),
				Replay: replay.ReplayCommand(), Runs: s.runs, CutShort: err != nil,
			}, nil
		}
	}
	return ShrunkTest{}, fmt.Errorf("the failure did not come again in %d runs with stalls at fewer lines; try another seed on which it fails", s.runs)
}

func (s *testShrinker) firstFailure(ctx context.Context, pkg task, named string) (suite.Failure, error) {
	seed := s.options.Seed
	t := pkg.withTrial(s.options.trial(pkg.tests.suite, seed))
	options := s.options.common()
	options.Cold = true
	played, err := s.playAll(ctx, []task{t}, options)
	if err != nil {
		return suite.Failure{}, err
	}
	s.runs++
	specs := played[0].Suite.Specs
	i := slices.IndexFunc(specs, func(spec reports.Spec) bool { return spec.Troubled() && strings.Contains(spec.Name, named) })
	switch {
	case played[0].Verdict == trace.Error:
		return suite.Failure{}, badinput.Errorf("%s", played[0].Message)
	case i < 0 && named != "":
		return suite.Failure{}, badinput.Errorf("with seed %d, no spec fails whose name contains %q", seed, named)
	case i < 0:
		return suite.Failure{}, badinput.Errorf("%s passes with seed %d, so there is nothing to shrink", t.tests.header.Package, seed)
	}
	return suite.Failure{Spec: specs[i], Stalls: t.tests.made}, nil
}

// firstToFail gives the same answer for any number of workers. It leaves out the trials after one that has failed.
func (s *testShrinker) firstToFail(ctx context.Context, pkg task, trials []suite.Trial, spec reports.Spec) (int, suite.Failure, error) {
	tasks, places := make([]task, len(trials)), map[*tests]int{}
	for i, trial := range trials {
		tasks[i] = pkg.withTrial(trial)
		places[tasks[i].tests] = i
	}
	first, failure := len(trials), suite.Failure{}
	options := s.options.common()
	_, err := runAll(ctx, tasks, options, func(t task, core int) Result {
		s.mu.Lock()
		needless := places[t.tests] > first
		s.mu.Unlock()
		if needless {
			return Result{}
		}
		played := s.play(ctx, t, options, core)
		s.mu.Lock()
		defer s.mu.Unlock()
		if played.Suite == nil {
			return Result{} // it was interrupted
		}
		s.count()
		i := slices.IndexFunc(played.Suite.Specs, func(other reports.Spec) bool {
			return other.Troubled() && other.Name == spec.Name && other.Place == spec.Place
		})
		if i >= 0 && places[t.tests] < first {
			first, failure = places[t.tests], suite.Failure{Spec: played.Suite.Specs[i], Stalls: t.tests.made}
		}
		return Result{}
	})
	if first == len(trials) {
		return -1, failure, err
	}
	return first, failure, nil
}

// count tells of the runs now and then, since a round of them can take minutes.
func (s *testShrinker) count() {
	const every = 15 * time.Second
	s.runs++
	if time.Since(s.told) >= every {
		s.tell("  %s so far", wording.Count(s.runs, "run"))
	}
}
