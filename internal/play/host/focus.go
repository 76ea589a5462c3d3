package host

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

const (
	// longestSpec is how long a spec may take under faults, beside its holds, before it counts as hanging.
	longestSpec = 15 * time.Minute
	// longestFarewell is how long Ginkgo gets to clean up and write its report.
	longestFarewell = 3 * time.Minute
)

// Focus is one spec, at whose start a run is disturbed, and after which it ends.
type Focus struct {
	// Starts are those of earlier specs and last its own, as a run without a focus has shown them. A stop changes
	// nothing, so they hold for this run too, and each is a position that runs can share.
	Starts []time.Time
	link.Focus
	// EndsAt and EndsWith find the end of the spec: as a breakpoint for Ginkgo, and as a note for package testing.
	EndsAt   func(*conductor.Site) bool
	EndsWith func(conductor.Note) bool
}

// startAfter returns the start of a spec, if that is what follows a position.
func (s Script) startAfter(at Position) (start time.Time, stops bool) {
	if s.tests == nil || s.tests.Focus == nil || at < begun || int(at-begun) >= len(s.tests.Focus.Starts) {
		return start, false
	}
	return s.tests.Focus.Starts[at-begun], true
}

func (s *Simulation) playTestsUntil(ctx context.Context, at time.Time) error {
	s.virtual.StopAfter(at)
	defer s.virtual.StopAfter(time.Time{})
	return s.serveTests(ctx)
}

// playFocus plays the spec that has just begun, and ends the test binary.
func (s *Simulation) playFocus(ctx context.Context, focus *Focus) error {
	s.markFiles()
	if err := s.send(link.Message{Focus: &focus.Focus}); err != nil {
		return err
	}
	s.virtual.Stall(TestProcess, conductor.Stalls{Breakpoint: focus.EndsAt})
	limit := s.virtual.Now().Add(longestSpec)
	for _, hold := range focus.Holds {
		limit = limit.Add(hold.For)
	}
	s.tests.focus = focus
	if err := s.playTestsUntil(ctx, limit); err != nil {
		return err
	}
	s.tests.focus = nil
	s.virtual.Stall(TestProcess, conductor.Stalls{})
	// Ginkgo tells of its specs only in its report, which it writes when it is interrupted.
	if !s.tests.isNoted {
		s.virtual.Terminate(TestProcess)
		if err := s.playTestsUntil(ctx, s.virtual.Now().Add(longestFarewell)); err != nil {
			return err
		}
	}
	s.virtual.Kill(TestProcess)
	return s.serveTests(ctx)
}

func (s *Simulation) markFiles() {
	s.unfocused = map[string]int64{}
	names, _ := fs.Glob(os.DirFS(s.LogDir()), "*.log") // the pattern is sound
	files := []string{s.TraceFile()}
	for _, name := range names {
		files = append(files, filepath.Join(s.LogDir(), name))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			s.unfocused[file] = info.Size()
		}
	}
}

// CutToFocus drops what came before the spec of a [Focus] from the trace and the logs of a simulation that is closed.
func (s *Simulation) CutToFocus() (err error) {
	for file, size := range s.unfocused {
		err = errors.Join(err, dropStart(file, size, file == s.TraceFile()))
		name := strings.TrimSuffix(filepath.Base(file), ".log")
		if life, known := s.lives[name]; known {
			life.logStart = max(life.logStart-size, 0)
			s.lives[name] = life
		}
	}
	return err
}

func dropStart(path string, size int64, keepsFirstLine bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var kept []byte
	if keepsFirstLine {
		if kept, err = bufio.NewReader(file).ReadBytes('\n'); err != nil {
			return err
		}
	}
	if _, err := file.Seek(size, io.SeekStart); err != nil {
		return err
	}
	rest, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(kept, rest...), 0o600)
}
