package build

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/text"
)

const (
	reportEvery = 20 * time.Second
	// keptLines bounds how much of the go command's complaints an error repeats.
	keptLines = 40
)

const firstBuildTime = "the first build can take some minutes"

// progress writes whole lines for any number of builds.
type progress struct {
	mutex sync.Mutex
	out   io.Writer
	clock clock.PassiveClock
}

func newProgress(out io.Writer, clock clock.PassiveClock) *progress {
	if out == nil {
		out = io.Discard
	}
	return &progress{out: out, clock: clock}
}

func (p *progress) printf(format string, args ...any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	fmt.Fprintln(p.out, text.Plain(fmt.Sprintf(format, args...)))
}

// task follows the output of `go build -v` for one program. It is silent until there is work to tell of.
type task struct {
	progress          *progress
	name, headline    string
	started, reported time.Time
	announced         bool

	downloaded, compiled int
	unfinishedLine       []byte
	complaints           []string
}

func (p *progress) newTask(name, source, expectation string) *task {
	now := p.clock.Now()
	headline := fmt.Sprintf("Building %s from %s (%s)", name, source, expectation)
	return &task{progress: p, name: name, headline: headline, started: now, reported: now}
}

func (t *task) announce() {
	if !t.announced {
		t.announced = true
		t.progress.printf("%s", t.headline)
	}
}

func (t *task) finish() {
	if t.announced {
		t.progress.printf("Built %s in %s", t.name, t.elapsed())
	}
}

func (t *task) elapsed() time.Duration {
	return t.progress.clock.Since(t.started).Round(time.Second)
}

func (t *task) Write(data []byte) (int, error) {
	t.unfinishedLine = append(t.unfinishedLine, data...)
	for {
		line, rest, whole := bytes.Cut(t.unfinishedLine, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		t.unfinishedLine = rest
		t.read(string(line))
	}
}

var importPathLine = regexp.MustCompile(`^[\w.~+/-]+$`)

func (t *task) read(line string) {
	switch {
	case strings.HasPrefix(line, "go: downloading "):
		t.downloaded++
	case importPathLine.MatchString(line):
		t.compiled++
	default:
		if len(t.complaints) < keptLines {
			t.complaints = append(t.complaints, text.Plain(line))
		}
		return
	}
	t.announce()
	if t.progress.clock.Since(t.reported) < reportEvery {
		return
	}
	t.reported = t.progress.clock.Now()
	if t.compiled == 0 {
		t.progress.printf("  %s: %d modules downloaded, %s", t.name, t.downloaded, t.elapsed())
	} else {
		t.progress.printf("  %s: %d packages compiled, %s", t.name, t.compiled, t.elapsed())
	}
}
