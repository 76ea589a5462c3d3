package sim

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/reporters"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
)

var _ = Describe("Ginkgo's own reports", func() {
	It("have a suite for each seed, and leave Lockstep its specs", func(ctx context.Context) {
		jsonFile := filepath.Join(GinkgoT().TempDir(), "new", "report.json")
		junitFile := filepath.Join(GinkgoT().TempDir(), "junit.xml")
		args := []string{"-ginkgo.json-report", jsonFile, "--ginkgo.junit-report=" + junitFile}
		Expect(runTests(ctx, "./testdata/suites/flaky", TestOptions{Seeds: 2, Args: args})).To(HaveEach(HaveField("Suite.Specs", HaveLen(3))))

		content, err := os.ReadFile(jsonFile)
		Expect(err).NotTo(HaveOccurred())
		var suites []types.Report
		Expect(json.Unmarshal(content, &suites)).To(Succeed())
		Expect(suites).To(And(HaveLen(2), HaveEach(HaveField("SuiteSucceeded", true))))

		content, err = os.ReadFile(junitFile)
		Expect(err).NotTo(HaveOccurred())
		var junit reporters.JUnitTestSuites
		Expect(xml.Unmarshal(content, &junit)).To(Succeed())
		Expect(junit.TestSuites).To(HaveLen(2))
		Expect(junit.Tests).To(Equal(2 * len(junit.TestSuites[0].TestCases)))
	})
})
