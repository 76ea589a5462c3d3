package sim

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("a session", Ordered, ContinueOnFailure, Label("forks"), func() {
	var session *Session
	BeforeAll(func(ctx context.Context) {
		var err error
		session, err = Open(ctx, Options{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(session.Close)
	})

	It("has late writes, missed states, stale lists and lost nodes do what they say", func(ctx context.Context) {
		results, err := session.Run(ctx, load(GinkgoT(), "testdata/sloppy/faults.yaml"), Options{Seed: 1, Strict: true})
		Expect(err).NotTo(HaveOccurred())
		Expect(results).To(HaveLen(6))
		Expect(unexpected(results)).To(BeEmpty())
	})

	It("has lagging caches, call sites, rivals and restarts at rest do what they say", func(ctx context.Context) {
		results, err := session.Run(ctx, load(GinkgoT(), "testdata/shop/faults.yaml"), Options{Seed: 1})
		Expect(err).NotTo(HaveOccurred())
		Expect(results).To(HaveLen(5))
		Expect(unexpected(results)).To(BeEmpty())
		Expect(results[4].Found).To(ContainSubstring("changed metadata.labels.replaced of secret/store-key"))
	})

	It("gives a run that is forked between its steps the trace of one that is not", func(ctx context.Context) {
		order := load(GinkgoT(), "testdata/sloppy/order.yaml")[0]
		second := metav1.Duration{Duration: time.Second}
		hashOf := func(ending scenarios.Step, shared int) string {
			scenario := order
			scenario.Steps = append(slices.Clone(order.Steps), ending, scenarios.Step{Sleep: &second})
			result, err := session.RunOne(ctx, 0, scenario, Options{Seed: 1, SharedSteps: shared})
			Expect(err).NotTo(HaveOccurred())
			Expect(unexpected([]Result{result})).To(BeEmpty())
			return result.TraceHash
		}
		stall := scenarios.Step{Stall: &scenarios.Pause{Process: "sloppy", For: second}}
		restart := scenarios.Step{Restart: &scenarios.ProcessChange{Process: "sloppy"}}
		stalled, restarted := hashOf(stall, 0), hashOf(restart, 0)
		Expect(stalled).NotTo(Equal(restarted))
		for shared := 1; shared <= 4; shared++ {
			Expect([]string{hashOf(stall, shared), hashOf(restart, shared)}).To(Equal([]string{stalled, restarted}), "%d steps shared", shared)
		}
		// The boot, the nodes, two steps in common, and two of each one's own.
		Expect(session.snapshots.kept).To(HaveLen(min(8, session.snapshots.most)))
	})
})
