package sim

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// siteMarked returns how the call site of the line with a comment ends.
func siteMarked(file, mark string) string {
	GinkgoHelper()
	source, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	before, _, found := strings.Cut(string(source), "// site: "+mark)
	Expect(found).To(BeTrue())
	return fmt.Sprintf("%s:%d", filepath.Base(file), strings.Count(before, "\n")+1)
}

func requestsOf(result Result) (requests []trace.Request) {
	GinkgoHelper()
	events, err := result.ReadTrace()
	Expect(err).NotTo(HaveOccurred())
	for _, event := range events {
		if event.Request != nil {
			requests = append(requests, *event.Request)
		}
	}
	return requests
}

func specNames(result Result) (names []string) {
	for _, spec := range result.Suite.Specs {
		names = append(names, spec.Name)
	}
	return names
}

var _ = Describe("an operator's envtest suite", Ordered, ContinueOnFailure, func() {
	const operator = "./testdata/suites/operator"
	// A second API server takes seconds to start.
	quick := []string{"-ginkgo.label-filter=!stranger"}
	var passed []Result
	var failed Result
	BeforeAll(func(ctx context.Context) {
		passed = runTests(ctx, operator, TestOptions{Seed: 1, Seeds: 3, Args: quick})
		Expect(unexpected(passed)).To(BeEmpty())
		GinkgoT().Setenv("SETTINGS", "NOT A NAME ")
		GinkgoT().Setenv("ASSETS_VERSION", "1.33.0")
		failed = runTests(ctx, operator, TestOptions{Seed: 1})[0]
	})

	It("says who made each request, and at which line, though they share a client", func() {
		request := func(by trace.Role, verb, resource, site string) OmegaMatcher {
			return And(HaveField("By", by), HaveField("Verb", verb), HaveField("Resource", resource), HaveField("Site", HaveSuffix(site)))
		}
		requests := requestsOf(passed[0])
		Expect(requests).To(HaveEach(HaveField("Site", Not(BeEmpty()))))
		Expect(requests).To(ContainElements(
			request(trace.BySpec, "create", "pods", siteMarked(operator+"/operator_test.go", "spec")),
			request(trace.ByController, "create", "configmaps", siteMarked(operator+"/operator.go", "create")),
			And(request(trace.ByController, "update", "pods/status", siteMarked(operator+"/operator.go", "status")), HaveField("Controller", "PodReconciler")),
			And(HaveField("By", trace.ByDirectReconcile), HaveField("Name", "gone")),
		))
	})

	It("has the calls of its webhook in the trace", func() {
		Expect(passed[0].ReadTrace()).To(ContainElement(HaveField("Webhook", And(Not(BeNil()), HaveField("Name", "pods.example.com"), HaveField("Denied", true)))))
	})

	It("times a condition from the start of its spec, over seeds that name the pod differently", func() {
		Expect(reports.SeriesOf(passed)[0].Conditions).To(ContainElement(And(
			HaveField("Spec", "prepares a pod"), HaveField("Name", "pod/web-* Prepared=True"), HaveField("Count", 3), HaveField("P50", BeNumerically("~", 2.05, 0.05)))))
	})

	It("runs the specs in an order that follows the seed", func() {
		Expect(specNames(passed[1])).To(ConsistOf(specNames(passed[0])))
		Expect([][]string{specNames(passed[1]), specNames(passed[2])}).To(ContainElement(Not(Equal(specNames(passed[0])))))
	})

	It("reports a spec that passed only on a retry", func() {
		Expect(reports.SpecFailures(passed)).To(ConsistOf(HaveField("Spec", And(
			HaveField("Name", "passes on a retry"), HaveField("Flaky", true), HaveField("Message", ContainSubstring("to equal"))))))
	})

	It("masks the password of a Secret in its log and in a failure", func() {
		Expect(inLog(passed[0], `connecting with \S+`)).To(Equal("connecting with [redacted]"))
		Expect(reports.SpecFailures(passed)[0].Spec.Message).To(ContainSubstring("with [redacted]"))
	})

	It("explains a failure by the write that failed", func() {
		failures := slices.DeleteFunc(reports.SpecFailures([]Result{failed}), func(f reports.SpecFailure) bool { return f.Spec.Flaky })
		Expect(failures).To(ConsistOf(HaveField("Spec.Name", "prepares a pod with any settings")))
		Expect(failures[0].Spec.Findings).To(ContainElements(
			MatchRegexp(`^The spec's last request was to get pods/web-\w+ in default at operator_test.go:\d+, \d+ times`),
			MatchRegexp(`^PodReconciler's create of configmaps .* failed \d+ times .* at `+siteMarked(operator+"/operator.go", "create")+`\. The answer: 422`),
		))
	})

	It("is a regression then, also when both are read back", func() {
		again, err := LoadReport(failed.Dir)
		Expect(err).NotTo(HaveOccurred())
		Expect(again.Runs).To(ConsistOf(And(HaveField("TraceHash", failed.TraceHash), HaveField("Message", failed.Message), HaveField("Suite", failed.Suite))))
		comparisons, _ := reports.Compare(passed, again.Runs)
		Expect(comparisons[0].Regressions(reports.Tolerance{Seconds: 1})).To(ContainElement(`"prepares a pod with any settings" has begun to fail`))
	})

	It("replays a forked run cold", func(ctx context.Context) {
		GinkgoT().Setenv("SETTINGS", "")
		GinkgoT().Setenv("ASSETS_VERSION", "")
		again, differences, err := Replay(ctx, passed[2].Dir, ReplayOptions{Out: GinkgoT().TempDir()})
		Expect(err).NotTo(HaveOccurred())
		Expect(differences).To(BeEmpty())
		Expect(again.TraceHash).To(Equal(passed[2].TraceHash))
	})
})
