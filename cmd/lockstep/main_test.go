package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

const outage = `apiVersion: lockstep/v1
kind: Scenario
name: outage
steps:
  - {name: begin, inject: {name: down, request: {verb: create, resource: pods}, do: refuse}}
  - await: {fault: down}
  - heal: down
  - {name: ready, await: {object: pods, condition: Ready, since: begin}}
variants:
  - {name: new}
  - {name: old, reproduces: ready}
`

// desk is a folder with a scenario, and a simulator whose results the spec chooses. An await takes as many
// seconds as its seed, 10 more in the variant "old", and 100 more if a fault is injected.
type desk struct {
	ctx            context.Context
	result         reports.Run
	err            error
	afterEachRun   func()
	options        sim.Options
	stdout, stderr string
}

func (d *desk) simulate(ctx context.Context, loaded []scenarios.Scenario, options sim.Options) ([]sim.Result, error) {
	d.options = options
	planned, err := runsOf(loaded, options.Variant)
	var results []sim.Result
	for i := 0; i < len(planned)*options.Seeds && cmp.Or(err, d.err, ctx.Err()) == nil; i++ {
		plan, run := planned[i/options.Seeds], d.result
		run.Scenario, run.Variant, run.Seed = plan.Scenario, plan.Variant, options.Seed+uint64(i%options.Seeds)
		seconds := float64(run.Seed)
		if plan.Variant == "old" {
			seconds += 10
		}
		if plan.Steps[0].Inject != nil {
			seconds += 100
		}
		run.Awaits = []reports.Await{{Name: "ready", Seconds: seconds}}
		results = append(results, run)
		if options.OnResult != nil {
			options.OnResult(run)
		}
		d.afterEachRun()
	}
	return results, cmp.Or(err, d.err, ctx.Err())
}

func (d *desk) lockstep(commandLine string) int {
	var stdout, stderr strings.Builder
	build := func(_ context.Context, _ []scenarios.Scenario, options sim.Options) error {
		d.options = options
		return d.err
	}
	code := execute(d.ctx, simulator{run: d.simulate, build: build}, strings.Fields(commandLine), &stdout, &stderr)
	d.stdout, d.stderr = stdout.String(), stderr.String()
	return code
}

