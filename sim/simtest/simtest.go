// Package simtest runs scenarios from go test: as subtests with [Run], as Ginkgo specs with [Specs], and
// one at a time with [Runner.Play], whose result the Gomega matchers here can read.
//
// A subtest or spec that fails prints what lockstep run would, with the command that replays it. To pick one:
//
//	go test -run TestScenarios/status-outage/retries
//	go test -ginkgo.focus status-outage/retries
//
// To pass a [sim.Options], use [SpecsOf], or write:
//
//	simtest.New(t, options).Run(t, simtest.Load(t, "scenarios")...)
//
// These variables override a test's options:
//
//	LOCKSTEP_SEED    the first seed; by default the scenario's own, or 1
//	LOCKSTEP_SEEDS   how many seeds each subtest or spec runs; by default 1
//	LOCKSTEP_CLOCK   virtual or real; by default virtual on Linux
//	LOCKSTEP_STRICT  true to fail a run that relies on something which is not modelled
//	LOCKSTEP_OUT     a folder for each run's trace and logs; by default none is kept
//
// The first test compiles the control plane into Lockstep's cache, which takes minutes. Shortly before go test
// reaches its -timeout, the build stops and the test fails with that reason. The next one goes on from there.
// A -timeout of 30m, or lockstep build, avoids that. Neighbouring subtests with the same controllers and
// arguments share one boot.
//
// The go command does not cache the result of a package that has played a run, since it cannot see all that the run
// has read, such as the sources of the controller.
//
// A run with the verdict "error" fails every matcher, negated or not.
package simtest

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// T is what [*testing.T] and Ginkgo's GinkgoT() have in common.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Failed() bool
	Log(args ...any)
	Fatal(args ...any)
}

// Run runs the scenarios in files and folders as subtests, named scenario/variant.
func Run(t *testing.T, paths ...string) {
	t.Helper()
	New(t, sim.Options{}).Run(t, Load(t, paths...)...)
}

// Load reads the scenarios in files and folders. Any mistake in them ends the test.
func Load(t T, paths ...string) []scenarios.Scenario {
	t.Helper()
	all, err := sim.Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Runner keeps the cluster that it used last booted, so that a test pays for a boot once. It builds
// only what the scenarios that it gets to run need. It is safe for concurrent use.
type Runner struct {
	options sim.Options
	session *sim.Session
}

// New returns a Runner that lives until t ends. As on the command line, the first seed is 1 unless options
// or the scenario name another, and a slow build is reported on standard error.
func New(t T, options sim.Options) *Runner {
	t.Helper()
	options, err := completed(options)
	if err != nil {
		t.Fatal(err)
	}
	session, err := sim.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return &Runner{options, session}
}

// Run runs each variant of each scenario as a subtest. One fails unless all its seeds pass or reproduce
// their known bug, within the scenario's budgets.
func (r *Runner) Run(t *testing.T, all ...scenarios.Scenario) {
	t.Helper()
	cases, err := casesOf(all, r.options)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.name(), func(t *testing.T) {
			t.Helper()
			r.check(t.Context(), t, c)
		})
	}
}

// Play runs a scenario with the first seed, and leaves its verdict to the caller. Of a scenario with
// variants, the options must name one. If the test fails, it logs how to repeat the run.
func (r *Runner) Play(t T, scenario scenarios.Scenario) sim.Result {
	t.Helper()
	cases, err := casesOf([]scenarios.Scenario{scenario}, r.options)
	if err != nil {
		t.Fatal(err)
	}
	if len(cases) > 1 {
		t.Fatal(scenario.Name, " has several variants; choose one with sim.Options.Variant")
	}
	cases[0].options.Seeds = 1
	result := r.play(t.Context(), t, cases[0])[0]
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("replay: " + replayCommand(t, result))
		}
	})
	for _, unjudged := range result.Unjudged {
		t.Log(text.Line("unjudged: " + unjudged.String()))
	}
	return result
}

func (r *Runner) play(ctx context.Context, t T, c testCase) []sim.Result {
	t.Helper()
	ctx, cancel := beforeTestTimeout(ctx)
	defer cancel()
	results, err := r.session.Run(ctx, []scenarios.Scenario{c.scenario}, c.options)
	if err != nil {
		t.Fatal(withCause(ctx, err))
	}
	return results
}

func (r *Runner) check(ctx context.Context, t T, c testCase) {
	t.Helper()
	var passes, failures strings.Builder
	var failed []sim.Result
	results := r.play(ctx, t, c)
	for _, result := range results {
		if !result.OK() {
			failed = append(failed, result)
			continue
		}
		printer := terminal.New(&passes)
		printer.RunLine(result)
		for _, doubt := range result.Doubts() {
			printer.Text("  " + doubt.Label + ": " + doubt.Text)
		}
	}
	if passes.Len() > 0 {
		t.Log(strings.TrimSpace(passes.String()))
	}
	if len(failed) == 0 {
		checkBudgets(t, results)
		return
	}
	first := failed[0]
	failures.WriteString(account(first))
	if first.File == "" {
		fmt.Fprintf(&failures, "\nreplay: %s", replayCommand(t, first))
	}
	if len(failed) > 1 {
		fmt.Fprintf(&failures, "\nfailed with %s", reports.DescribeSeeds(failed))
	}
	t.Fatal(failures.String())
}

func checkBudgets(t T, results []sim.Result) {
	t.Helper()
	var exceeded []string
	for _, budget := range (reports.Report{Runs: results}).CheckBudgets() {
		if budget.Exceeded() {
			slowest := results[slices.IndexFunc(results, func(r sim.Result) bool { return r.Seed == budget.SlowestSeed })]
			exceeded = append(exceeded, budget.String(), "replay: "+replayCommand(t, slowest))
		}
	}
	if len(exceeded) > 0 {
		t.Fatal(strings.Join(exceeded, "\n"))
	}
}

// account is what lockstep run prints of a result.
func account(result sim.Result) string {
	var text strings.Builder
	terminal.New(&text).Run(result)
	return strings.TrimSpace(text.String())
}

// testCase is one subtest or spec.
type testCase struct {
	scenario scenarios.Scenario
	// options name its variant, and only the sources that it runs.
	options sim.Options
}

func (c testCase) name() string { return path.Join(c.scenario.Name, c.options.Variant) }

// casesOf returns at least one case.
func casesOf(all []scenarios.Scenario, options sim.Options) ([]testCase, error) {
	chosen, err := variants.Choose(all, options.Variant, options.Sources, options.Progress)
	if err != nil {
		return nil, err
	}
	cases := make([]testCase, len(chosen))
	for i, c := range chosen {
		if c.Scenario.File != "" {
			// A test runs in its package's folder, and the replay command is pasted anywhere.
			if c.Scenario.File, err = filepath.Abs(c.Scenario.File); err != nil {
				return nil, err
			}
		}
		options.Variant, options.Sources = c.Run.Variant, c.Sources
		cases[i] = testCase{c.Scenario, options}
	}
	return cases, nil
}
