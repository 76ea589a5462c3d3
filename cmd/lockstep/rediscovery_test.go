package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim/chaos"
)

var _ = Describe("chaos on real clusters", Label("rediscovery"), func() {
	BeforeEach(func() {
		if os.Getenv("LOCKSTEP_SUITE") != "corpus" {
			Skip("make rediscovery runs it")
		}
		enterCheckout()
	})

	DescribeTable("finds a known bug, and writes a file with one fault that fails again",
		func(ctx context.Context, file, seed string, failAt ...string) {
			expectToRun(ctx, commandsIn(`
				lockstep chaos sim/chaos/testdata/`+file+` --seed `+seed+` --max-findings `+strconv.Itoa(len(failAt))+` --jobs 1 --out found # exits 1
				lockstep run found/findings --out again # exits 1`))
			Expect(reports.Load("again")).To(HaveField("Runs", WithTransform(placesOf, ConsistOf(failAt))))
			Expect(scenarios.Load("found/findings")).To(HaveEach(HaveField("Steps", WithTransform(faultsIn, Equal(1)))))
		},
		Entry(nil, "podsready.yaml", "1", "pods-ready"),
		Entry(nil, "podsready.yaml", "2", "pods-ready"),
		Entry(nil, "podsready.yaml", "3", "pods-ready"),
		Entry(nil, "podsready.yaml", "4", "pods-ready"),
		Entry(nil, "podsready.yaml", "5", "pods-ready"),
		Entry(nil, "two-completions.yaml", "1", "third-pod"),
		// The second is a bug of the garbage collector.
		Entry(nil, "recreated-job.yaml", "1", "pod-runs", "pod-exists-as-clean"),
		Entry(nil, "two-replicas.yaml", "1", "kueue-usage"),
	)

	It("finds two planted bugs that change no condition, each with one fault", func(ctx context.Context) {
		expectToRun(ctx, commandsIn(`
			lockstep chaos `+filepath.Join(repository, "sim/testdata/sloppy/order.yaml")+` --runs 24 --out found # exits 1
			lockstep run found/findings --out again # exits 1`))
		Expect(scenarios.Load("found/findings")).To(And(
			ContainElement(HaveField("Description", MatchRegexp(`crash.*configmap/shoes-receipt.*data.state is "draft"`))),
			ContainElement(HaveField("Description", MatchRegexp(`watch of configmaps.*secret/shoes`))),
			HaveEach(And(HaveField("Steps", WithTransform(faultsIn, Equal(1))), HaveField("Controllers", HaveEach(HaveField("Use", HavePrefix("../"))))))))
		Expect(reports.Load("again")).To(HaveField("Runs", HaveEach(HaveField("FailedAt", HaveSuffix("-as-clean")))))
	})

	It("plays in two shards, one of them resumed, the plans and the traces of one search", func(ctx context.Context) {
		expectToRun(ctx, commandsIn(`
			lockstep chaos scenarios/job/all-succeed.yaml --runs 36 --out whole
			lockstep chaos scenarios/job/all-succeed.yaml --runs 36 --shard 0/2 --out a
			lockstep chaos scenarios/job/all-succeed.yaml --runs 27 --shard 1/2 --out b
			lockstep chaos scenarios/job/all-succeed.yaml --runs 36 --shard 1/2 --out b --resume
			lockstep chaos merge a b --out merged`))
		Expect(journalOf("merged")).To(And(HaveLen(1+1+36), Equal(journalOf("whole"))))
	})
})

func placesOf(runs []reports.Run) (places []string) {
	for _, run := range runs {
		places = append(places, run.FailedAt)
	}
	return places
}

func faultsIn(steps []scenarios.Step) int {
	return len(slices.DeleteFunc(slices.Clone(steps), func(step scenarios.Step) bool {
		return step.Inject == nil && step.Restart == nil && step.Pause == nil && step.Stall == nil
	}))
}

// journalOf returns the settings, the clean run and the plans, whatever order they ended in.
func journalOf(dir string) []string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(dir, chaos.JournalFile))
	Expect(err).NotTo(HaveOccurred())
	return slices.Sorted(strings.Lines(string(content)))
}
