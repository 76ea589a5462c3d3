package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/judge"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports/trace"
)

// longestMessage bounds what a failed spec says. The log has the whole.
const longestMessage = 8000

// ending is what a test binary has left behind.
type ending struct {
	host.TestRun
	log string
	// hang is why it never ended, or nil.
	hang     error
	evidence judge.Evidence
}

// Complete adds the specs to the events that the director has recorded, and the test binary's evidence to their
// outcome. Failure is why the simulation could not go on, or nil. The notes become warnings.
func (s *Suite) Complete(simulation *host.Simulation, events []trace.Event, failure error, notes []string) []trace.Event {
	last := events[len(events)-1]
	e := ending{TestRun: simulation.TestRun()}
	_ = json.Unmarshal(last.Outcome.Evidence, &e.evidence) // this build wrote it
	if _, stuck := errors.AsType[*conductor.Stuck](failure); stuck || errors.Is(failure, conductor.ErrDeadlock) {
		e.hang, e.evidence.Stop = failure, nil
	}
	log, _ := os.ReadFile(filepath.Join(simulation.LogDir(), logs.File(host.TestProcess))) // the status says more if there is none
	e.log = string(log)
	ginkgo, err := readGinkgoReport(filepath.Join(simulation.TestDir(), ginkgoReport))
	if err != nil {
		e.evidence.Stop = cmp.Or(e.evidence.Stop, judge.StopOf(err))
	}
	moments := s.momentsOf(&e, ginkgo)
	events = events[:len(events)-1]
	origin := cmp.Or(events[0].Origin, e.Ended)
	// The first test begins in the set-up, which has no times in the trace.
	slices.SortStableFunc(moments, byTime)
	for i := 0; i < len(moments) && moments[i].at.Before(origin); i++ {
		moments[i].at = origin
	}
	if focus := events[0].Header.Suite.Focus; focus != nil {
		moments = narrow(moments, focus, e.Ended)
		end := slices.MaxFunc(moments, byTime).at.Sub(origin)
		events = slices.DeleteFunc(events, func(event trace.Event) bool { return event.At > end })
		last.At = end
		// Lockstep has ended the binary.
		e.Status = "exit status 0"
		if failed(moments) {
			e.Status = "exit status 1"
		}
		if ginkgo != nil && logOutputOf(focus, ginkgo, simulation) != nil {
			notes = append(notes, "the log lacks the output of the spec")
		}
	}
	masker := simulation.Masker()
	for _, m := range moments {
		m.spec.Message = masker.Replace(m.spec.Message)
	}
	e.evidence.Tests = &judge.Tests{Succeeded: e.succeeded(), Digest: e.Digest}
	e.evidence.Notes = slices.Concat(e.evidence.Notes, e.Doubts, notes)
	s.explain(&e, moments)

	events = merge(events, moments, origin)
	last.Seq = len(events)
	last.At = max(last.At, events[len(events)-1].At)
	last.Outcome = redact.Value(e.evidence).Pending()
	return append(events, last)
}

func (e *ending) succeeded() bool { return e.Status == "exit status 0" }

// momentsOf has a failed spec whenever the binary has ended badly.
func (s *Suite) momentsOf(e *ending, ginkgo *ginkgoSuite) []moment {
	tests := readNotes(e.Notes)
	// A test may have logged another program's crash. The binary's own comes after all frames.
	lastWords, crashed := logs.LastWords(e.log[strings.LastIndexByte(e.log, guest.FrameMark)+1:])
	switch {
	case e.hang != nil:
		tests.blame(e.Ended, e.hang.Error()+"\n"+lastWords)
	case e.succeeded() || e.Status == "":
	case crashed && tests.endsInFailure:
		// A test that panics is reported as failed before its last words.
		tests.lastFailed.Message = lastWords
	case tests.running() != nil || crashed || !failed(tests.moments):
		tests.blame(e.Ended, "the test binary ended with "+e.Status+"\n"+lastWords)
	}
	tests.finish(e.Ended, e.succeeded())
	tests.forgetFailedParents()
	if ginkgo != nil {
		tests.addGinkgo(ginkgo)
	}
	for _, m := range tests.moments {
		if m.state == trace.SpecFailed && m.spec.Place == "" && strings.HasPrefix(m.spec.Name, "Example") {
			m.spec.Place = placeOfExample(s.Package.Dir, m.spec.Name)
		}
	}
	return tests.moments
}

// merge numbers the specs, and puts their events among the others.
func merge(events []trace.Event, moments []moment, origin time.Time) []trace.Event {
	slices.SortStableFunc(moments, byTime)
	numbers := map[*spec]int{}
	for _, m := range moments {
		if numbers[m.spec] == 0 {
			numbers[m.spec] = len(numbers) + 1
		}
		event := trace.Spec{Name: m.spec.Name, State: m.state}
		if event.Ended() {
			event = m.spec.Spec
			event.Message = text.Clip(redact.Text(event.Message), longestMessage)
		}
		event.Name = redact.Text(event.Name)
		event.Number = numbers[m.spec]
		events = append(events, trace.Event{At: m.at.Sub(origin), Spec: &event})
	}
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.At, b.At) })
	for i := range events {
		events[i].Seq = i
	}
	return events
}

var expiry = regexp.MustCompile(`certificate has expired[^\n"]*?(?:current time (\d{4}-\d\d-\d\d)\S* is after (\d{4}-\d\d-\d\d)|\n|"|$)`)

// explain names what the suite may have needed, and cannot have.
func (s *Suite) explain(e *ending, moments []moment) {
	note := func(note string) { e.evidence.Notes = append(e.evidence.Notes, note) }
	refuse := func(problem string) {
		e.evidence.Stop = cmp.Or(e.evidence.Stop, &judge.Stop{Cause: judge.Input, Message: problem})
	}
	if complaint, _, usage := strings.Cut(e.log, "\nUsage of "+ownDir); usage && e.Status == "exit status 2" && len(e.Notes) == 0 {
		refuse("the test binary refuses its flags: " + complaint)
	}
	for _, program := range e.Refused {
		problem := "the suite starts " + program + ", and only Go programs that Lockstep has built can run in virtual time" + s.adviceOn(program)
		if !e.succeeded() && strings.Contains(e.log, program+": lockstep: ") {
			refuse(problem)
		} else {
			note(problem)
		}
	}
	if e.succeeded() {
		if !slices.ContainsFunc(moments, func(m moment) bool { return m.state == trace.SpecPassed }) {
			note("no test ran")
		}
		return
	}
	if len(s.Program.Cgo) > 0 {
		note("virtual time has no cgo, so these packages lack their C code: " + strings.Join(s.Program.Cgo, ", "))
	}
	if found := expiry.FindStringSubmatch(e.log); found != nil {
		when := "a certificate has expired"
		if found[2] != "" {
			when = "a certificate expired on " + found[2]
		}
		note(fmt.Sprintf("%s, and the simulated date is %s. If it is a fixture, give an earlier day with --date", when, e.Ended.Format(time.DateOnly)))
	}
}
