package sim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/reports/trace"
)

// play turns whatever goes wrong into a verdict, so that one run spoils no other.
func (s *Session) play(ctx context.Context, t task, options Options, core int) Result {
	began := time.Now()
	header := trace.Header{
		Version: trace.Version, Scenario: t.run.Scenario, Variant: t.run.Variant, Seed: t.seed,
		Clock: string(options.Clock), Builds: t.cluster.builds, Strict: options.Strict, Stalls: options.Stalls,
	}
	if t.tests != nil {
		header.Suite = t.tests.sharedHeader()
		if t.tests.unbuilt != nil {
			return conclude(nil, nil, header, t.tests.unbuilt, t, options)
		}
	}
	dir, err := s.workspace.newFolder()
	if err != nil {
		return conclude(nil, nil, header, err, t, options)
	}
	defer os.RemoveAll(dir)

	script := t.cluster.recipe.ScriptOf(*t.run, header)
	if t.tests != nil {
		script = script.With(t.tests.script())
	}
	simulation := s.fork(ctx, t, script, options, dir, core)
	if simulation == nil {
		simulation = host.New(&t.cluster.recipe, dir, core)
		err = simulation.Boot(ctx)
	}
	if err == nil {
		err = simulation.Play(ctx, script, host.End)
	}
	busy := simulation.Busy(checkers.Restless)
	t.restless = len(simulation.Busy(checkers.Restless/4)) > 0
	var lost error
	if err == nil && options.counters != "" {
		lost = simulation.MoveCoverage(ctx, options.counters)
	}
	simulation.Close()
	if ctx.Err() != nil {
		return Result{}
	}
	if errors.Is(err, suite.ErrSetUpAgain) {
		return s.play(ctx, t, options, core)
	}
	if err := simulation.CutToFocus(); err != nil {
		return conclude(nil, nil, header, err, t, options)
	}
	if err := simulation.MaskLogs(); err != nil {
		return conclude(nil, nil, header, fmt.Errorf("taking credentials out of the logs: %w", err), t, options)
	}
	result := conclude(simulation, busy, header, err, t, options)
	if lost != nil && result.OK() {
		result.Verdict, result.Message = trace.Error, "its coverage is lost: "+lost.Error()
	}
	result.WallSeconds = time.Since(began).Round(time.Millisecond).Seconds()
	return result
}
