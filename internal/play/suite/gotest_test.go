package suite

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/play/host"
)

// ends tells how each test ends, given notes in which ^ stands for the mark of a frame.
func ends(status, log string, notes ...string) (told []string) {
	e := ending{TestRun: host.TestRun{Status: status}, log: log}
	for i, note := range notes {
		if frame, is := strings.CutPrefix(note, "^"); is {
			note = "\x16" + frame + "\n"
		}
		e.Notes = append(e.Notes, conductor.Note{At: time.Unix(int64(i), 0), Text: note})
	}
	e.Ended = time.Unix(int64(len(notes)), 0)
	for _, event := range merge(nil, example.momentsOf(&e, nil), time.Unix(0, 0)) {
		if spec := event.Spec; spec.Ended() {
			told = append(told, strings.TrimSpace(fmt.Sprintln(spec.Name, spec.State, spec.Message)))
		}
	}
	return told
}

func TestAFailureIsToldByItsOwnTest(t *testing.T) {
	NewWithT(t).Expect(ends("exit status 1", "",
		"^=== RUN   TestA", "^=== RUN   TestA/one", "!TestA/one\ta.go:1\twrong\n", "!TestA/one\ta.go:1\t", "^--- FAIL: TestA/one (0.00s)", "^--- FAIL: TestA (0.00s)",
		"^=== RUN   TestB", "^=== RUN   TestB/one", "!TestB/one\tb.go:1\t", "^--- FAIL: TestB/one (0.00s)", "!TestB\tb.go:2\tits own", "^--- FAIL: TestB (0.00s)",
		"^--- FAIL: TestNeverStarted (0.00s)", "^FAIL",
	)).To(HaveExactElements("TestA/one failed a.go:1: wrong", "TestB/one failed b.go:1: the test failed without a message", "TestB failed b.go:2: its own"))
}

func TestACrashIsBlamedOnTheTestThatRan(t *testing.T) {
	const log = "panic: a child's, which a test has logged\n\x16=== CONT  TestA\npanic: its own\n"
	NewWithT(t).Expect(ends("exit status 2", log,
		"^=== RUN   TestA", "^=== PAUSE TestA", "^=== RUN   TestB", "^=== PAUSE TestB", "^=== CONT  TestA",
	)).To(HaveExactElements("TestA failed the test binary ended with exit status 2\npanic: its own", "TestB skipped"))
}

func TestManyFailuresAreBounded(t *testing.T) {
	notes := []string{"^=== RUN   TestA"}
	for range 1000 {
		notes = append(notes, "!TestA\ta.go:1\t"+strings.Repeat("long ", 1000))
	}
	told := ends("exit status 1", "", append(notes, "^--- FAIL: TestA (0.00s)")...)
	NewWithT(t).Expect(told).To(ConsistOf(HaveSuffix("and more failures, which are in test.log")))
	NewWithT(t).Expect(len(told[0])).To(BeNumerically("<=", longestMessage+len("TestA failed ")))
}
