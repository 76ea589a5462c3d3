package chaos

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Shrunk is the smallest scenario found that fails as another did.
type Shrunk struct {
	Scenario scenarios.Scenario
	// FaultsBefore and Faults count the steps that disturb the cluster.
	FaultsBefore, Faults int
	Runs                 int
	// CutShort says that the time ran out, or that ctx ended. A smaller scenario may then fail too.
	CutShort bool
}

// ShrinkOptions say how long to shrink, and where to tell of it.
type ShrinkOptions struct {
	// For counts from the end of the first run, which may have to build its programs. Zero is no limit.
	For time.Duration
	// Progress, unless nil, gets a line for each smaller scenario, and one now and then in between.
	Progress io.Writer
}

// Shrink takes faults out of a variant that fails with the seed, and shortens the rest, for as long as it
// fails in the same way. If ctx ends after the first run, it returns the best that it has found.
func Shrink(ctx context.Context, run Runner, variant Standalone, seed uint64) (Shrunk, error) {
	return ShrinkWith(ctx, run, variant, seed, ShrinkOptions{})
}

// ShrinkWith is [Shrink] with a time limit and progress.
func ShrinkWith(ctx context.Context, run Runner, variant Standalone, seed uint64, options ShrinkOptions) (Shrunk, error) {
	if options.For < 0 {
		return Shrunk{}, badinput.Errorf("the time limit cannot be negative, as %s is", options.For)
	}
	disturbs := func(step scenarios.Step) bool { return targetOf(step) != "" }
	result := Shrunk{FaultsBefore: len(faultSteps(variant.Scenario, disturbs))}
	s := shrinker{mayTouch: disturbs, best: variant.Scenario}
	s.play = func(ctx context.Context, scenario scenarios.Scenario) (reports.Run, error) {
		result.Runs++
		return run(ctx, Request{Scenario: scenario, Seed: seed})
	}
	var err error
	switch s.failure, err = s.play(ctx, s.best); {
	case err != nil:
		return result, err
	case s.failure.Verdict == trace.Passed:
		return result, badinput.Errorf("%s passes with seed %d, so there is nothing to shrink", variant.Title, seed)
	case s.failure.Verdict != trace.Failed || brokeNothing(s.failure):
		return result, badinput.Errorf("%s does not get as far as a failure: %s: %s", variant.Title, s.failure.FailedAt, s.failure.Message)
	}
	if options.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.For)
		defer cancel()
	}
	if options.Progress != nil {
		s.tell = progressTo(options.Progress, &result, &s)
	}
	err = s.shrink(ctx)
	if err != nil && ctx.Err() == nil {
		return result, err
	}
	result.CutShort = err != nil
	left := faultSteps(s.best, disturbs)
	result.Scenario, result.Faults = s.best, len(left)
	result.Scenario.Name, result.Scenario.Seed = nameFrom(variant.Title, "shrunk"), &seed
	result.Scenario.Description, result.Scenario.Source = sentence(left, nil, s.failure, ""), "lockstep shrink, on "+variant.Title
	return result, nil
}

// progressTo also tells of runs that bring nothing now and then, since a round of them can take minutes.
func progressTo(out io.Writer, result *Shrunk, s *shrinker) func(isNew bool) {
	const every = 15 * time.Second
	var told time.Time
	return func(isNew bool) {
		if isNew || time.Since(told) >= every {
			told = time.Now()
			fmt.Fprintf(out, "After %s it fails with %s in %s\n", wording.Count(result.Runs, "run"),
				wording.Count(len(faultSteps(s.best, s.mayTouch)), "fault"), wording.Count(len(s.best.Steps), "step"))
		}
	}
}

type shrinker struct {
	// tell, unless nil, is called before each candidate, with whether the best is new.
	tell func(isNew bool)
	play func(context.Context, scenarios.Scenario) (reports.Run, error)
	// mayTouch picks the steps to remove or shorten.
	mayTouch func(scenarios.Step) bool
	// best has a name on every step, and fails with failure.
	best    scenarios.Scenario
	failure reports.Run
}

func faultSteps(s scenarios.Scenario, among func(scenarios.Step) bool) []scenarios.Step {
	return slices.DeleteFunc(slices.Clone(s.Steps), func(step scenarios.Step) bool { return targetOf(step) == "" || !among(step) })
}

var quantities = regexp.MustCompile(`[0-9][0-9.a-zµ]*`)

func failsAlike(a, b reports.Run) bool {
	return a.Verdict == b.Verdict && a.FailedAt == b.FailedAt &&
		quantities.ReplaceAllString(a.Message, "") == quantities.ReplaceAllString(b.Message, "")
}

