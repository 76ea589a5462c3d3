package junit_test

import (
	"bytes"
	"encoding/xml"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/junit"
	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

func TestWrite(t *testing.T) {
	g := NewWithT(t)
	var out bytes.Buffer
	g.Expect(junit.Write(&out, reports.Report{
		Runs: []reports.Run{
			sample.Retried(5).Run(), sample.GivenUp(1, trace.Reproduced).Run(), sample.GivenUp(2, trace.Fixed).Run(),
			sample.GivenUp(3, trace.Error).Run(), sample.WithHostileText().Run(),
		},
		Budgets: []reports.Budget{{Await: "pods-ready", Percentile: 95, Seconds: 1}},
	})).To(Succeed())

	var read struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Suites   []struct {
			Failures []string `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	g.Expect(xml.Unmarshal(out.Bytes(), &read)).To(Succeed())
	g.Expect([]int{read.Tests, read.Failures, read.Errors}).To(Equal([]int{6, 3, 1}))
	g.Expect(read.Suites[1].Failures).To(HaveExactElements(ContainSubstring("--variant gives-up --seed 2")))
	g.Expect(read.Suites[2].Failures).To(HaveExactElements(ContainSubstring(`found: </script><img src=x onerror=alert(1)>]]>\x1b[2J`)))
}
