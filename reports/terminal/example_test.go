package terminal_test

import (
	"os"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/terminal"
	"github.com/lockstep/lockstep/reports/trace"
)

func ExamplePrinter_RunLine() {
	terminal.New(os.Stdout).RunLine(reports.Run{Scenario: "outage", Seed: 1, Clock: reports.VirtualClock, Verdict: trace.Passed, SimulatedSeconds: 2.5, TraceHash: "1f2e"})
	// Output: passed      outage seed 1  (2.50s simulated, trace 1f2e)
}
