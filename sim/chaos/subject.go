package chaos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// subject is a variant that passes, and what its clean run has taught.
type subject struct {
	Standalone
	survey    survey
	signature string
	kinds     []trace.Kind
	finals    []scenarios.Check
	// end is nil if it could not be learnt.
	end   *endState
	plans []plan
}

// learn runs the variant without faults, and lets it settle. The subject is nil if it cannot be searched. Broken has
// the checkers that the scenario does not name and that object even to this run.
func (s *search) learn(ctx context.Context, variant Standalone) (sub *subject, broken []string, record Record, err error) {
	record = Record{Subject: variant.Title, Trial: cleanTrial, Seed: s.Seed, Verdict: Clean}
	run, events, notes, err := s.runClean(ctx, &variant)
	if err != nil {
		return nil, nil, record, err
	}
	record.Hash, record.Simulations = run.TraceHash, 1+len(notes)
	if problem := ownProblem(variant, run); problem != "" {
		record.Verdict, record.Notes = Skipped, []string{"it does not pass as it is: " + problem}
		if record.Fails, record.BadInput = run.Verdict != trace.Error, run.BadInput; !record.Fails {
			record.Verdict = Broken
		}
		return nil, nil, record, nil
	}
	variant.Checkers = scenarios.CheckerNames()
	for _, ruling := range run.Rulings {
		if ruling.Of != trace.OfChecker || ruling.Standing == trace.Held {
			continue
		}
		// It would say the same of every plan.
		variant.Checkers = slices.DeleteFunc(variant.Checkers, func(name string) bool { return name == ruling.Name })
		if strings.HasPrefix(ruling.Reason, checkers.Idle) {
			continue
		}
		notes = append(notes, fmt.Sprintf("%s does not judge the plans, because it is %s in the clean run: %s", ruling.Name, ruling.Standing, ruling.Reason))
		if ruling.Standing == trace.Broken {
			broken = append(broken, ruling.Name)
		}
	}
	sub = &subject{Standalone: variant, survey: surveyOf(events, len(variant.Steps)), signature: signatureOf(run), kinds: run.Kinds}
	sub.finals = finalConditions(events, run.Kinds, sub.survey.starts[len(variant.Steps)]+checkers.Calm)
	record.Signature, record.Notes = sub.signature, notes
	if len(sub.survey.writes) == 0 {
		record.Verdict, record.Notes = Skipped, append(notes, "no controller writes anything in it")
		return nil, broken, record, nil
	}
	runs, err := s.learnEndState(ctx, sub, events)
	if record.Simulations += runs; err == nil {
		err = s.findListers(ctx, sub)
	}
	if sub.end == nil {
		record.Notes = append(record.Notes, "no plan can survive: "+noEndState)
	}
	sub.plans = sub.survey.systematic(rngFor(s.Seed, variant.Title))
	return sub, broken, record, err
}

// ownProblem says why a clean run would fail without the checkers that the search has added, or is "".
func ownProblem(variant Standalone, run reports.Run) string {
	isAdded := func(name string) bool {
		return slices.Contains(scenarios.CheckerNames(), name) && !slices.Contains(variant.Checkers, name)
	}
	if run.Verdict != trace.Passed && !isAdded(run.FailedAt) {
		return run.FailedAt + ": " + run.Message
	}
	for _, ruling := range run.Rulings {
		if ruling.Standing != trace.Held && !isAdded(ruling.Name) {
			return fmt.Sprintf("%s is %s: %s", ruling.Name, ruling.Standing, ruling.Reason)
		}
	}
	return ""
}

// settled returns the scenario with these checkers, and with the patience to settle in.
func (s *search) settled(scenario scenarios.Scenario, checkers []string) scenarios.Scenario {
	scenario.Checkers = checkers
	scenario.Steps = append(slices.Clone(scenario.Steps), scenarios.Step{Sleep: duration(s.Patience)})
	return scenario
}

// runClean takes out each never that holds only because the scenario ends when it does.
func (s *search) runClean(ctx context.Context, variant *Standalone) (run reports.Run, events []trace.Event, notes []string, err error) {
	for {
		clean := s.settled(variant.Scenario, scenarios.CheckerNames())
		run, events, err = s.observe(ctx, Request{Scenario: clean, Seed: s.Seed})
		if err != nil || len(run.Steps) < len(clean.Steps) || neverNamed(clean, run.FailedAt) == nil || onlyUnjudged(run) {
			return run, events, notes, err
		}
		notes = append(notes, fmt.Sprintf("the never %s is off, because it happens after the last step", run.FailedAt))
		variant.Never = slices.DeleteFunc(slices.Clone(variant.Never), func(n scenarios.Never) bool { return n.Name == run.FailedAt })
	}
}

// hasRationedPods says whether a surplus pod could take the part that a rule has for another.
func (s *subject) hasRationedPods() bool {
	return slices.ContainsFunc(s.Pods, func(rule scenarios.PodRule) bool { return rule.Times > 0 })
}

func byTitle(a, b Record) int {
	return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Trial, b.Trial))
}

// kindOf is the same however a check spells its type.
func (s *subject) kindOf(check scenarios.Check) string {
	name, _, _ := strings.Cut(check.Object, "/")
	kind, _ := builtin.Find(s.kinds, name)
	return strings.ToLower(cmp.Or(kind.Kind, name))
}

// newDoubt returns what a disturbed run left unjudged, or "". A fault may rightly
// keep a pod rule or another fault from its turn, and the plan's own waits are no claims of the scenario's.
func (s *subject) newDoubt(run reports.Run) string {
	for _, ruling := range run.Rulings {
		isClaim := ruling.Of != trace.OfFault && ruling.Of != trace.OfPodRule && (ruling.Of != trace.OfStep || stepIndex(s.Scenario, ruling.Name) >= 0)
		if ruling.Standing == trace.NotJudged && isClaim {
			return ruling.Name + " was not judged: " + ruling.Reason
		}
	}
	return ""
}
