package sim

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/reports/trace"
)

// transcriptOf begins with the packages that have no tests.
func (o TestOptions) transcriptOf(found build.Tests) *gotest.Transcript {
	transcript := gotest.NewTranscript(o.goTest, o.Seeds, cmp.Or(o.Output, io.Discard))
	for _, p := range found.Untested {
		transcript.AddUntested(p.ImportPath, p.Line)
	}
	transcript.AddProfile(found.Profile)
	return transcript
}

// transcribing returns an OnResult that adds each run to the transcript, and then hands it on.
func transcribing(ctx context.Context, transcript *gotest.Transcript, tasks []task, next func(Result)) func(Result) {
	return func(result Result) {
		t := tasks[slices.IndexFunc(tasks, func(t task) bool { return t.run.Scenario == result.Scenario && t.seed == result.Seed })].tests
		run := gotest.Run{
			Package: result.Scenario, Seed: result.Seed, Passed: result.OK(), Output: t.output,
			Elapsed: time.Duration(result.SimulatedSeconds * float64(time.Second)), Replay: result.ReplayCommand(),
		}
		t.output = gotest.Output{} // the logs of all seeds need not fit into memory
		for _, warning := range result.Warnings {
			run.Remarks = append(run.Remarks, "warning: "+warning)
		}
		if failure, rejected := errors.AsType[build.TestFailure](t.unbuilt); rejected {
			run.BuildOutput = string(failure)
		} else if result.Verdict == trace.Error {
			run.Remarks = append(run.Remarks, "lockstep: "+result.Message)
		}
		// A run that has ended is told of even after an interrupt.
		transcript.Add(context.WithoutCancel(ctx), run)
		if next != nil {
			next(result)
		}
	}
}
