package main

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

var _ = DescribeTable("the exit code is that of the worst run",
	func(code int, runs ...reports.Run) {
		Expect(exitOf(reports.Report{Runs: append(runs, reports.Run{Verdict: trace.Reproduced})})).To(Equal(exitWith(code)))
	},
	Entry(nil, exitFailed, reports.Run{Verdict: trace.Failed}),
	Entry(nil, exitFailed, reports.Run{Verdict: trace.Fixed}),
	Entry(nil, exitError, reports.Run{Verdict: trace.Failed}, reports.Run{Verdict: trace.Error}),
	Entry(nil, exitBadInput, reports.Run{Verdict: trace.Error}, reports.Run{Verdict: trace.Error, BadInput: true}),
)
