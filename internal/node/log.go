package node

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/kube/link"
)

// maxLog is how many bytes of a script's latest output are kept, and maxLine where a longer line is broken.
const maxLog, maxLine = 64 << 10, 16 << 10

// log is the output of one run of a container. It is safe for concurrent use.
type log struct {
	clock clock.PassiveClock

	mu    sync.Mutex
	lines []logLine
	// dropped counts the lines before those, and size the bytes in them.
	dropped, size int
	limit         int
	unfinished    []byte
	closed        bool
	// grown, unless nil, is closed with the next line or the end.
	grown chan struct{}
	// fetch, unless nil, brings in what a real program has printed since. Its lines are dated when they are fetched.
	fetch func()
}

type logLine struct {
	at   time.Time
	text string
}

func newLog(clock clock.PassiveClock) *log { return &log{clock: clock, limit: maxLog} }

// newLog begins that of a container's next run, and keeps the one before.
func (w *worker) newLog(container string) *log {
	latest := newLog(w.kubelets.clock)
	w.logs[container] = containerLogs{latest: latest, previous: w.logs[container].latest}
	return latest
}

type containerLogs struct{ latest, previous *log }

func (l *log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(data) {
		if l.unfinished = append(l.unfinished, piece...); piece[len(piece)-1] == '\n' || len(l.unfinished) >= maxLine {
			l.endLine()
		}
	}
	return len(data), nil
}

func (l *log) endLine() {
	if len(l.unfinished) > 0 {
		l.lines, l.size = append(l.lines, logLine{l.clock.Now(), string(l.unfinished)}), l.size+len(l.unfinished)
		l.unfinished = nil
	}
	for ; l.size > l.limit && len(l.lines) > 1; l.dropped++ {
		l.lines, l.size = l.lines[1:], l.size-len(l.lines[0].text)
	}
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
}

// follow has the log fetch a program's output whenever it is read.
func (l *log) follow(process Process) {
	var fetching sync.Mutex
	var known int64
	l.mu.Lock()
	earlier := l.fetch
	l.mu.Unlock()
	if earlier != nil {
		earlier()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = link.MaxLog
	l.fetch = func() {
		fetching.Lock()
		defer fetching.Unlock()
		text, end := process.Output(known)
		known = end
		_, _ = l.Write(text) // it cannot fail
	}
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.endLine()
}

// logQuery is what kubectl logs can ask for.
type logQuery struct {
	// last, unless negative, is how many of the lines so far are wanted.
	last               int
	since              time.Time
	follow, timestamps bool
}

func (l *log) tail(lines int) string {
	var text strings.Builder
	l.copyTo(context.Background(), &text, logQuery{last: lines})
	return text.String()
}

func (l *log) copyTo(ctx context.Context, out io.Writer, query logQuery) {
	for next := 0; ; query.last = -1 {
		l.mu.Lock()
		fetch := l.fetch
		l.mu.Unlock()
		var due <-chan time.Time
		if fetch != nil {
			fetch()
			due = time.After(time.Second)
		}
		l.mu.Lock()
		first := max(next-l.dropped, 0)
		if query.last >= 0 {
			first = max(len(l.lines)-query.last, 0)
		}
		if l.grown == nil {
			l.grown = make(chan struct{})
		}
		lines, closed, grown := slices.Clone(l.lines[first:]), l.closed, l.grown
		next = l.dropped + len(l.lines)
		l.mu.Unlock()

		for _, line := range lines {
			if query.timestamps {
				line.text = line.at.UTC().Format("2006-01-02T15:04:05.000000000Z ") + line.text
			}
			if line.at.Before(query.since) {
				continue
			}
			if _, err := io.WriteString(out, line.text); err != nil {
				return
			}
		}
		if closed || !query.follow {
			return
		}
		select {
		case <-grown:
		case <-due:
		case <-ctx.Done():
			return
		}
	}
}
