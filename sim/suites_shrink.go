package sim

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/reports"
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
}

// ShrinkTest takes a package that fails with the Seed and the stalls of options. It shrinks the first
// failure of a spec whose name contains the given text.
func ShrinkTest(ctx context.Context, pkg, spec string, options TestOptions) (shrunk ShrunkTest, err error) {
	options.Stalls, options.Seeds = true, 1
	err = options.inSession(ctx, []string{pkg}, func(s *Session, found []build.TestPackage) error {
		if len(found) != 1 {
			return badinput.Errorf("shrink takes one package, and %s matches %d", pkg, len(found))
		}
		b := s.buildSuite(ctx, found[0], options)
		if b.err != nil {
			return b.err
		}
		shrunk, err = b.shrink(ctx, spec, options)
		return err
	})
	return shrunk, err
}

func (b *builtSuite) shrink(ctx context.Context, named string, options TestOptions) (ShrunkTest, error) {
	tell := func(format string, args ...any) { fmt.Fprintf(options.Progress, format+"\n", args...) }
	core, release := occupyCore(0, Virtual)
	outcome, err := b.runner.Run(ctx, b.trial(options.Seed, options), core)
	release()
	failure, failed := outcome.FirstFailure(named)
	switch {
	case err != nil:
		return ShrunkTest{}, err
	case outcome.Message != "":
		return ShrunkTest{}, badinput.Errorf("%s", outcome.Message)
	case !failed && named != "":
		return ShrunkTest{}, badinput.Errorf("with seed %d, no spec fails whose name contains %q", options.Seed, named)
	case !failed:
		return ShrunkTest{}, badinput.Errorf("%s passes with seed %d, so there is nothing to shrink", b.pkg.Argument, options.Seed)
	}
	result := ShrunkTest{Spec: failure.Spec, StallsBefore: len(outcome.Stalls), Runs: 1}

	// Alone, a spec runs many times as often. But it may need what the others leave behind.
	attempts := [][]string{options.Args}
	if failure.Focus != "" && !slices.Contains(options.Args, failure.Focus) {
		attempts = [][]string{append(slices.Clone(options.Args), failure.Focus), options.Args}
	}
	for i, args := range attempts {
		if i > 0 {
			tell("The spec has not failed alone, so the whole suite runs")
		}
		focused := *b.runner.Suite
		focused.Args = args
		runner := &suite.Runner{Suite: &focused, NewFolder: b.runner.NewFolder, Fork: true, Progress: options.Progress}
		shrunk, found, err := suite.Search{
			Suite: &focused, Failure: failure, Stalls: outcome.Stalls, Tell: tell,
			First: func(ctx context.Context, trials []suite.Trial) (int, suite.Outcome, error) {
				return firstToFail(ctx, runner, trials, failure, Workers(options.Jobs), &result.Runs)
			},
		}.Shrink(ctx)
		runner.Close()
		if err != nil {
			return result, err
		}
		if found {
			result.Places, result.Stalls = focused.Sentences(shrunk.Stalls), len(shrunk.Stalls)
			options.Args, options.StallAt, options.Stalls = args, shrunk.Places, len(shrunk.Places) > 0
			result.Replay = b.named(shrunk.Seed, options).ReplayCommand()
			return result, nil
		}
	}
	return result, fmt.Errorf("the failure did not come again in %d runs with fewer places; try another seed on which it fails", result.Runs)
}

// firstToFail gives the same answer for any number of workers.
func firstToFail(ctx context.Context, runner *suite.Runner, trials []suite.Trial, failure suite.Spec, workers int, runs *int) (int, suite.Outcome, error) {
	var (
		mu          sync.Mutex
		next, first = 0, len(trials)
		outcome     suite.Outcome
		err         error
		pool        sync.WaitGroup
	)
	take := func() (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		next++
		return next - 1, next <= first
	}
	for worker := range workers {
		pool.Go(func() {
			core, release := occupyCore(worker, Virtual)
			defer release()
			for i, more := take(); more; i, more = take() {
				ran, broke := runner.Run(ctx, trials[i], core)
				_, same := ran.SameFailure(failure)
				mu.Lock()
				if *runs++; (same || broke != nil) && i < first {
					first, outcome, err = i, ran, broke
				}
				mu.Unlock()
			}
		})
	}
	pool.Wait()
	if first == len(trials) {
		first = -1
	}
	return first, outcome, err
}
