package sim

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// coldElsewhere boots the outage in surroundings that differ with the round: the working folder, the
// environment, the log levels, and whether every core is busy.
func coldElsewhere(ctx context.Context, round int, stalls bool) Result {
	GinkgoHelper()
	outage := upToPodsReady(GinkgoT())
	file, err := filepath.Abs(outage[0].File)
	Expect(err).NotTo(HaveOccurred())
	outage[0].File = file
	level := strconv.Itoa(1 + 2*(round%3))
	outage[0].Controllers[0].Args = []string{"--zap-log-level=" + level}
	for _, name := range reconcilers.ControlPlane()[1:] {
		outage[0].Controllers = append(outage[0].Controllers, scenarios.ControllerUse{Use: name, Args: []string{"-v=" + level}})
	}

	home, err := os.Getwd()
	Expect(err).NotTo(HaveOccurred())
	Expect(os.Chdir(GinkgoT().TempDir())).To(Succeed())
	defer func() { Expect(os.Chdir(home)).To(Succeed()) }()
	for name, value := range map[string]string{"TZ": "Etc/GMT+" + level, "GOGC": level + "00", "HOSTNAME": fmt.Sprint("host", round)} {
		GinkgoT().Setenv(name, value)
	}

	busy, rest := context.WithCancel(ctx)
	defer rest()
	if round%2 == 1 {
		keepCoresBusy(busy)
	}
	return run(ctx, outage, Options{Seed: 1, Cold: true, Stalls: stalls})[0]
}

func requestOrder(result Result) []string {
	GinkgoHelper()
	events, err := trace.ReadFile(filepath.Join(result.Dir, "trace.jsonl"))
	Expect(err).NotTo(HaveOccurred())
	var order []string
	for _, event := range events {
		if r := event.Request; r != nil && event.At >= 0 {
			order = append(order, r.From+" "+r.Verb+" "+r.Resource)
		}
	}
	return order
}

// finalConditions leaves out what must differ between clocks: times and generated names.
func finalConditions(result Result) []string {
	var conditions []string
	for _, c := range result.Conditions {
		conditions = append(conditions, fmt.Sprint(c.Group, " ", c.Type, "=", c.Status, " ", c.Reason))
	}
	slices.Sort(conditions)
	return conditions
}

var _ = Describe("the webhook outage", Ordered, ContinueOnFailure, func() {
	var forked []Result
	BeforeAll(func(ctx context.Context) {
		forked = run(ctx, upToPodsReady(GinkgoT()), Options{Seed: 1, Seeds: 3, Out: GinkgoT().TempDir()})
		Expect(unexpected(forked)).To(BeEmpty())
	})

	DescribeTable("has one trace for a seed, forked or cold, wherever it runs", func(ctx context.Context, rounds int) {
		for round := 1; round <= rounds; round++ {
			Expect(coldElsewhere(ctx, round, false).TraceHash).To(Equal(forked[0].TraceHash), "round %d", round)
		}
	}, Entry("twice", 2), Entry("50 times", Label("slow", "determinism"), 50))

	DescribeTable("has another one with stalls", func(ctx context.Context, rounds int) {
		stalled := run(ctx, upToPodsReady(GinkgoT()), Options{Seed: 1, Stalls: true})[0]
		Expect(stalled.TraceHash).NotTo(Equal(forked[0].TraceHash))
		Expect(stalled.ReplayCommand()).To(HaveSuffix("--seed 1 --stalls"))
		for round := 1; round <= rounds; round++ {
			Expect(coldElsewhere(ctx, round, true).TraceHash).To(Equal(stalled.TraceHash), "round %d", round)
		}
	}, Entry("once", 1), Entry("25 times", Label("slow", "determinism"), 25))

	It("has another order of requests for another seed", func() {
		Expect(requestOrder(forked[0])).NotTo(Equal(requestOrder(forked[1])))
		Expect(requestOrder(forked[1])).NotTo(Equal(requestOrder(forked[2])))
	})

	It("ends the same under the real clock", func(ctx context.Context) {
		second := run(ctx, upToPodsReady(GinkgoT()), Options{Seed: 1, Clock: Real, Out: GinkgoT().TempDir()})
		Expect(unexpected(second)).To(BeEmpty())
		Expect(finalConditions(second[0])).To(Equal(finalConditions(forked[0])))
		Expect(eventReasons(second[0])).To(And(ContainElement("Job Resumed"), Equal(eventReasons(forked[0]))))
	})
})

var _ = Describe("a run with kills, restarts and a held request", func() {
	It("has the same trace cold as forked after another run", func(ctx context.Context) {
		upheaval := load(GinkgoT(), "testdata/upheaval.yaml")
		forked := run(ctx, upheaval, Options{Seed: 1, Seeds: 2})
		Expect(unexpected(forked)).To(BeEmpty())
		Expect(hashes(run(ctx, upheaval, Options{Seed: 2, Cold: true}))).To(Equal(hashes(forked[1:])))
	})
})
