package host

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// TestProcess is the name of a test binary's process, folder and log.
const TestProcess = faults.Test

// CopiesFolder is the Copies of a test binary's [conductor.Spec].
const CopiesFolder = "copies"

// Tests is a test binary that drives a run.
type Tests struct {
	// Key is the same for those that set themselves up alike.
	Key string
	// Spec prepares the binary's empty folder.
	Spec func(dir, log string, up link.Up) (conductor.Spec, error)
	// SetUpEnds says at which site the binary gets its seed.
	SetUpEnds func(*conductor.Site) bool
	// CheckSetUp, unless nil, may refuse the set-up. It is asked after each note, and when the binary ends.
	CheckSetUp func(soFar TestRun) error
	// Stalls begin with the seed.
	Stalls conductor.Stalls
	// Focus is nil for a run of all specs.
	Focus *Focus
}

// With returns a script in which a test binary takes the place of the steps.
func (s Script) With(tests Tests) Script {
	s.steps, s.tests = nil, &tests
	return s
}

// TestRun is what a test binary has done so far.
type TestRun struct {
	Notes []conductor.Note
	// Status says how it has ended, and is empty until then. Digest and Ended are the conductor's digest and time then.
	Status, Digest string
	Ended          time.Time
	// Refused are the programs that it could not start.
	Refused []string
	// Doubts say what of its API servers is not in the trace.
	Doubts []string

	setUp bool
	// focus is set while its spec runs. isNoted says that a note has told of its end.
	focus   *Focus
	isNoted bool
}

// TestRun is for a simulation whose script has Tests. If the binary never ended, Ended is now.
func (s *Simulation) TestRun() TestRun {
	run := s.tests
	if run.Status == "" {
		run.Digest, run.Ended = s.virtual.Digest(), s.virtual.Now()
	}
	run.Refused = s.virtual.Refused()
	return run
}

// TestDir is the folder of the test binary.
func (s *Simulation) TestDir() string { return filepath.Join(s.dir, TestProcess) }

// KeepChanges makes on the machine the changes that the test binary has made to its copies of the machine's files.
func (s *Simulation) KeepChanges() error {
	return s.virtual.KeepChanges(TestProcess, filepath.Join(s.TestDir(), CopiesFolder))
}

// setUpTests runs the binary without a seed, until it has set itself up or has ended.
func (s *Simulation) setUpTests(ctx context.Context, script Script) error {
	if err := s.send(link.Message{Tests: &link.Tests{Run: script.play.Run}}); err != nil {
		return err
	}
	message, err := s.serve(ctx)
	if err != nil || message.Up == nil {
		return s.whyDown(message, err)
	}
	spec, err := script.tests.Spec(s.TestDir(), s.logFile(TestProcess), *message.Up)
	if err != nil {
		return err
	}
	if err := s.virtual.Start(spec); err != nil {
		return err
	}
	s.virtual.Stall(TestProcess, conductor.Stalls{Breakpoint: script.tests.SetUpEnds})
	for !s.tests.setUp && s.tests.Status == "" {
		if message, err := s.serve(ctx); err != nil || message != (link.Message{}) {
			return s.whyDown(message, err)
		}
		if check := script.tests.CheckSetUp; check != nil {
			if err := check(s.tests); err != nil {
				return err
			}
		}
	}
	s.tests.setUp = true
	return nil
}

// serveTests returns when the binary has ended or come to a stop, or the director has ended the run under it.
func (s *Simulation) serveTests(ctx context.Context) error {
	if s.tests.Status != "" || s.wanted == nil {
		return nil
	}
	message, err := s.serve(ctx)
	switch {
	case err != nil:
		return err
	case message.Done != nil:
		s.wanted = nil
	case message != link.Message{}:
		return errors.New("the director spoke out of turn")
	}
	return nil
}

// followTests takes note of what concerns the test binary, and reports whether serving stops for it.
func (s *Simulation) followTests(event conductor.Event) (stops bool, err error) {
	switch {
	case event.Note != nil && event.Note.Process == TestProcess:
		s.tests.Notes = append(s.tests.Notes, *event.Note)
		s.tests.isNoted = s.tests.focus != nil && s.tests.focus.EndsWith(*event.Note)
		return !s.tests.setUp || s.tests.isNoted, nil
	case event.Reached == TestProcess:
		s.tests.setUp = true
		return true, nil
	case event.Stopped:
		return true, nil
	case event.Exited == TestProcess:
		s.tests.Status = event.Status
		s.tests.Digest, s.tests.Ended = s.virtual.Digest(), s.virtual.Now()
		return true, nil
	case event.Child != nil && event.Child.Path == s.recipe.Assets[reconcilers.APIServer]:
		return false, s.tellOfServer(*event.Child)
	}
	return false, nil
}

func (s *Simulation) doubt(doubt string) {
	if !slices.Contains(s.tests.Doubts, doubt) {
		s.tests.Doubts = append(s.tests.Doubts, doubt)
	}
}
