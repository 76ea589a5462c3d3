package judge

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports/trace"
)

// Tests is the evidence of a test binary, whose specs are events.
type Tests struct {
	// Succeeded says that it has exited with 0.
	Succeeded bool `json:"succeeded"`
	// Digest covers each turn of each process, and all that they sent, since a test need not make any request.
	Digest string `json:"digest"`
}

// decideOnTests agrees with go test: the exit code decides. What else has gone wrong is a warning.
func (c *court) decideOnTests() {
	var failed *Stop
	for _, event := range c.events {
		if spec := event.Spec; spec != nil && spec.State == trace.SpecFailed && failed == nil {
			failed = &Stop{At: spec.Name}
		}
	}
	for _, found := range c.Panics {
		c.warn("%s panicked, and recovered: %s", found.Process, found.Line)
	}
	for _, trouble := range checkers.CourseOf(c.events).Troubles(c.events[len(c.events)-1].At) {
		c.warn("%s %s", trouble.Process, trouble.Problem)
	}
	switch {
	case c.Stop != nil:
		c.conclude(verdictOn(c.Stop.Cause), c.Stop)
	case !c.Tests.Succeeded:
		c.conclude(trace.Failed, cmp.Or(failed, &Stop{Message: "the test binary has failed, and none of its tests"}))
	default:
		if failed != nil {
			c.warn("%s has failed, but the test binary has exited with 0", failed.At)
		}
		c.conclude(trace.Passed, &Stop{})
	}
}
