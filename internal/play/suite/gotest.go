package suite

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports/trace"
)

// moment is an event of a spec, before the trace has numbered it.
type moment struct {
	at    time.Time
	spec  *spec
	state trace.SpecState
}

func byTime(a, b moment) int { return a.at.Compare(b.at) }

// spec is a Ginkgo spec or a test. Its State is the latest.
type spec struct {
	trace.Spec
	failures int
}

// goTests follows the notes of a test binary: the lines that frame its output, and its failures. Nothing that a test
// prints is among them, however much it looks like one.
type goTests struct {
	moments []moment
	// unfinished has the one that runs at its end.
	unfinished []*spec
	lastFailed *spec
	// endsInFailure says that the last note is the failed end of lastFailed, or of a test above it.
	endsInFailure bool
}

var (
	testGoesOn = regexp.MustCompile(`^=== (RUN  |PAUSE|CONT ) (\S+)\n`)
	testEnds   = regexp.MustCompile(`(?s)^--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)\n(.*)`)
	endStates  = map[string]trace.SpecState{"PASS": trace.SpecPassed, "FAIL": trace.SpecFailed, "SKIP": trace.SpecSkipped}
)

func readNotes(notes []conductor.Note) *goTests {
	tests := &goTests{}
	for _, note := range notes {
		if note.Text[0] == guest.FailureMark {
			tests.fail(note.At, note.Text[1:])
		} else {
			tests.frame(note.At, note.Text[1:])
		}
	}
	return tests
}

func (g *goTests) frame(at time.Time, line string) {
	// An example says this after its end, with one space more than a test, even if it has panicked.
	if !strings.HasPrefix(line, "=== NAME   ") {
		g.endsInFailure = false
	}
	if found := testGoesOn.FindStringSubmatch(line); found != nil {
		test := g.take(found[2])
		switch {
		case found[1] == "RUN  " || test == nil:
			test = &spec{Spec: trace.Spec{Name: found[2]}}
		case found[1] == "PAUSE":
			g.move(at, test, trace.SpecPaused)
			g.unfinished = slices.Insert(g.unfinished, 0, test)
			return
		}
		g.move(at, test, trace.SpecStarted)
		g.unfinished = append(g.unfinished, test)
	}
	if found := testEnds.FindStringSubmatch(line); found != nil {
		test := g.take(found[2])
		if test == nil {
			return
		}
		// An example says here what it printed, and what it should have.
		if strings.HasPrefix(test.Name, "Example") && found[1] == "FAIL" {
			test.Message = strings.TrimSpace(found[3])
			g.lastFailed = test
		}
		g.endsInFailure = found[1] == "FAIL" && g.lastFailed != nil
		g.move(at, test, endStates[found[1]])
	}
}

// take removes a test from the unfinished ones, and returns nil if it is not among them.
func (g *goTests) take(name string) *spec {
	i := g.find(name)
	if i < 0 {
		return nil
	}
	test := g.unfinished[i]
	g.unfinished = slices.Delete(g.unfinished, i, i+1)
	return test
}

func (g *goTests) find(name string) int {
	return slices.IndexFunc(g.unfinished, func(test *spec) bool { return test.Name == name })
}

func (g *goTests) move(at time.Time, test *spec, state trace.SpecState) {
	test.State = state
	g.moments = append(g.moments, moment{at, test, state})
}

// mostFailures bounds the messages of one test.
const mostFailures = 5

func (g *goTests) fail(at time.Time, note string) {
	name, rest, _ := strings.Cut(note, "\t")
	place, message, _ := strings.Cut(rest, "\t")
	i := g.find(name)
	if i < 0 {
		return
	}
	test := g.unfinished[i]
	g.lastFailed = test
	if test.failures == 0 {
		test.Place = place
		g.moments = append(g.moments, moment{at, test, trace.SpecDecided})
	}
	message = strings.TrimSpace(message)
	if message == "" && test.failures > 0 {
		return // as when Errorf is followed by FailNow
	}
	test.failures++
	switch {
	case test.failures <= mostFailures:
		test.say(strings.TrimPrefix(place+": ", ": ") + cmp.Or(text.Clip(message, longestMessage/(mostFailures+1)), "the test failed without a message"))
	case test.failures == mostFailures+1:
		test.say("… and more failures, which are in " + logs.File(host.TestProcess))
	}
}

func (s *spec) say(line string) { s.Message = strings.TrimPrefix(s.Message+"\n"+line, "\n") }

// running returns nil if no test is.
func (g *goTests) running() *spec {
	if last := len(g.unfinished) - 1; last >= 0 && g.unfinished[last].State == trace.SpecStarted {
		return g.unfinished[last]
	}
	return nil
}

// blame fails the test that was running when the binary ended badly, or else TestMain.
func (g *goTests) blame(at time.Time, message string) {
	test := g.running()
	if test == nil {
		test = &spec{Spec: trace.Spec{Name: "TestMain"}}
	}
	g.take(test.Name)
	test.say(message)
	g.move(at, test, trace.SpecFailed)
}

// finish ends the tests that never said how they ended. Benchmarks do not.
func (g *goTests) finish(at time.Time, succeeded bool) {
	for _, test := range slices.Backward(g.unfinished) {
		switch {
		case test.failures > 0:
			g.move(at, test, trace.SpecFailed)
		case succeeded:
			g.move(at, test, trace.SpecPassed)
		default:
			g.move(at, test, trace.SpecSkipped)
		}
	}
	g.unfinished = nil
}

func (g *goTests) forget(unwanted func(*spec) bool) {
	g.moments = slices.DeleteFunc(g.moments, func(m moment) bool { return unwanted(m.spec) })
}

// forgetFailedParents leaves out the tests that have failed only because a subtest has.
func (g *goTests) forgetFailedParents() {
	parents := map[string]bool{}
	for _, m := range g.moments {
		for name := m.spec.Name; m.state == trace.SpecFailed && strings.Contains(name, "/"); {
			name = name[:strings.LastIndexByte(name, '/')]
			parents[name] = true
		}
	}
	g.forget(func(test *spec) bool {
		return test.State != trace.SpecPassed && test.Message == "" && parents[test.Name]
	})
}

// placeOfExample returns the file and line at which an example begins, or "".
func placeOfExample(dir, name string) string {
	files, _ := fs.Glob(os.DirFS(dir), "*_test.go") // the pattern is sound
	for _, file := range files {
		source, _ := os.ReadFile(filepath.Join(dir, file)) // it was compiled a moment ago
		if before, _, found := strings.Cut(string(source), "\nfunc "+name+"("); found {
			return fmt.Sprintf("%s:%d", file, strings.Count(before, "\n")+2)
		}
	}
	return ""
}
