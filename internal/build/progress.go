package build

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/text"
)

const (
	reportEvery = 20 * time.Second
	// quietTime is how long the build of a test package goes without a word. There may be hundreds of them.
	quietTime = 5 * time.Second
	// keptLines bounds how much of the go command's complaints an error repeats.
	keptLines = 40
)

const firstBuildTime = "the first build can take some minutes"

// progress writes whole lines for any number of builds and, on a terminal, a status line below them.
type progress struct {
	mutex sync.Mutex
	out   io.Writer
	clock clock.PassiveClock
	// width is that of the terminal, or 0 if out is none.
	width  func() int
	status string
}

func newProgress(out io.Writer, clock clock.PassiveClock) *progress {
	if out == nil {
		out = io.Discard
	}
	return &progress{out: out, clock: clock, width: func() (width int) {
		if file, isFile := out.(*os.File); isFile && os.Getenv("TERM") != "dumb" {
			width, _, _ = term.GetSize(int(file.Fd())) // it fails for what is no terminal
		}
		return max(width, 0)
	}}
}

func (p *progress) locked(do func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	do()
}

func (p *progress) printf(format string, args ...any) {
	p.locked(func() { p.println(fmt.Sprintf(format, args...)) })
}

// println and show need the mutex.
func (p *progress) println(line string) {
	status := p.status
	p.show("")
	fmt.Fprintln(p.out, text.Plain(line))
	p.show(status)
}

// show replaces the status line. One that wrapped could not be erased, so it is cut.
func (p *progress) show(status string) {
	if status != p.status {
		p.status = status
		fmt.Fprintf(p.out, "\r\x1b[K%.*s", max(p.width()-1, 0), status)
	}
}

// task follows the output of `go build -v` for one program. It is silent until there is work to tell of.
type task struct {
	progress          *progress
	name, headline    string
	started, reported time.Time
	announced         bool

	// traced says that the output is that of `go test -x` instead, since -v there means something else.
	traced bool

	downloaded, compiled, vetted int
	unfinishedLine               []byte
	complaints                   []string

	// A task in a batch leaves the reporting to that. linking is called when only its last package is left.
	batch   *batch
	stale   map[string]work
	linking func()
}

func (p *progress) newTask(name, source, expectation string) *task {
	now := p.clock.Now()
	headline := fmt.Sprintf("Building %s from %s (%s)", name, source, expectation)
	return &task{progress: p, name: name, headline: headline, started: now, reported: now}
}

func (p *progress) newTestTask(name, source string) *task {
	t := p.newTask(name, source, firstBuildTime)
	t.traced = true
	return t
}

// join makes the task part of a batch.
func (t *task) join(b *batch) {
	t.batch = b
	t.progress.locked(func() {
		b.programs++
		b.add(t.link())
	})
}

func (t *task) link() work { return work{id: fmt.Sprintf("%p", t), weight: linkWeight} }

// expect tells the batch what the task will compile.
func (t *task) expect(stale map[string]work, linking func()) {
	t.stale, t.linking = stale, linking
	t.progress.locked(func() {
		for _, w := range stale {
			t.batch.add(w)
		}
	})
}

// begin says that the task's turn in the batch has come.
func (t *task) begin() {
	t.started = t.progress.clock.Now()
	t.progress.locked(func() {
		if t.batch.current == "" {
			t.batch.started = t.started
		}
		t.batch.current = t.name
	})
	if t.progress.width() == 0 {
		t.announce()
	}
}

func (t *task) announce() {
	if !t.announced {
		t.announced = true
		t.progress.printf("%s", t.headline)
	}
}

func (t *task) finish() {
	if t.batch != nil {
		t.progress.locked(func() {
			t.batch.built++
			t.batch.finish(t.link())
			for _, w := range t.stale {
				t.batch.finish(w)
			}
		})
	}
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

var (
	importPathLine = regexp.MustCompile(`^[\w.~+/-]+$`)
	compilerLine   = regexp.MustCompile(`/compile"? -o `)
)

func (t *task) read(line string) {
	switch {
	case strings.HasPrefix(line, "go: downloading "):
		t.downloaded++
	case t.traced && strings.HasSuffix(line, "/vet.cfg"):
		t.vetted++
	case t.traced && !compilerLine.MatchString(line):
		return
	case t.traced || importPathLine.MatchString(line):
		t.compiled++
	default:
		if len(t.complaints) < keptLines {
			t.complaints = append(t.complaints, text.Plain(line))
		}
		return
	}
	if t.batch != nil {
		t.progress.locked(func() { t.batch.finish(t.stale[line]) })
		if t.stale[line].main {
			t.linking()
		}
		return
	}
	if t.traced && t.elapsed() < quietTime {
		return
	}
	t.announce()
	if t.progress.clock.Since(t.reported) < reportEvery {
		return
	}
	t.reported = t.progress.clock.Now()
	switch {
	case t.vetted > 0:
		t.progress.printf("  %s: %d packages compiled, %d vetted, %s", t.name, t.compiled, t.vetted, t.elapsed())
	case t.compiled == 0:
		t.progress.printf("  %s: %d modules downloaded, %s", t.name, t.downloaded, t.elapsed())
	default:
		t.progress.printf("  %s: %d packages compiled, %s", t.name, t.compiled, t.elapsed())
	}
}
