package gotest

import (
	"slices"
	"strings"
)

// verbose returns what the binary would have printed with a plain -test.v. Framed output differs from that in two
// ways: it gives the result of a subtest at once, and not indented below its parent's, and it names the test
// before each line, which test2json then leaves out.
func verbose(events []event) string {
	var out strings.Builder
	var running []string
	results := map[string]string{}
	lastNamed := ""
	atLineStart := true
	for _, e := range events {
		switch {
		case e.Action == "run":
			running = append(running, e.Test)
		case e.Action != "output":
		case isResult(e) && slices.Contains(running, e.Test):
			running = slices.DeleteFunc(running, func(name string) bool { return name == e.Test })
			lines := e.Output + results[e.Test]
			delete(results, e.Test)
			if parent := parentOf(e.Test, running); parent != "" {
				results[parent] += indented(lines)
			} else {
				out.WriteString(lines)
				lastNamed = e.Test
			}
		default:
			if strings.HasPrefix(e.Output, "=== ") {
				lastNamed = e.Test
			} else if atLineStart && e.Test != "" && e.Test != lastNamed && strings.HasPrefix(e.Output, "    ") {
				out.WriteString("=== NAME  " + e.Test + "\n")
				lastNamed = e.Test
			}
			out.WriteString(e.Output)
			atLineStart = strings.HasSuffix(e.Output, "\n")
		}
	}
	// These tests never ended, but some of their subtests did.
	for _, name := range running {
		out.WriteString(results[name])
	}
	if !atLineStart {
		out.WriteString("\n")
	}
	return out.String()
}

func isResult(e event) bool {
	return slices.ContainsFunc([]string{"PASS", "FAIL", "SKIP"}, func(result string) bool {
		return strings.HasPrefix(e.Output, "--- "+result+": "+e.Test+" (")
	})
}

// parentOf cannot just cut at the last slash, since the name of a subtest may have one.
func parentOf(test string, running []string) (parent string) {
	for _, name := range running {
		if strings.HasPrefix(test, name+"/") && len(name) > len(parent) {
			parent = name
		}
	}
	return parent
}

func indented(lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString("    " + line)
	}
	return out.String()
}