func (s *shrinker) shrink(ctx context.Context) error {
	// Each success may open the way for what failed before, so the list starts over.
	for again := true; again; {
		again = false
		for i, candidate := range s.candidates() {
			if s.tell != nil {
				s.tell(i == 0)
			}
			if _, err := candidate.Runs(); err != nil {
				continue // a later step refers to what is gone
			}
			run, err := s.play(ctx, candidate)
			if err != nil {
				return err
			}
			if again = failsAlike(run, s.failure); again {
				s.best, s.failure = candidate, run
				break
			}
		}
	}
	return nil
}

// withoutUnplayed takes out what came after the failure. That too needs a run: the director is told of all checks before
// the first step, which can shift it by a microsecond and so decide a race.
func (s *shrinker) withoutUnplayed() scenarios.Scenario {
	short := s.best
	short.Steps = short.Steps[:min(len(short.Steps), max(len(s.failure.Steps), 1))]
	// A process may fail while the run settles for a checker.
	if brokenProcess(s.failure) == "" {
		short.Checkers = slices.DeleteFunc(slices.Clone(short.Checkers), func(name string) bool { return name != s.failure.FailedAt })
	}
	return short
}

// candidates are the scenarios one move smaller than the best, the removals first.
func (s *shrinker) candidates() []scenarios.Scenario {
	var removed, milder []scenarios.Scenario
	if short := s.withoutUnplayed(); len(short.Steps) < len(s.best.Steps) || len(short.Checkers) < len(s.best.Checkers) {
		removed = append(removed, short)
	}
	for i, step := range s.best.Steps {
		if !s.mayTouch(step) {
			continue
		}
		removed = append(removed, without(s.best, i))
		for _, replacement := range milderSteps(step) {
			candidate := s.best
			candidate.Steps = slices.Clone(candidate.Steps)
			candidate.Steps[i] = replacement
			milder = append(milder, candidate)
		}
	}
	return append(removed, milder...)
}

// without removes a step, and those that wait for it or undo it.
func without(s scenarios.Scenario, index int) scenarios.Scenario {
	gone, rest := s.Steps[index], s.Steps[index+1:]
	s.Steps = slices.Clone(s.Steps[:index])
	leave := func(step scenarios.Step) {
		if slices.ContainsFunc(rest, func(later scenarios.Step) bool { return later.Await != nil && later.Await.Since == step.Name }) {
			s.Steps = append(s.Steps, scenarios.Step{Name: step.Name, Sleep: duration(0)})
		}
	}
	leave(gone)
	undone := false
	for _, step := range rest {
		switch awaits := gone.Inject != nil && step.Await != nil && step.Await.Fault == gone.Inject.Name; {
		case !undone && undoes(step, gone):
			undone = true
			leave(step)
		case !undone && awaits:
			leave(step)
		default:
			s.Steps = append(s.Steps, step)
		}
	}
	return s
}

func undoes(step, earlier scenarios.Step) bool {
	return earlier.Inject != nil && step.Heal != nil && step.Heal.Name == earlier.Inject.Name ||
		earlier.Kill != nil && step.Start != nil && step.Start.Process == earlier.Kill.Process ||
		earlier.Node != nil && step.Node != nil && step.Node.Name == earlier.Node.Name && step.Node.State == scenarios.NodeUp
}

func milderSteps(step scenarios.Step) []scenarios.Step {
	var steps []scenarios.Step
	if step.Pause != nil {
		if half := halved(&step.Pause.For); half != nil {
			steps = append(steps, scenarios.Step{Name: step.Name, Pause: &scenarios.Pause{Process: step.Pause.Process, For: *half}})
		}
	}
	fault := step.Inject
	if fault == nil {
		return steps
	}
	with := func(applies bool, change func(*faults.Fault)) {
		if milder := *fault; applies {
			change(&milder)
			steps = append(steps, scenarios.Step{Name: step.Name, Inject: &milder})
		}
	}
	with(fault.Times == nil && fault.Watch == nil, func(f *faults.Fault) { f.Times = new(1) })
	with(fault.Times != nil && *fault.Times > 1, func(f *faults.Fault) { f.Times = new((*f.Times + 1) / 2) })
	with(halved(fault.For) != nil, func(f *faults.Fault) { f.For = halved(f.For) })
	with(halved(fault.By) != nil, func(f *faults.Fault) { f.By = halved(f.By) })
	return steps
}

// halved is in whole seconds, and nil if there is no shorter.
func halved(d *metav1.Duration) *metav1.Duration {
	if d == nil || d.Duration < 2*time.Second {
		return nil
	}
	return duration((d.Duration / 2).Round(time.Second))
}
