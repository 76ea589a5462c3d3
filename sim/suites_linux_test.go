package sim

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// What the command makes of plain tests, and of bad input, is in its script suites.txtar.

func runTests(ctx context.Context, pkg string, options TestOptions) []Result {
	GinkgoHelper()
	options.Out = GinkgoT().TempDir()
	report, err := Test(ctx, []string{pkg}, options)
	Expect(err).NotTo(HaveOccurred())
	return report.Runs
}

func inLog(result Result, pattern string) string {
	GinkgoHelper()
	log, err := os.ReadFile(filepath.Join(result.Dir, "logs/test.log"))
	Expect(err).NotTo(HaveOccurred())
	Expect(string(log)).To(MatchRegexp(pattern))
	return regexp.MustCompile(pattern).FindString(string(log))
}

// optionsOf reads a replay command back. It needs no quotes but those of a focus.
func optionsOf(replay string) (options TestOptions) {
	words := strings.Fields(strings.ReplaceAll(replay, "'", ""))
	for i, word := range words {
		switch word {
		case "--stall-at":
			options.StallAt = append(options.StallAt, words[i+1])
		case "--seed":
			options.Seed, _ = strconv.ParseUint(words[i+1], 10, 64)
		case "--":
			options.Args = words[i+1:]
		}
	}
	return options
}

var _ = Describe("a Ginkgo suite with a flake", Ordered, ContinueOnFailure, func() {
	const flaky, flake = "./testdata/suites/flaky", "a worker is done after a tenth of a second"
	var calm, stalled []Result
	var failed Result
	BeforeAll(func(ctx context.Context) {
		calm = runTests(ctx, flaky, TestOptions{Seed: 1, Seeds: 20})
		stalled = runTests(ctx, flaky, TestOptions{Seed: 1, Seeds: 60, Stalls: true})
		Expect(unexpected(stalled)).NotTo(BeEmpty())
		failed = stalled[slices.IndexFunc(stalled, func(r Result) bool { return !r.OK() })]
	})

	It("passes without stalls", func() {
		Expect(unexpected(calm)).To(BeEmpty())
		Expect(calm[0].Suite.Specs).To(ConsistOf(HaveField("Verdict", trace.Passed), HaveField("Verdict", trace.Passed), HaveField("Verdict", BeEmpty())))
	})

	It("gets its seed after BeforeSuite", func() {
		Expect(inLog(calm[0], `set up with \d+`)).To(Equal(inLog(calm[1], `set up with \d+`)))
		Expect(inLog(calm[0], `seeded with \d+`)).NotTo(Equal(inLog(calm[1], `seeded with \d+`)))
	})

	It("fails on some seeds with stalls, and is told once", func() {
		Expect(failed.FailedAt).To(Equal(flake))
		Expect(reports.SpecFailures(stalled)).To(ConsistOf(And(
			HaveField("Tried", 60), HaveField("Runs", HaveLen(len(unexpected(stalled)))),
			HaveField("Spec.Place", MatchRegexp(`^/.*/flaky_test.go:\d+$`)), HaveField("Spec.Message", ContainSubstring("to equal")))))
		Expect(len(unexpected(stalled))).To(BeNumerically("<", 30))
	})

	It("has the same hash alone as forked, whatever it logs and collects", func(ctx context.Context) {
		GinkgoT().Setenv("GOGC", "10")
		again := runTests(ctx, flaky, TestOptions{Seed: failed.Seed, Stalls: true, Args: []string{"-ginkgo.vv"}})
		Expect(hashes(again)).To(Equal(hashes([]Result{failed})))
	})

	It("shrinks to one stall of the worker, with a command that replays it", func(ctx context.Context) {
		shrunk, err := ShrinkTest(ctx, flaky, "", TestOptions{Seed: failed.Seed})
		Expect(err).NotTo(HaveOccurred())
		Expect(shrunk.Stalls).To(Equal(1))
		Expect(shrunk.Places).To(ConsistOf(MatchRegexp(
			`^The goroutine created at sim/testdata/suites/flaky/flaky_test.go:\d+ .*(flaky.work|add|start).* was held for (128|256) ms`)))
		Expect(runTests(ctx, flaky, optionsOf(shrunk.Replay))).To(ConsistOf(HaveField("FailedAt", flake)))
	})

	It("fails in its set-up for every seed", func(ctx context.Context) {
		GinkgoT().Setenv("BREAK_SET_UP", "yes")
		Expect(runTests(ctx, flaky, TestOptions{Seeds: 2})).To(HaveEach(HaveField("FailedAt", "[BeforeSuite]")))
	})
})

var _ = Describe("a suite with two envtest environments", func() {
	It("passes, with other generated names for another seed, and the same hash alone as forked", func(ctx context.Context) {
		const environments = "./testdata/suites/environments"
		var said strings.Builder
		forked := runTests(ctx, environments, TestOptions{Seed: 1, Seeds: 2, Progress: &said})
		Expect(unexpected(forked)).To(BeEmpty())
		Expect(said.String()).NotTo(ContainSubstring("slower"))
		Expect(forked[0].Suite.Specs).To(HaveLen(3))
		Expect(inLog(forked[0], `generated-\w+`)).NotTo(Equal(inLog(forked[1], `generated-\w+`)))
		Expect(hashes(runTests(ctx, environments, TestOptions{Seed: 2}))).To(Equal(hashes(forked[1:])))
	})
})
