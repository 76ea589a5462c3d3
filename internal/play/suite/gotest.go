package suite

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// What a test binary prints with -test.v.
const testBegins = "=== RUN   "

var (
	testSpeaks = regexp.MustCompile(`=== (RUN  |CONT |NAME ) (\S*)$`)
	testEnds   = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \((\d+\.\d+)s\)$`)
	testLogs   = regexp.MustCompile(`^\s+(\S+\.go:\d+): `)
)

// lastLines bounds the message of a failed test.
const lastLines = 30

// readTests returns the tests in a log, with Ginkgo's specs in place of the test that ran them. Unfinished
// is the test that was running at the end of the log, if any.
func readTests(log string, ginkgo []Spec) (specs []Spec, unfinished string) {
	output, ended := map[string][]string{}, map[string]bool{}
	var current, ranGinkgo string
	for line := range strings.SplitSeq(log, "\n") {
		if found := framing(line, "=== ", testSpeaks); found != nil {
			current = found[2]
		} else if found := framing(line, "--- ", testEnds); found != nil {
			spec := testSpec(found[2], found[1], found[3], output[found[2]])
			ended[spec.Name], current = true, ""
			specs = append(specs, spec)
		} else if output[current] = append(output[current], line); strings.HasPrefix(line, "Running Suite: ") && len(ginkgo) > 0 {
			ranGinkgo = current
		}
	}
	// A test that panics is reported as failed before its last words.
	if lastWords, crashed := logs.LastWords(strings.Join(output[""], "\n")); crashed && len(specs) > 0 && specs[len(specs)-1].Verdict == trace.Failed {
		specs[len(specs)-1].Message = lastWords
	}
	if !ended[current] {
		unfinished = current
	}
	var kept []Spec
	for _, spec := range specs {
		switch {
		case spec.Name == ranGinkgo:
			if kept = append(kept, ginkgo...); spec.Verdict == trace.Failed && !slices.ContainsFunc(ginkgo, Spec.failed) {
				kept = append(kept, spec)
			}
		case spec.failed() && slices.ContainsFunc(specs, func(sub Spec) bool { return sub.failed() && strings.HasPrefix(sub.Name, spec.Name+"/") }):
		default:
			kept = append(kept, spec)
		}
	}
	if ranGinkgo == "" || !ended[ranGinkgo] {
		kept = append(kept, ginkgo...)
	}
	return kept, unfinished
}

// framing spares most lines the pattern, since a log can be long.
func framing(line, sign string, pattern *regexp.Regexp) []string {
	if !strings.Contains(line, sign) {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

func (s Spec) failed() bool { return s.Verdict == trace.Failed }

func testSpec(name, result, seconds string, output []string) Spec {
	spec := Spec{Spec: reports.Spec{Name: name}, Focus: focusOnTest(name)}
	spec.Seconds, _ = strconv.ParseFloat(seconds, 64) // the pattern admits only numbers
	switch result {
	case "PASS":
		spec.Verdict = trace.Passed
	case "FAIL":
		spec.Verdict = trace.Failed
		var lines []string
		for _, line := range output[max(0, len(output)-lastLines):] {
			if found := testLogs.FindStringSubmatch(line); found != nil {
				spec.Place = found[1]
			}
			lines = append(lines, strings.TrimPrefix(line, "    "))
		}
		spec.Message = strings.TrimSpace(strings.Join(lines, "\n"))
	}
	return spec
}

func focusOnTest(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return "-test.run=" + strings.Join(parts, "/")
}
