package junit

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// casesOf gives the specs of a test package their simulated times, since they have no other. The run
// itself is a case too, unless the specs tell all.
func casesOf(run reports.Run) (cases []testCase) {
	if run.Suite == nil {
		return []testCase{runCase(run)}
	}
	for _, spec := range run.Suite.Specs {
		c := testCase{Name: text.Line(spec.Name), ClassName: text.Line(run.Title()), Time: seconds(spec.Seconds)}
		switch spec.Verdict {
		case "":
			c.Skipped = &struct{}{}
		case trace.Failed:
			account := fmt.Sprintf("%s\nat: %s\nreplay: %s", spec.Message, spec.Place, run.ReplayCommand())
			c.Failure = &problem{Type: string(trace.Failed), Message: text.Line(spec.Message), Text: text.Plain(account)}
		}
		cases = append(cases, c)
	}
	told := run.Verdict == trace.Failed && slices.ContainsFunc(cases, func(c testCase) bool { return c.Failure != nil })
	if len(cases) == 0 || !run.OK() && !told {
		cases = append(cases, runCase(run))
	}
	return cases
}
