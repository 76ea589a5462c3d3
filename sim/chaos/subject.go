package chaos

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/internal/kindname"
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
	plans     []plan
}

// learn runs the variant without faults, and lets it settle. The subject is nil if it does not pass.
func (s *search) learn(ctx context.Context, variant Standalone) (*subject, Record, error) {
	record := Record{Subject: variant.Title, Trial: cleanTrial, Seed: s.Seed, Verdict: Clean}
	dir, err := os.MkdirTemp(s.Out, ".clean-")
	if err != nil {
		return nil, record, err
	}
	defer os.RemoveAll(dir)

	run, notes, err := s.runClean(ctx, &variant, dir)
	if err != nil {
		return nil, record, err
	}
	record.Hash, record.Simulations = run.TraceHash, 1+len(notes)
	if run.Verdict != trace.Passed {
		record.Verdict, record.Notes = Skipped, []string{fmt.Sprintf("it does not pass as it is: %s: %s", run.FailedAt, run.Message)}
		if run.Verdict == trace.Error {
			record.Verdict = Broken
		}
		return nil, record, nil
	}
	events, err := run.ReadTrace()
	if err != nil {
		return nil, record, err
	}
	variant.Checkers = scenarios.CheckerNames()
	for _, v := range checkers.Judge(variant.Checkers, events, os.DirFS(filepath.Join(run.Dir, reports.LogsFolder))) {
		variant.Checkers = slices.DeleteFunc(variant.Checkers, func(name string) bool { return name == v.Checker })
		notes = append(notes, fmt.Sprintf("%s is off, because it objects to the clean run: %s", v.Checker, v.Found))
	}
	sub := &subject{Standalone: variant, survey: surveyOf(events, len(variant.Steps)), signature: signatureOf(run), kinds: run.Kinds}
	sub.finals = finalConditions(events, run.Kinds, sub.survey.starts[len(variant.Steps)]+checkers.Calm)
	sub.plans = sub.survey.systematic(rngFor(s.Seed, variant.Title))
	record.Signature, record.Notes = sub.signature, notes
	if len(sub.plans) == 0 {
		record.Verdict, record.Notes = Skipped, []string{"no controller writes anything in it"}
		return nil, record, nil
	}
	return sub, record, nil
}

// runClean takes out each never that holds only because the scenario ends when it does.
func (s *search) runClean(ctx context.Context, variant *Standalone, dir string) (run reports.Run, notes []string, err error) {
	for {
		clean := variant.Scenario
		clean.Checkers = nil
		clean.Steps = append(slices.Clone(clean.Steps), scenarios.Step{Sleep: duration(s.Patience)})
		run, err = s.run(ctx, Request{Scenario: clean, Seed: s.Seed, Out: dir})
		if err != nil || len(run.Steps) < len(clean.Steps) || neverNamed(clean, run.FailedAt) == nil {
			return run, notes, err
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
	kind, _ := kindname.Find(s.kinds, name)
	return strings.ToLower(cmp.Or(kind.Kind, name))
}
