package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/redact"
)

// The stacks of all goroutines of an API server fit in tailBytes many times.
const tailBytes = 32 << 20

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
	return filepath.Join(s.LogDir(), logs.File(process))
}

// Masker takes the credentials that the run's Secrets have held out of a text.
func (s *Simulation) Masker() *strings.Replacer { return redact.Masker(s.credentials) }

// MaskLogs applies the Masker to the logs of a simulation that is closed.
func (s *Simulation) MaskLogs() error {
	if len(s.credentials) == 0 {
		return nil
	}
	masker := s.Masker()
	names, _ := fs.Glob(os.DirFS(s.LogDir()), "*.log") // the pattern is sound
	for _, name := range names {
		file := filepath.Join(s.LogDir(), name)
		log, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		// The latest life of the process must still be found.
		process := strings.TrimSuffix(name, ".log")
		life, known := s.lives[process]
		start := min(life.logStart, int64(len(log)))
		earlier := masker.Replace(string(log[:start]))
		if known {
			life.logStart = int64(len(earlier))
			s.lives[process] = life
		}
		if err := os.WriteFile(file, []byte(earlier+masker.Replace(string(log[start:]))), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// LogExcerpt returns the stack with which a process crashed, or else the first and last lines of its latest
// life. It is empty if there is no such process.
func (s *Simulation) LogExcerpt(process string) (excerpt string, crashed bool) {
	return logs.LastWords(s.readLog(process, s.lives[hostname(process)].logStart))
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

// output is empty for a log that cannot be read.
func (s *Simulation) output(wanted link.ReadLog) *link.Log {
	answer := &link.Log{End: wanted.From}
	log, err := os.Open(s.logFile(wanted.Process))
	if err != nil {
		return answer
	}
	defer log.Close()
	size, _ := log.Seek(0, io.SeekEnd) // it is a plain file
	current := s.lives[hostname(wanted.Process)]
	bounds := append(slices.Clip(current.earlier), current.logStart, size)
	if wanted.Life+1 >= len(bounds) {
		return answer
	}
	start, end := bounds[wanted.Life], bounds[wanted.Life+1]
	from := max(start+wanted.From, end-link.MaxLog)
	answer.Text, _ = io.ReadAll(io.NewSectionReader(log, from, end-from)) // a part is better than nothing
	answer.End = end - start
	return answer
}

// WithLog adds the last words of the process that is to blame, as a report would show them.
func (s *Simulation) WithLog(err error) error {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	log, _ := s.LogExcerpt(failure.Process)
	if strings.TrimSpace(log) == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, log)
}
