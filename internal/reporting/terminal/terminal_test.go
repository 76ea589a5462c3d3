package terminal_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/reporting/sample"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = Describe("Printer", func() {
	var out *strings.Builder
	var printer terminal.Printer
	BeforeEach(func() {
		out = &strings.Builder{}
		printer = terminal.New(out)
	})

	It("shows the steps, then the conditions with their time since the heal", func() {
		printer.Run(sample.Retried(4).Run())
		Expect(out.String()).To(MatchRegexp(`(?s)await +workloads owned by job/train: PodsReady \[pods-ready\]  took 4.00s, 4.00s since heal` +
			`.*workload/train-4 +PodsReady=True +Started +24.00s +4.00s +19.00s +0\n.*Why did pods-ready take 4.00s\?.*\npassed `))
	})
	It("shows what a failed check expected and found, and how to replay it", func() {
		printer.Run(sample.GivenUp(3, trace.Failed).Run())
		Expect(out.String()).To(HaveSuffix(`
  at        pods-ready (my scenarios/outage.yaml:12)
  problem   the check did not come true within 1m
  expected  workloads owned by job/train: PodsReady
  found     PodsReady=False
  replay    lockstep run 'my scenarios/outage.yaml' --variant gives-up --seed 3
`))
	})
	It("tells a failure once for all its seeds, and a reproduced bug not at all", func() {
		printer.Failures([]reports.Run{
			sample.GivenUp(1, trace.Reproduced).Run(), sample.GivenUp(2, trace.Failed).Run(),
			sample.GivenUp(3, trace.Failed).Run(), sample.GivenUp(4, trace.Failed).Run(),
		})
		Expect(strings.Count(out.String(), "replay")).To(Equal(1))
		Expect(out.String()).To(ContainSubstring("--seed 2\n  also      seeds 3, 4\n"))
	})
	It("sums up seeds, and says what simulated time leaves out", func() {
		printer.Summary(reports.Report{Runs: []reports.Run{sample.Retried(1).Run(), sample.Retried(7).Run()}})
		Expect(out.String()).To(MatchRegexp(`(?s)pods-ready .* 2/2 +1.00s +7.00s +7.00s +7.00s +7\n.*2 runs: 2 passed\n.*no CPU time`))
	})
	It("spells out control characters", func() {
		run := sample.WithHostileText().Run()
		run.Log = sample.Hostile
		printer.Run(run)
		printer.Summary(reports.Report{Runs: []reports.Run{run, run}, Warnings: []string{sample.Hostile}})
		Expect(out.String()).To(And(ContainSubstring(`\x1b[2J\u202e`), Not(MatchRegexp("[\x1b\u202e]"))))
	})
	It("uses no color in a pipe", func() {
		reader, writer, err := os.Pipe()
		Expect(err).NotTo(HaveOccurred())
		defer reader.Close()
		defer writer.Close()
		Expect(terminal.New(writer).Color).To(BeFalse())
	})
	It("uses color on a terminal, unless NO_COLOR is set", func() {
		tty, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
		if err != nil {
			Skip("no pseudo-terminal: " + err.Error())
		}
		defer tty.Close()
		GinkgoT().Setenv("TERM", "xterm")
		GinkgoT().Setenv("NO_COLOR", "")
		Expect(terminal.New(tty).Color).To(BeTrue())
		GinkgoT().Setenv("NO_COLOR", "1")
		Expect(terminal.New(tty).Color).To(BeFalse())
	})
})
