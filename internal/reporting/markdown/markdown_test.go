package markdown_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/markdown"
	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

func render(g Gomega, runs ...reports.Run) string {
	var out strings.Builder
	g.Expect(markdown.Write(&out, reports.Report{Runs: runs})).To(Succeed())
	return out.String()
}

func TestVerdictsFailuresAndTimings(t *testing.T) {
	g := NewWithT(t)
	g.Expect(render(g, sample.Retried(2).Run(), sample.GivenUp(1, trace.Failed).Run(), sample.GivenUp(2, trace.Failed).Run())).To(And(
		ContainSubstring("## Lockstep: 1 passed, 2 failed\n"),
		ContainSubstring("### outage/gives-up: failed, with seeds 1, 2\n"),
		ContainSubstring("was never retried"),
		ContainSubstring("| 1/1 | 2.00s | 2.00s | 2.00s | 2.00s | 2 |\n"),
		ContainSubstring("no CPU time"),
	))
}

func TestTextStaysText(t *testing.T) {
	g := NewWithT(t)
	_, page, _ := strings.Cut(render(g, sample.WithHostileText().Run()), "-->")
	code := regexp.MustCompile("(?s)\n````text\n.*?\n````\n")
	g.Expect(code.FindString(page)).To(ContainSubstring("```[a]"))
	unescaped := regexp.MustCompile(`\\.`).ReplaceAllString(code.ReplaceAllString(page, ""), "")
	g.Expect(unescaped).NotTo(MatchRegexp("[<>`\\[\x1b\u202e]|://"))
}
