package chaos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// subject is a variant, and what its clean run has taught.
type subject struct {
	Standalone
	search *search
	run    Runner
	// controls has how each control ended that was played to a verdict.
	controls sync.Map

	survey    survey
	signature string
	kinds     []trace.Kind
	finals    []scenarios.Check
	// end is nil if it could not be learnt.
	end   *endState
	deeds []deed
	// tail is for how long after the last step the clean run goes on.
	tail  time.Duration
	plans []plan
	// standing is the variant without its teardown, or nil.
	standing *subject
	// isAudited says that the stages of an audit judge what happens without a fault.
	isAudited bool
}

// meet returns nil if the variant cannot be searched.
func (s *subject) meet(ctx context.Context) (searchable, error) {
	variant := s.Standalone
	broken, record, err := s.learn(ctx)
	var shorter Standalone
	var brokenSooner []string
	if err == nil && record.Verdict == Clean {
		shorter, brokenSooner, err = s.learnStanding(ctx, variant, &record)
	}
	if err == nil {
		err = s.search.noteClean(record)
	}
	if s.isAudited {
		broken, brokenSooner = nil, nil
	}
	for i := 0; err == nil && i < len(broken); i++ {
		err = s.reportWithoutFault(ctx, variant, broken[i])
	}
	for i := 0; err == nil && i < len(brokenSooner); i++ {
		err = s.reportWithoutFault(ctx, shorter, brokenSooner[i])
	}
	if err != nil || record.Verdict != Clean {
		return nil, err
	}
	rng := rngFor(s.search.Seed, s.Title)
	s.plans = s.survey.systematic(s.teardownAt(), rng)
	if s.search.atRandom {
		s.plans = shuffled(rng, s.plans)
	}
	return s, nil
}

// learn runs the variant without faults, and lets it settle. Broken has the checkers that the scenario does not name
// and that object even to this run.
func (s *subject) learn(ctx context.Context) (broken []string, record Record, err error) {
	record = Record{Subject: s.Title, Trial: cleanTrial, Seed: s.search.Seed, Verdict: Clean}
	clean, notes, err := s.runClean(ctx)
	if err != nil {
		return nil, record, err
	}
	record.Hash, record.Simulations = clean.TraceHash, 1+len(notes)
	if problem := ownProblem(s.Standalone, clean.Run); problem != "" {
		record.refuse(clean.Run, problem)
		return nil, record, nil
	}
	broken, objections := s.chooseCheckers(clean.Run)
	events := checkers.BeforeRestart(clean.events)
	s.survey = surveyOf(events, len(s.Steps))
	s.signature, s.kinds = signatureOf(clean.Run), clean.Kinds
	lastStep := s.survey.starts[len(s.Steps)]
	s.finals = finalConditions(events, clean.Kinds, lastStep+checkers.Calm)
	s.tail = max(lastActivity(events)-lastStep, 0)
	record.Signature, record.Notes = s.signature, append(notes, objections...)
	if len(s.survey.processes) == 0 {
		record.Verdict, record.Notes = Skipped, append(record.Notes, "no controller writes anything in it")
		return broken, record, nil
	}
	for _, c := range s.survey.calls {
		record.addSite(c.Site)
	}
	runs, err := s.learnEndState(ctx, events)
	record.Simulations += runs
	if s.end == nil {
		record.Notes = append(record.Notes, "the final state cannot be compared: "+noEndState)
	}
	return broken, record, err
}

// chooseCheckers has those judge the plans that hold in the clean run. Any other would say the same of every plan.
func (s *subject) chooseCheckers(clean reports.Run) (broken, notes []string) {
	// A restart at rest would double the cost of each plan, whose end state is compared anyway.
	restarts := slices.Contains(s.Checkers, checkers.NoChangeOnRestart)
	s.Checkers = slices.DeleteFunc(scenarios.CheckerNames(), func(name string) bool { return name == checkers.NoChangeOnRestart && !restarts })
	for _, ruling := range clean.Rulings {
		if ruling.Of != trace.OfChecker || ruling.Standing == trace.Held {
			continue
		}
		s.Checkers = slices.DeleteFunc(s.Checkers, func(name string) bool { return name == ruling.Name })
		if strings.HasPrefix(ruling.Reason, checkers.Idle) {
			continue
		}
		notes = append(notes, fmt.Sprintf("%s does not judge the plans, because it is %s in the clean run: %s", ruling.Name, ruling.Standing, ruling.Reason))
		if ruling.Standing == trace.Broken {
			broken = append(broken, ruling.Name)
		}
	}
	return broken, notes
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
func (s *subject) runClean(ctx context.Context) (run observed, notes []string, err error) {
	names := slices.DeleteFunc(scenarios.CheckerNames(), func(name string) bool { return s.isAudited && name == checkers.NoChangeOnRestart })
	for {
		clean := s.search.settled(s.Scenario, names)
		run, err = s.observe(ctx, Request{Scenario: clean, Seed: s.search.Seed})
		// That a controller does not come back is for the plans to show, and no flaw of the scenario's.
		if wasRestarted := len(checkers.BeforeRestart(run.events)) < len(run.events); wasRestarted && hasProcessTrouble(run.Run) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == checkers.NoChangeOnRestart })
			notes = append(notes, checkers.NoChangeOnRestart+" is left out, because a controller did not come back from its restart")
			continue
		}
		if err != nil || len(run.Steps) < len(clean.Steps) || neverNamed(clean, run.FailedAt) == nil || onlyUnjudged(run.Run) {
			return run, notes, err
		}
		notes = append(notes, fmt.Sprintf("the never check %s is left out, because it fails after the last step even without faults", run.FailedAt))
		s.Never = slices.DeleteFunc(slices.Clone(s.Never), func(n scenarios.Never) bool { return n.Name == run.FailedAt })
	}
}

func hasProcessTrouble(run reports.Run) bool {
	return slices.ContainsFunc(run.Rulings, func(r trace.Ruling) bool { return r.Of == trace.OfProcess && r.Standing != trace.Held })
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
