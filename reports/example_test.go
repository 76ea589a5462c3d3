package reports_test

import (
	"fmt"
	"strings"

	"log"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

func ExampleSummarize() {
	const saved = `{"header": {"version": 1, "scenario": "outage", "seed": 1, "clock": "virtual"}}
		{"at": 0, "step": {"number": 1, "name": "ready", "action": "await", "state": "started"}}
		{"at": 2500000000, "step": {"number": 1, "name": "ready", "action": "await", "state": "passed"}}
		{"at": 2500000000, "outcome": {"verdict": "passed"}}`
	events, err := trace.Read(strings.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}
	run := reports.Summarize(events)
	fmt.Println(run.Title(), run.Verdict, run.Awaits[0].Seconds)
	// Output: outage seed 1 passed 2.5
}
