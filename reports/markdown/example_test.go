package markdown_test

import (
	"fmt"
	"regexp"
	"strings"

	"log"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/markdown"
	"github.com/lockstep/lockstep/reports/trace"
)

func ExampleWrite() {
	run := reports.Run{Scenario: "outage", Verdict: trace.Passed}
	var file strings.Builder
	if err := markdown.Write(&file, reports.Report{Runs: []reports.Run{run}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`## .*`).FindString(file.String()))
	// Output: ## Lockstep: 1 passed
}
