package host

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// The stacks of all goroutines of an API server fit in tailBytes many times.
	tailBytes  = 32 << 20
	tailLines  = 20
	stackLines = 40
)

// crashLine is how the Go runtime begins its last words.
var crashLine = regexp.MustCompile(`^(panic: |fatal error: |SIG[A-Z]+: )`)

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

// LogExcerpt returns the stack with which a process crashed, or else the last lines of its latest life. It
// is empty if there is no such process.
func (s *Simulation) LogExcerpt(process string) (excerpt string, crashed bool) {
	if !filepath.IsLocal(process) {
		return "", false
	}
	log, err := os.Open(s.logFile(process))
	if err != nil {
		return "", false
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return "", false
	}
	start := max(s.lives[hostname(process)].logStart, info.Size()-tailBytes)
	text, _ := io.ReadAll(io.NewSectionReader(log, start, tailBytes)) // a part is better than nothing
	return excerptOf(string(text))
}

func excerptOf(log string) (excerpt string, crashed bool) {
	lines := strings.Split(strings.TrimRight(log, "\n"), "\n")
	if first := slices.IndexFunc(lines, crashLine.MatchString); first >= 0 {
		return strings.Join(lines[max(first-2, 0):min(first+stackLines, len(lines))], "\n"), true
	}
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n"), false
}
