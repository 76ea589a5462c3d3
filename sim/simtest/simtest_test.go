package simtest

import (
	"context"
	"flag"
	"fmt"
	"testing"

	"github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/simtest/step"
)

func TestEachCaseGetsOnlyItsOwnSources(t *testing.T) {
	g := gomega.NewWithT(t)
	all := []scenarios.Scenario{{
		Name: "pair", Steps: []scenarios.Step{step.Delete("pods")},
		Variants: []scenarios.Variant{{Name: "alone"}, {Name: "queued", Controllers: []scenarios.ControllerUse{{Use: "kueue"}}}},
	}}
	sources := map[string]string{"kueue": "."}

	cases, err := casesOf(all, sim.Options{Sources: sources})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect([]string{cases[0].name(), cases[1].name()}).To(gomega.Equal([]string{"pair/alone", "pair/queued"}))
	g.Expect(cases[0].options.Sources).To(gomega.BeEmpty())
	g.Expect(cases[1].options.Sources).To(gomega.Equal(sources))

	g.Expect(casesOf(all, sim.Options{Sources: sources, Variant: "alone"})).Error().To(gomega.MatchError(gomega.ContainSubstring("kueue")))
	g.Expect(casesOf(all, sim.Options{Variant: "neither"})).Error().To(gomega.MatchError(gomega.ContainSubstring("neither")))
}

func TestTheEnvironmentOverridesOptions(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("LOCKSTEP_SEEDS", "")
	t.Setenv("LOCKSTEP_SEED", "")
	g.Expect(completed(sim.Options{})).To(gomega.HaveField("Seed", uint64(1)))
	t.Setenv("LOCKSTEP_SEED", "0")
	g.Expect(completed(sim.Options{Seed: 9})).To(gomega.HaveField("Seed", uint64(0)))
	t.Setenv("LOCKSTEP_SEEDS", "many")
	g.Expect(completed(sim.Options{})).Error().To(gomega.MatchError(gomega.ContainSubstring("LOCKSTEP_SEEDS")))
}

func TestAScenarioWithoutAFileIsReplayedByItsTest(t *testing.T) {
	t.Run("v1.2", func(t *testing.T) {
		gomega.NewWithT(t).Expect(replayCommand(t, sim.Result{Seed: 7, Clock: "virtual"})).To(gomega.And(
			gomega.HavePrefix("LOCKSTEP_SEED=7 "),
			gomega.HaveSuffix(`-run '^TestAScenarioWithoutAFileIsReplayedByItsTest$/^v1\.2$'`),
		))
	})
}

// doomed keeps the message with which a test would have ended.
type doomed struct {
	*testing.T
	message string
}

func (d *doomed) Fatal(args ...any) { d.message = fmt.Sprint(args...) }

func TestABudgetFailsTheTestAndNamesTheSlowestSeed(t *testing.T) {
	g, test := gomega.NewWithT(t), &doomed{T: t}
	waited := func(seed uint64, seconds float64) sim.Result {
		return sim.Result{
			Scenario: "outage", File: "outage.yaml", Seed: seed, Awaits: []reports.Await{{Name: "ready", Seconds: seconds}},
			Budgets: []reports.Budget{{Await: "ready", Percentile: 95, Seconds: 2}},
		}
	}
	checkBudgets(test, []sim.Result{waited(1, 1), waited(2, 2)})
	g.Expect(test.message).To(gomega.BeEmpty())
	checkBudgets(test, []sim.Result{waited(1, 1), waited(2, 3), waited(3, 2)})
	g.Expect(test.message).To(gomega.And(gomega.ContainSubstring("over its budget"), gomega.HaveSuffix("lockstep run outage.yaml --seed 2")))
}

func TestWorkEndsBeforeGoTestWouldPanic(t *testing.T) {
	g, timeout := gomega.NewWithT(t), flag.Lookup("test.timeout").Value
	before := timeout.String()
	t.Cleanup(func() { g.Expect(timeout.Set(before)).To(gomega.Succeed()) })
	g.Expect(timeout.Set("1ns")).To(gomega.Succeed())

	ctx, cancel := beforeTestTimeout(t.Context())
	defer cancel()
	g.Expect(withCause(ctx, context.DeadlineExceeded)).To(gomega.MatchError(errTestTimeout))
}
