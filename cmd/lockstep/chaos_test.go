package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

var _ = Describe("chaos, shrink and replay", func() {
	const (
		savedTrace = `{"header":{"version":1,"scenario":"outage","variant":"old","seed":9,"clock":"virtual"}}` + "\n" + `{"outcome":{"verdict":"passed"}}`
		savedDir   = "saved/outage/old/virtual-seed-9"
	)
	var (
		replayed scenarios.Scenario
		options  sim.Options
		newTrace string
	)
	writeTrace := func(dir, content string) {
		Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, reports.TraceFile), []byte(content), 0o600)).To(Succeed())
	}
	fake := simulator{
		open: func(context.Context, sim.Options) (chaos.Runner, func(), error) {
			return func(context.Context, chaos.Request) (reports.Run, error) {
				return reports.Run{Verdict: trace.Failed, FailedAt: "ready", Steps: make([]reports.Step, 1)}, nil
			}, func() {}, nil
		},
		run: func(_ context.Context, loaded []scenarios.Scenario, given sim.Options) ([]sim.Result, error) {
			replayed, options = loaded[0], given
			writeTrace(given.Out, newTrace)
			report, err := reports.Load(given.Out)
			return report.Runs, err
		},
	}
	lockstep := func(commandLine string) (int, string) {
		var output bytes.Buffer
		return execute(context.Background(), fake, strings.Fields(commandLine), &output, &output), output.String()
	}
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(os.WriteFile("outage.yaml", []byte(outage), 0o600)).To(Succeed())
		writeTrace(savedDir, savedTrace)
		newTrace = savedTrace
	})

	DescribeTable("refuse",
		func(commandLine, problem string) {
			code, output := lockstep(commandLine)
			Expect(output).To(ContainSubstring(problem))
			Expect(code).To(Equal(exitBadInput))
		},
		Entry(nil, "chaos outage.yaml --shard 2/2", "from 0/2 to 1/2"),
		Entry(nil, "chaos outage.yaml --repeat 5", "from 0 to 1"),
		Entry(nil, "chaos outage.yaml --clock real", "needs virtual time"),
		Entry(nil, "chaos outage.yaml --runs 0", "at least 1"),
		Entry(nil, "chaos outage.yaml --variant old", "reproduces a known bug"),
		Entry(nil, "chaos outage.yaml", "does not pass as it is"),
		Entry(nil, "chaos merge saved --out night", "holds no search"),
		Entry(nil, "shrink outage.yaml", "outage/new, outage/old"),
		Entry(nil, "replay saved", "--scenario"),
		Entry(nil, "replay saved --scenario outage.yaml --out saved", "would overwrite"),
	)

	It("write a shrunk scenario with its seed", func() {
		code, output := lockstep("shrink outage.yaml --variant old --seed 18446744073709551615 --out small")
		Expect(code).To(Equal(exitOK), output)
		Expect(scenarios.Load("small")).To(ConsistOf(HaveField("Seed", HaveValue(Equal(uint64(1<<64-1))))))
	})

	It("replay the saved variant and seed, with more logs", func() {
		code, output := lockstep("replay " + savedDir + " --scenario outage.yaml --verbosity 4")
		Expect(code).To(Equal(exitOK), output)
		Expect(options).To(And(HaveField("Variant", "old"), HaveField("Seed", uint64(9))))
		Expect(replayed.Controllers).To(HaveEach(HaveField("Args", ConsistOf("--v=4"))))
	})

	It("point at a replay's first difference", func() {
		newTrace = strings.Replace(savedTrace, "\n", "\n"+`{"process":{"name":"kueue/0","state":"exited"}}`+"\n", 1)
		code, output := lockstep("replay saved --scenario outage.yaml")
		Expect(output).To(ContainSubstring("B has kueue/0 exited"))
		Expect(code).To(Equal(exitFailed))
	})
})
