package sim

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("the library", Label("library"), Ordered, ContinueOnFailure, func() {
	var forked []Result
	BeforeAll(func(ctx context.Context) {
		forked = run(ctx, library(GinkgoT()), Options{Seed: 1, OwnSeeds: true, Strict: true, Out: GinkgoT().TempDir()})
	})

	It("passes or reproduces its known bugs, with everything judged", func() {
		Expect(unexpected(forked)).To(BeEmpty())
	})

	It("has a Job for sharded searches that the API server takes", func(ctx context.Context) {
		Expect(unexpected(run(ctx, load(GinkgoT(), "chaos/testdata/indexed-job.yaml"), Options{Seed: 1}))).To(BeEmpty())
	})

	It("has no caller that lint does not know", func() {
		for _, result := range forked {
			events, err := result.ReadTrace()
			Expect(err).NotTo(HaveOccurred())
			for _, event := range events {
				if r := event.Request; r != nil && r.Controller != "" && r.Controller != reconcilers.ControllerManager {
					Expect(r.Controller).To(BeElementOf(builtin.Callers))
				}
			}
		}
	})

	It("loses no Event to another of the same name", func() {
		Expect(forked).To(HaveEach(WithTransform(lostEvents, BeEmpty())))
	})

	It("keeps its budgets", func() {
		Expect(reports.Report{Runs: forked}.CheckBudgets()).To(HaveEach(HaveField("Exceeded()", false)))
	})

	It("shows the lost PodsReady as its report does", func() {
		i := slices.IndexFunc(forked, func(r Result) bool { return r.Name() == "podsready-webhook-outage/fix-removed" })
		Expect(forked[i].Verdict).To(Equal(trace.Reproduced))
		Expect(os.ReadFile(filepath.Join(forked[i].Dir, "logs/kueue-0.log"))).To(MatchRegexp(`failed calling webhook \\?"vworkload.kb.io\\?"`))
	})

	It("has the same verdicts under the real clock", Label("slow", "clocks"), func(ctx context.Context) {
		// Stalls, a count of wake-ups and programs in pods need virtual time.
		all := slices.DeleteFunc(onDefaults(library(GinkgoT())), func(s scenarios.Scenario) bool {
			runs, _ := s.Runs() // it is valid
			_, err := membersOf(runs[0], Options{Clock: Real})
			return err != nil
		})
		Expect(unexpected(run(ctx, all, Options{Seed: 1, Clock: Real, Jobs: 4}))).To(BeEmpty())
	})

	It("has the same traces when each run boots cold", Label("slow"), func(ctx context.Context) {
		Expect(hashes(run(ctx, library(GinkgoT()), Options{Seed: 1, OwnSeeds: true, Cold: true}))).To(Equal(hashes(forked)))
	})
})

var _ = Describe("the Job scenarios", Label("slow", "mutations"), func() {
	patches, _ := filepath.Glob("testdata/mutations/*.patch")

	It("are put to at least five mutations", func() { Expect(len(patches)).To(BeNumerically(">=", 5)) })

	for _, patch := range patches {
		It("catch "+filepath.Base(patch), func(ctx context.Context) {
			patch, err := filepath.Abs(patch)
			Expect(err).NotTo(HaveOccurred())
			all := load(GinkgoT(), "../scenarios/job")
			for i := range all {
				all[i].Controllers = append(all[i].Controllers, scenarios.ControllerUse{Use: "kube-controller-manager", Patch: patch})
			}
			// The scenario with 90 pods takes longest, and the search ends at the first failure.
			big := slices.IndexFunc(all, func(s scenarios.Scenario) bool { return s.Name == "cpu-requests" })
			all = append(slices.Concat(all[:big], all[big+1:]), all[big])
			searching, found := context.WithCancel(ctx)
			defer found()
			results, err := Run(searching, all, Options{Seed: 1, OnResult: func(result Result) {
				if !result.OK() {
					found()
				}
			}})
			Expect(err).To(MatchError(context.Canceled), "every scenario passed, or none ran")
			first := results[slices.IndexFunc(results, func(r Result) bool { return !r.OK() })]
			GinkgoWriter.Println("caught by", first.Scenario, "at", first.FailedAt)
			Expect(first.Verdict).To(Equal(trace.Failed), first.Message)
		})
	}
})

var _ = It("passes the Job scenarios on the newest Kubernetes that is pinned", Label("slow", "library"), func(ctx context.Context) {
	all := load(GinkgoT(), "../scenarios/job")
	for i := range all {
		all[i].Kubernetes = "v1.37.2"
	}
	Expect(unexpected(run(ctx, all, Options{Seed: 1, Strict: true}))).To(BeEmpty())
})
