package host

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/reconcilers"
)

const (
	// The stacks of all goroutines of an API server fit in tailBytes many times.
	tailBytes = 32 << 20
	// A program that refuses its flags says so first, and then prints its usage.
	headLines  = 3
	tailLines  = 17
	stackLines = 40
)

// recoveredPanic is what the panic handlers of apimachinery and controller-runtime log.
const recoveredPanic = "Observed a panic"

// Failure is an end of a simulation that the director could not put into the trace.
type Failure struct {
	// Process is empty if none is to blame.
	Process string
	Message string
	// Crashed says that the process panicked, or was ended for keeping time from passing.
	Crashed bool
}

func (f *Failure) Error() string { return f.Message }

func (s *Simulation) failure(process, message string) error {
	_, crashed := s.LogExcerpt(process)
	return &Failure{process, message, crashed}
}

func (s *Simulation) logFile(process string) string {
	return filepath.Join(s.LogDir(), hostname(process)+".log")
}

// LogExcerpt returns the stack with which a process crashed, or else the first and last lines of its latest
// life. It is empty if there is no such process.
func (s *Simulation) LogExcerpt(process string) (excerpt string, crashed bool) {
	log := s.readLog(process, s.lives[hostname(process)].logStart)
	if found := link.CrashLine.FindStringIndex(log); found != nil {
		return linesFrom(log, found[0]), true
	}
	lines := strings.Split(strings.TrimRight(log, "\n"), "\n")
	if len(lines) > headLines+1+tailLines {
		lines = slices.Concat(lines[:headLines], []string{"…"}, lines[len(lines)-tailLines:])
	}
	return strings.Join(lines, "\n"), false
}

// RecoveredPanic finds a controller that panicked and went on, as controller-runtime's do by default. The
// process is empty if there is none.
func (s *Simulation) RecoveredPanic() (process, excerpt string) {
	for _, name := range slices.Sorted(maps.Keys(s.lives)) {
		process := s.lives[name].process
		if name == Director || strings.HasPrefix(process, reconcilers.APIServer+"/") {
			continue
		}
		log := s.readLog(process, 0)
		if at := strings.Index(log, recoveredPanic); at >= 0 {
			return process, linesFrom(log, at)
		}
	}
	return "", ""
}

func (s *Simulation) readLog(process string, start int64) string {
	if !filepath.IsLocal(process) {
		return ""
	}
	log, err := os.Open(s.logFile(process))
	if err != nil {
		return ""
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(io.NewSectionReader(log, max(start, info.Size()-tailBytes), tailBytes)) // a part is better than nothing
	return string(text)
}

// linesFrom returns enough lines for a stack, from the one that holds offset.
func linesFrom(log string, offset int) string {
	lines := strings.SplitN(log[strings.LastIndexByte(log[:offset], '\n')+1:], "\n", stackLines+1)
	return strings.TrimRight(strings.Join(lines[:min(len(lines), stackLines)], "\n"), "\n")
}