var _ = Describe("lockstep", func() {
	var d *desk
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		GinkgoT().Setenv("LOCKSTEP_CACHE", GinkgoT().TempDir())
		Expect(os.WriteFile("outage.yaml", []byte(outage), 0o644)).To(Succeed())
		d = &desk{ctx: context.Background(), result: reports.Run{Verdict: trace.Passed, Clock: reports.VirtualClock}, afterEachRun: func() {}}
	})

	Describe("run", func() {
		It("hands its flags to the simulator", func() {
			Expect(d.lockstep("run . --seed 5 --seeds 2 --variant old --clock real --source kueue=. --cold --jobs 3 --out o")).To(BeZero())
			d.options.OnResult, d.options.Progress = nil, nil
			Expect(d.options).To(Equal(sim.Options{
				Seed: 5, Seeds: 2, Variant: "old", Clock: sim.Real, Sources: map[string]string{"kueue": "."}, Cold: true, Jobs: 3, Out: "o",
			}))
		})
		It("runs a checkout in place of other versions and patches, unless one is asked for", func() {
			Expect(os.WriteFile("outage.yaml", []byte(outage+"  - {name: older, controllers: [{use: kueue, version: v0.17.0}]}\n"), 0o644)).To(Succeed())
			Expect(d.lockstep("run outage.yaml --source kueue=.")).To(BeZero())
			Expect(d.stdout).To(ContainSubstring("2 runs"))
			Expect(d.stderr).To(ContainSubstring("Leaving out older of outage"))
			Expect(d.lockstep("run outage.yaml --source kueue=. --variant older")).To(BeZero())
			Expect(d.stdout).To(ContainSubstring("outage/older"))
		})
		It("writes every report, and prints many runs a line each", func() {
			Expect(d.lockstep("run outage.yaml --seeds 2")).To(BeZero())
			Expect(d.stdout).To(MatchRegexp(`^(passed +outage/\w+ seed \d .*\n){4}\n`))
			Expect(filepath.Glob("lockstep-out/*")).To(HaveLen(4))
		})
		DescribeTable("exits", func(result reports.Run, err error, code int) {
			d.result, d.err = result, err
			Expect(d.lockstep("run outage.yaml")).To(Equal(code))
		},
			Entry("0 on a reproduced bug", reports.Run{Verdict: trace.Reproduced}, nil, 0),
			Entry("1 on a failure", reports.Run{Verdict: trace.Failed}, nil, 1),
			Entry("1 on a bug that did not show", reports.Run{Verdict: trace.Fixed}, nil, 1),
			Entry("2 on a mistake that only the run finds", reports.Run{Verdict: trace.Error, BadInput: true}, nil, 2),
			Entry("2 on a mistake that the simulator finds", reports.Run{}, fmt.Errorf("x: %w", sim.ErrBadInput), 2),
			Entry("3 on a broken run", reports.Run{Verdict: trace.Error}, nil, 3),
			Entry("3 on a broken build", reports.Run{}, errors.New("no compiler"), 3),
		)
		It("saves the runs that ended before an interrupt", func() {
			d.ctx, d.afterEachRun = context.WithCancel(context.Background())
			Expect(d.lockstep("run outage.yaml --seeds 3")).To(Equal(exitError))
			Expect(d.stderr).To(Equal("lockstep: interrupted\n"))
			Expect(reports.Load(defaultOut)).To(And(HaveField("Runs", HaveLen(1)), HaveField("Warnings", ConsistOf("5 of 6 runs did not finish"))))
		})
		It("leaves no earlier report behind when it has none of its own", func() {
			Expect(d.lockstep("run outage.yaml")).To(BeZero())
			d.err = errors.New("no compiler")
			Expect(d.lockstep("run outage.yaml")).To(Equal(exitError))
			Expect(os.ReadDir(defaultOut)).To(BeEmpty())
		})
		It("shows what the faults cost", func() {
			Expect(d.lockstep("run outage.yaml --variant old --baseline")).To(BeZero(), d.stderr)
			Expect(d.stdout).To(MatchRegexp(`await ready .* 11.00s +1m51.0s +\+1m40.0s\n`))
		})
		It("does not look for a fault's symptoms in the baseline, but takes as long", func() {
			keep := &scenarios.Keep{}
			keep.For.Duration = time.Minute
			calm := withoutFaults(scenarios.Scenario{Steps: []scenarios.Step{{Name: "stuck", Keep: keep}, {Expect: &scenarios.Check{}}}})
			Expect(calm.Steps).To(HaveExactElements(
				And(HaveField("Name", "stuck"), HaveField("Sleep.Duration", time.Minute)), HaveField("Action()", "sleep")))
		})
		It("fails on a budget", func() {
			Expect(d.lockstep("run outage.yaml --variant new --seeds 9 --budget ready:p50=105s")).To(BeZero())
			Expect(d.lockstep("run outage.yaml --variant new --seeds 9 --budget ready:max=105s")).To(Equal(exitFailed))
			Expect(d.stdout).To(ContainSubstring("max of ready is 1m49.0s, over its budget of 1m45.0s (slowest: seed 9)"))
		})
	})

	DescribeTable("exits 2 and runs nothing", func(commandLine, message string) {
		Expect(d.lockstep(commandLine)).To(Equal(exitBadInput))
		Expect(d.stderr).To(ContainSubstring(message))
		Expect(d.options.Seeds).To(BeZero())
	},
		Entry(nil, "rum", "Did you mean this?\n\trun"),
		Entry(nil, "cache lsit", "unknown command"),
		Entry(nil, "run", "run needs a scenario file"),
		Entry(nil, "run outage.yml", `did you mean "outage.yaml"?`),
		Entry(nil, "run . --seed -1", "See 'lockstep run --help'"),
		Entry(nil, "run . --seeds 0", "--seeds must be from 1"),
		Entry(nil, "run . --seed 18446744073709551615 --seeds 2", "past the largest seed"),
		Entry(nil, "run . --jobs -1", "--jobs must not be negative"),
		Entry(nil, "run . --clock wall", "virtual or real"),
		Entry(nil, "run . --variant olt", `"old"`),
		Entry(nil, "run . --source kueue", "NAME=DIR"),
		Entry(nil, "run . --source kueue=gone", "there is no folder gone"),
		Entry(nil, "run . --out outage.yaml", "--out: "),
		Entry(nil, "run . --budget redy:p95=1s", `"ready"`),
		Entry(nil, "run . --budget ready:p95=1", "not a duration"),
		Entry(nil, "report .", "holds no report.json"),
		Entry(nil, "report a b", "needs --out"),
		Entry(nil, "diff a", "two folders"),
	)

	It("merges saved folders", func() {
		Expect(d.lockstep("run outage.yaml --out shards/1")).To(BeZero())
		Expect(d.lockstep("run outage.yaml --out shards/2 --seed 2")).To(BeZero())
		Expect(d.lockstep("report shards/1 shards/2 --out merged")).To(BeZero())
		Expect(reports.Load("merged")).To(HaveField("Runs", HaveLen(4)))
	})
	It("exits 1 from diff only when B is worse", func() {
		Expect(d.lockstep("run outage.yaml --out o")).To(BeZero())
		Expect(d.lockstep("diff o o")).To(BeZero())
		Expect(d.lockstep("diff o@old o@new --tolerance 5")).To(BeZero())
		Expect(d.lockstep("diff o@new o@old --tolerance 5")).To(Equal(exitFailed))
		Expect(d.stdout).To(ContainSubstring("regression  p50 of ready went from 1m41.0s to 1m51.0s"))
		Expect(d.lockstep("diff o@new o@gone")).To(Equal(exitBadInput))
	})
	It("lints with the file and line first", func() {
		Expect(d.lockstep("lint .")).To(BeZero())
		Expect(os.WriteFile("outage.yaml", []byte(strings.Replace(outage, "heal: down", "heal: dwon", 1)), 0o644)).To(Succeed())
		Expect(d.lockstep("lint outage.yaml")).To(Equal(exitBadInput))
		Expect(d.stderr).To(HavePrefix("outage.yaml:7"))
	})
	It("prints a schema that is JSON", func() {
		Expect(d.lockstep("schema")).To(BeZero())
		Expect(json.Valid([]byte(d.stdout))).To(BeTrue())
	})
	DescribeTable("answers", func(commandLine, output string) {
		Expect(d.lockstep(commandLine)).To(BeZero())
		Expect(d.stdout).To(ContainSubstring(output))
	},
		Entry(nil, "build outage.yaml", "Everything is built"),
		Entry(nil, "cache list", "in the cache: 0"),
		Entry(nil, "cache clean", "removed: 0"),
		Entry(nil, "version", "lockstep version"),
		Entry(nil, "completion bash", "__start_lockstep"),
		Entry(nil, "__complete run outage.yaml --variant=", "new\nold\n"),
	)
})
