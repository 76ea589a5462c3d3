package reports_test

import (
	"bytes"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("The report of a search", func() {
	It("has the run of each finding, and a warning for one that is gone", func() {
		dir := GinkgoT().TempDir()
		sample.GivenUp(1, trace.Failed).Save(filepath.Join(dir, "runs", "outage"))
		search := reports.Search{Findings: []reports.Finding{{Name: "outage", Sentence: "It fails.", File: "outage.yaml"}, {Name: "lost"}}}
		report := search.Report(dir, filepath.Join(dir, "runs"))
		Expect(report.Runs).To(HaveExactElements(And(HaveField("File", filepath.Join(dir, "outage.yaml")), HaveField("Description", "It fails."))))
		Expect(report.Warnings).To(HaveExactElements(HavePrefix("the run of lost cannot be shown")))
	})
	It("is read back once, even without a finding", func() {
		dir := GinkgoT().TempDir()
		report := reports.Search{Summary: []reports.Detail{{Label: "Plans", Text: "5"}}}.Report(dir, dir)
		var file bytes.Buffer
		Expect(report.WriteJSON(&file, dir)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, reports.JSONFile), file.Bytes(), 0o644)).To(Succeed())
		Expect(reports.Load(dir, dir)).To(Equal(report))
	})
})
