package reports_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("A saved report", func() {
	var dir, file string
	var saved []byte
	var report reports.Report
	BeforeEach(func() {
		dir = filepath.Join(GinkgoT().TempDir(), "out")
		file = filepath.Join(dir, reports.JSONFile)
		report = reports.Report{
			Runs:      []reports.Run{sample.Retried(1).Save(dir), sample.Retried(2).Save(dir)},
			Baselines: []reports.Run{sample.Retried(1).Save(filepath.Join(dir, reports.BaselineFolder))},
			Budgets:   []reports.Budget{{Await: "pods-ready", Percentile: 95, Seconds: 3}},
		}
		var out bytes.Buffer
		Expect(report.WriteJSON(&out, dir)).To(Succeed())
		saved = out.Bytes()
		Expect(os.WriteFile(file, saved, 0o644)).To(Succeed())
	})

	It("has the documented keys, even for a run that passed", func() {
		var top struct {
			Version int
			Runs    []map[string]json.RawMessage
		}
		Expect(json.Unmarshal(saved, &top)).To(Succeed())
		Expect(top.Version).To(Equal(1))
		for _, key := range []string{"scenario", "variant", "seed", "clock", "verdict", "failedAt", "traceHash",
			"simulatedSeconds", "wallSeconds", "faults", "awaits", "conditions"} {
			Expect(top.Runs[0]).To(HaveKey(key))
		}
	})
	It("reads back the same, and counts a run once however often it is named", func() {
		Expect(reports.Load(dir, file, report.Runs[0].Dir)).To(Equal(report))
	})
	It("finds its traces after a move", func() {
		Expect(os.Rename(dir, dir+"-moved")).To(Succeed())
		loaded, err := reports.Load(filepath.Dir(dir))
		Expect(err).NotTo(HaveOccurred())
		Expect(loaded.Runs[1].ReadTrace()).NotTo(BeEmpty())
	})
	It("is made whole from the traces wherever it is cut, and says so", func() {
		for cut := 0; cut < len(saved)-2; cut += 97 {
			Expect(os.WriteFile(file, saved[:cut], 0o644)).To(Succeed())
			Expect(reports.Load(dir)).To(And(
				HaveField("Runs", HaveLen(2)), HaveField("Baselines", HaveLen(1)),
				HaveField("Warnings", HaveExactElements(ContainSubstring("is cut short after")))), "cut at %d", cut)
		}
	})
	It("says that a trace is cut short", func() {
		path := filepath.Join(report.Runs[0].Dir, reports.TraceFile)
		Expect(os.Truncate(path, 2000)).To(Succeed())
		Expect(reports.Load(path)).To(And(
			HaveField("Runs", HaveExactElements(HaveField("Verdict", trace.Error))),
			HaveField("Warnings", HaveExactElements(ContainSubstring("cut short after event")))))
	})
	It("is an error when nothing of it is left", func() {
		Expect(os.Truncate(file, 0)).To(Succeed())
		Expect(reports.Load(file)).Error().To(MatchError(ContainSubstring("cut short after 0 runs; there is no run in")))
	})
	DescribeTable("is refused", func(content, message string) {
		Expect(os.WriteFile(file, []byte(content), 0o644)).To(Succeed())
		_, err := reports.Load(dir)
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("from a newer lockstep", `{"version":2,"runs":7}`, "version 2, and this lockstep knows 1"),
		Entry("from another tool", `{"tests":[]}`, "not a Lockstep report"),
		Entry("when it is not JSON", `<html>`, "not a Lockstep report"),
		Entry("with an impossible budget in a run", `{"version":1,"runs":[{"scenario":"a","verdict":"passed","budgets":[{"percentile":101}]}]}`, "not from 1 to 100"),
		Entry("with an impossible budget", `{"version":1,"budgets":[{"percentile":101}]}`, "not from 1 to 100"),
	)
	It("keeps a token in a log out", func() {
		var out bytes.Buffer
		Expect(reports.Report{Runs: []reports.Run{{Log: "Authorization: Bearer 0123456789abcdef0123"}}}.WriteJSON(&out, dir)).To(Succeed())
		Expect(out.String()).To(ContainSubstring("Bearer [redacted]"))
	})
})
