package simtest

import (
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// Specs makes a Ginkgo spec of each variant of the scenarios in files and folders. A spec is named
// scenario/variant, and has the scenario's tags as its labels.
//
//	var _ = simtest.Specs("scenarios")
func Specs(paths ...string) bool {
	ginkgo.GinkgoHelper()
	all, err := sim.Load(paths...)
	return describe(sim.Options{}, all, err)
}

// SpecsOf is [Specs] with options, for scenarios that are loaded already or built in Go.
func SpecsOf(options sim.Options, all ...scenarios.Scenario) bool {
	ginkgo.GinkgoHelper()
	return describe(options, all, nil)
}

// describe turns a mistake into a spec that fails, so that the rest of the suite still runs.
func describe(options sim.Options, all []scenarios.Scenario, problem error) bool {
	ginkgo.GinkgoHelper()
	var cases []testCase
	if problem == nil {
		options, problem = completed(options)
	}
	if problem == nil {
		cases, problem = casesOf(all, options)
	}
	if problem != nil {
		return ginkgo.It("has valid scenarios", func() { ginkgo.Fail(problem.Error()) })
	}
	// Ordered, so that the specs share a boot.
	return ginkgo.Describe("scenario", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		var runner *Runner
		ginkgo.BeforeAll(func() { runner = New(ginkgo.GinkgoT(), options) })
		for _, c := range cases {
			ginkgo.It(c.name(), labelsOf(c.scenario.Tags), func(ctx ginkgo.SpecContext) { runner.check(ctx, ginkgo.GinkgoT(), c) })
		}
	})
}

// labelsOf leaves out the tags that Ginkgo would refuse.
func labelsOf(tags []string) ginkgo.Labels {
	var labels ginkgo.Labels
	for _, tag := range tags {
		if strings.TrimSpace(tag) != "" && !strings.ContainsAny(tag, "&|!,()/:") {
			labels = append(labels, tag)
		}
	}
	return labels
}
