package html_test

import (
	"fmt"
	"regexp"
	"strings"

	"log"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/html"
	"github.com/lockstep/lockstep/reports/trace"
)

func ExampleWrite() {
	run := reports.Run{Scenario: "outage", Verdict: trace.Passed}
	var file strings.Builder
	if err := html.Write(&file, reports.Report{Runs: []reports.Run{run}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`(?i)<!doctype html>`).FindString(file.String()))
	// Output: <!doctype html>
}
