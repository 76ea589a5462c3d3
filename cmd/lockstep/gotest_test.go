package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// besideGoTest runs go test and then lockstep test with the same words, and returns what they print. They must exit alike.
func besideGoTest(ts *testscript.TestScript, args []string) (goes, ours string) {
	run := func(program string) (string, int) {
		err := ts.Exec(program, append([]string{"test"}, args...)...)
		if exit, ran := errors.AsType[*exec.ExitError](err); ran {
			return ts.ReadFile("stdout"), exit.ExitCode()
		}
		ts.Check(err)
		return ts.ReadFile("stdout"), 0
	}
	goes, wanted := run("go")
	ours, code := run("lockstep")
	if code != wanted {
		ts.Fatalf("go test exits with %d, and lockstep test with %d", wanted, code)
	}
	return goes, ours
}

// agrees ARGS… checks that lockstep test -json gives each package and test the verdict that go test gives it.
func agrees(ts *testscript.TestScript, _ bool, args []string) {
	verdicts := func(events string) string {
		var found []string
		for line := range strings.Lines(events) {
			var event struct{ Action, Package, Test string }
			ts.Check(json.Unmarshal([]byte(line), &event))
			if slices.Contains([]string{"start", "run", "pass", "fail", "skip"}, event.Action) {
				found = append(found, fmt.Sprintln(event.Package, event.Test, event.Action))
			}
		}
		slices.Sort(found)
		return strings.Join(found, "")
	}
	goes, ours := besideGoTest(ts, append([]string{"-json"}, args...))
	if verdicts(goes) == "" || verdicts(goes) != verdicts(ours) {
		ts.Fatalf("go test says\n%s\nand lockstep test\n%s", verdicts(goes), verdicts(ours))
	}
}

// printsAlike ARGS… checks that lockstep test -v prints the tests of one package as go test does, but for their times.
func printsAlike(ts *testscript.TestScript, _ bool, args []string) {
	tests := func(output string) string {
		output = regexp.MustCompile(`\(\d+\.\d\ds\)`).ReplaceAllString(output, "(time)")
		return regexp.MustCompile(`(?sm)\A.*?^(PASS|FAIL)$`).FindString(output)
	}
	goes, ours := besideGoTest(ts, append([]string{"-v"}, args...))
	if tests(goes) == "" || tests(goes) != tests(ours) {
		ts.Fatalf("go test prints\n%s\nand lockstep test\n%s", tests(goes), tests(ours))
	}
}
