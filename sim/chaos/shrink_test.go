package chaos

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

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
		Expect(shrunk).To(And(HaveField("FaultsBefore", 4), HaveField("Faults", 1)))
		Expect(shrunk.Scenario.Steps).To(HaveExactElements(
			HaveField("Name", "healed"), HaveField("Inject.For.Duration", 10*time.Second), HaveField("Name", "done"),
		))
	})

	It("refuses a run that passes", func(ctx context.Context) {
		_, err := shrink(ctx, &fakeCluster{})
		Expect(err).To(MatchError(ContainSubstring("passes with seed 7")))
	})
})
