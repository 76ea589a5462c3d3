package simtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/gomega/types"

	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/sim"
)

// Pass matches a result in which every check held.
func Pass() types.GomegaMatcher { return haveVerdict("pass", trace.Passed) }

// Reproduce matches a result that failed exactly where its scenario's Reproduces says.
func Reproduce() types.GomegaMatcher { return haveVerdict("reproduce its known bug", trace.Reproduced) }

func haveVerdict(claim string, verdict trace.Verdict) types.GomegaMatcher {
	return matcher{claim, func(result sim.Result) (bool, string, error) {
		return result.Verdict == verdict, fmt.Sprintf("its verdict is %q", result.Verdict), nil
	}}
}

// FailAt matches a result that failed at the named step, never, fault or process, whether or not its
// scenario expects that. It is an error if the run failed there only because that was not judged.
func FailAt(name string) types.GomegaMatcher {
	return matcher{"fail at " + name, func(result sim.Result) (bool, string, error) {
		if result.Verdict != trace.Failed && result.Verdict != trace.Reproduced {
			return false, fmt.Sprintf("its verdict is %q", result.Verdict), nil
		}
		if result.FailedAt == name && judge.OnlyUnjudged(result.Message) {
			return false, "", errors.New(account(result))
		}
		return result.FailedAt == name, "it failed at " + result.FailedAt, nil
	}}
}

// HaveFired matches a result in which the named fault took at least one call. It is an error if no such
// fault was injected.
func HaveFired(fault string) types.GomegaMatcher {
	return matcher{"have fired " + fault, func(result sim.Result) (bool, string, error) {
		if !slices.ContainsFunc(result.Faults, func(f reports.Fault) bool { return f.Name == fault }) {
			return false, "", fmt.Errorf("no fault named %q was injected in %s", fault, result.Title())
		}
		fired := 0
		for _, injection := range result.Faults {
			if injection.Name == fault {
				fired += injection.Fired
			}
		}
		return fired > 0, fmt.Sprintf("the calls that it took number %d", fired), nil
	}}
}

// matcher is a claim about a result. Its judge also says what it found, which explains either answer.
type matcher struct {
	claim string
	judge func(sim.Result) (holds bool, found string, err error)
}

func (m matcher) Match(actual any) (bool, error) {
	result, isResult := actual.(sim.Result)
	switch {
	case !isResult:
		return false, fmt.Errorf("the matcher %q needs a sim.Result, not a %T", m.claim, actual)
	case result.Verdict == trace.Error:
		// Otherwise every negated matcher would hold of a run that never took place.
		return false, errors.New(account(result))
	}
	holds, _, err := m.judge(result)
	return holds, err
}

func (m matcher) FailureMessage(actual any) string        { return m.message(actual, "to") }
func (m matcher) NegatedFailureMessage(actual any) string { return m.message(actual, "not to") }

func (m matcher) message(actual any, to string) string {
	result, _ := actual.(sim.Result)
	_, found, _ := m.judge(result) // Match has reported any error
	return fmt.Sprintf("Expected the run %s %s, but %s.\n\n%s", to, m.claim, found, account(result))
}
