package junit

import (
	"slices"
	"strings"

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
		account := slices.Concat([]string{spec.Message, "at: " + spec.Place}, spec.Findings, []string{"replay: " + run.ReplayCommand()})
		failure := &problem{Type: spec.Word(), Message: text.Line(spec.Message), Text: text.Plain(strings.Join(account, "\n"))}
		switch {
		case spec.Verdict == "":
			c.Skipped = &struct{}{}
		case spec.Flaky:
			c.Flaky = failure
		case spec.Verdict == trace.Failed:
			c.Failure = failure
		}
		cases = append(cases, c)
	}
	told := run.Verdict == trace.Failed && slices.ContainsFunc(cases, func(c testCase) bool { return c.Failure != nil })
	if len(cases) == 0 || !run.OK() && !told {
		cases = append(cases, runCase(run))
	}
	return cases
}
