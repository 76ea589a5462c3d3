package gotest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// profile is the sum of coverage profiles.
type profile struct {
	mode   string
	counts map[block]int
}

type block struct {
	place      string
	statements int
}

var profileLine = regexp.MustCompile(`^(.+) (\d+) (\d+)$`)

func (p *profile) add(content []byte) error {
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSuffix(line, "\n")
		if mode, isHead := strings.CutPrefix(line, "mode: "); isHead {
			p.mode = mode
			continue
		}
		fields := profileLine.FindStringSubmatch(line)
		if fields == nil {
			return fmt.Errorf("a coverage profile has the malformed line %q", line)
		}
		statements, _ := strconv.Atoi(fields[2]) // both are digits
		count, _ := strconv.Atoi(fields[3])
		if p.counts == nil {
			p.counts = map[block]int{}
		}
		b := block{fields[1], statements}
		p.counts[b] += count
		if p.mode == "set" {
			p.counts[b] = min(p.counts[b], 1)
		}
	}
	return nil
}

// summary is in the words of go test.
func (p *profile) summary() string {
	var covered, all int
	for b, count := range p.counts {
		all += b.statements
		if count > 0 {
			covered += b.statements
		}
	}
	if all == 0 {
		return "coverage: [no statements]"
	}
	return fmt.Sprintf("coverage: %.1f%% of statements", 100*float64(covered)/float64(all))
}

func (p *profile) save(path string) error {
	content := []byte("mode: " + cmp.Or(p.mode, "set") + "\n")
	for _, b := range slices.SortedFunc(maps.Keys(p.counts), func(a, b block) int { return strings.Compare(a.place, b.place) }) {
		content = fmt.Appendf(content, "%s %d %d\n", b.place, b.statements, p.counts[b])
	}
	return os.WriteFile(path, content, 0o644)
}

// GinkgoJSONReport is the flag for the report that Lockstep needs itself.
const GinkgoJSONReport = "ginkgo.json-report"

// reportMergers join the reports of several runs, as the ginkgo command joins those of several suites.
var reportMergers = map[string]func(parts [][]byte) ([]byte, error){
	GinkgoJSONReport:         mergeJSON,
	"ginkgo.junit-report":    mergeJUnit,
	"ginkgo.gojson-report":   concatenate,
	"ginkgo.teamcity-report": concatenate,
}

type reportFile struct{ flag, path string }

func (f reportFile) save(parts [][]byte) error {
	content, err := reportMergers[f.flag](parts)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(f.path), 0o755), os.WriteFile(f.path, content, 0o644))
	}
	if err != nil {
		return fmt.Errorf("-%s: %w", f.flag, err)
	}
	return nil
}

func concatenate(parts [][]byte) ([]byte, error) { return bytes.Join(parts, nil), nil }

func mergeJSON(parts [][]byte) ([]byte, error) {
	var all []json.RawMessage
	for _, part := range parts {
		var suites []json.RawMessage
		if err := json.Unmarshal(part, &suites); err != nil {
			return nil, err
		}
		all = append(all, suites...)
	}
	return json.MarshalIndent(all, "", "  ")
}

type junitSuites struct {
	XMLName  xml.Name `xml:"testsuites"`
	Tests    int      `xml:"tests,attr"`
	Disabled int      `xml:"disabled,attr"`
	Errors   int      `xml:"errors,attr"`
	Failures int      `xml:"failures,attr"`
	Time     float64  `xml:"time,attr"`
	Suites   string   `xml:",innerxml"`
}

func mergeJUnit(parts [][]byte) ([]byte, error) {
	var all junitSuites
	for _, part := range parts {
		var one junitSuites
		if err := xml.Unmarshal(part, &one); err != nil {
			return nil, err
		}
		all.Tests += one.Tests
		all.Disabled += one.Disabled
		all.Errors += one.Errors
		all.Failures += one.Failures
		all.Time += one.Time
		all.Suites += one.Suites
	}
	content, err := xml.Marshal(all)
	return append([]byte(xml.Header), content...), err
}
