package chaos

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

const stormy = `apiVersion: lockstep/v1
kind: Scenario
name: stormy
steps:
  - inject: {name: noise, request: {verb: create, resource: pods}, do: refuse}
  - await: {fault: noise}
  - {name: healed, heal: noise}
  - kill: kube-scheduler
  - node: {name: node-0, state: down}
  - inject: {name: lag, watch: {resource: jobs}, do: freeze, for: 40s}
  - start: kube-scheduler
  - node: {name: node-0, state: up}
  - {name: done, await: {object: job/train, condition: Complete, since: healed}}
  - sleep: 1m
`

var _ = Describe("shrinking", func() {
	shrink := func(ctx context.Context, cluster *fakeCluster) (Shrunk, error) {
		variants, err := Standalones(load(stormy), "")
		Expect(err).NotTo(HaveOccurred())
		return Shrink(ctx, cluster.run, variants[0], 7)
	}

	It("leaves the one fault that matters, shorter", func(ctx context.Context) {
		shrunk, err := shrink(ctx, failsWith("done", func(step scenarios.Step) bool {
			return step.Inject != nil && step.Inject.For != nil && step.Inject.For.Duration >= 8*time.Second
		}))
		Expect(err).NotTo(HaveOccurred())
		Expect(shrunk).To(And(HaveField("FaultsBefore", 4), HaveField("Faults", 1), HaveField("CutShort", false)))
		Expect(shrunk.Scenario.Steps).To(HaveExactElements(
			HaveField("Name", "healed"), HaveField("Inject.For.Duration", 10*time.Second), HaveField("Name", "done"),
		))
	})

	DescribeTable("gives the best so far", func(ctx context.Context, limit time.Duration) {
		variants, err := Standalones(load(stormy), "")
		Expect(err).NotTo(HaveOccurred())
		ctx, interrupt := context.WithCancel(ctx)
		defer interrupt()
		cluster := &fakeCluster{failsAt: func(scenarios.Scenario) string { return "done" }}
		// The first run fails, the second without its last step, the third without one fault, and the fourth lasts until it is stopped.
		run := func(ctx context.Context, request Request) (reports.Run, error) {
			if cluster.runs < 3 {
				return cluster.run(context.WithoutCancel(ctx), request)
			}
			if limit == 0 {
				interrupt()
			}
			<-ctx.Done()
			return reports.Run{}, ctx.Err()
		}
		var progress strings.Builder
		shrunk, err := ShrinkWith(ctx, run, variants[0], 7, ShrinkOptions{For: limit, Progress: &progress})
		Expect(err).NotTo(HaveOccurred())
		Expect(shrunk).To(And(HaveField("CutShort", true), HaveField("FaultsBefore", 4), HaveField("Faults", 3)))
		Expect(shrunk.Scenario.Seed).To(HaveValue(BeEquivalentTo(7)))
		Expect(progress.String()).To(Equal(
			"After 1 run it fails with 4 faults in 10 steps\nAfter 2 runs it fails with 4 faults in 9 steps\nAfter 3 runs it fails with 3 faults in 7 steps\n"))
	},
		Entry("when its time is over", time.Millisecond),
		Entry("when it is interrupted", time.Duration(0)),
	)

	It("refuses a run that passes", func(ctx context.Context) {
		_, err := shrink(ctx, &fakeCluster{})
		Expect(err).To(MatchError(ContainSubstring("passes with seed 7")))
	})
})
