package junit_test

import (
	"fmt"
	"regexp"
	"strings"

	"log"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/junit"
	"github.com/lockstep/lockstep/reports/trace"
)

func ExampleWrite() {
	run := reports.Run{Scenario: "outage", Verdict: trace.Passed}
	var file strings.Builder
	if err := junit.Write(&file, reports.Report{Runs: []reports.Run{run}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`<testsuites.*>`).FindString(file.String()))
	// Output: <testsuites name="lockstep" tests="1" failures="0" errors="0" time="0.000">
}
