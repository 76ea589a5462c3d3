package sim

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("the library", Label("library"), Ordered, ContinueOnFailure, func() {
	var forked []Result
	BeforeAll(func(ctx context.Context) {
		forked = run(ctx, library(GinkgoT()), Options{Seed: 1, Out: GinkgoT().TempDir()})
	})

	It("passes, or reproduces its known bugs", func() {
		Expect(unexpected(forked)).To(BeEmpty())
	})

	It("shows the lost PodsReady as its report does", func() {
		i := slices.IndexFunc(forked, func(r Result) bool { return r.Name() == "podsready-webhook-outage/fix-removed" })
		Expect(forked[i].Verdict).To(Equal(trace.Reproduced))
		Expect(os.ReadFile(filepath.Join(forked[i].Dir, "logs/kueue-0.log"))).To(MatchRegexp(`failed calling webhook \\?"vworkload.kb.io\\?"`))
	})

	It("has the same traces when each run boots cold", Label("slow"), func(ctx context.Context) {
		Expect(hashes(run(ctx, library(GinkgoT()), Options{Seed: 1, Cold: true}))).To(Equal(hashes(forked)))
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
			var caughtBy []string
			for _, result := range run(ctx, all, Options{Seed: 1}) {
				Expect(result.Verdict).To(BeElementOf(trace.Passed, trace.Failed), result.Message)
				if result.Verdict == trace.Failed {
					caughtBy = append(caughtBy, result.Scenario)
				}
			}
			GinkgoWriter.Println("caught by", caughtBy)
			Expect(caughtBy).NotTo(BeEmpty())
		})
	}
})
