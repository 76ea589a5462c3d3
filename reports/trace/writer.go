package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"sync"
	"time"
)

// Clock tells the time. Every clock of k8s.io/utils/clock is one.
type Clock interface {
	Now() time.Time
}

// Writer is the [Recorder] of a run.
//
// Until [Writer.Begin] it only hashes, since every run on one cluster has the same boot. From there to
// the first [Step] or the [Outcome] it holds events back, because At counts from that moment. After that,
// each event is one write to the destination, so a process that is killed loses nothing. The Outcome is
// the last event: later ones are dropped.
type Writer struct {
	clock Clock

	mutex sync.Mutex
	phase phase
	// origin is what At counts from: the Writer's creation, and later the first step.
	origin  time.Time
	nextSeq int
	boot    hash.Hash
	held    []Event
	lines   *json.Encoder
	err     error
}

type phase int

const (
	booting phase = iota
	settingUp
	playing
	ended
)

// NewWriter returns a Writer for a cluster that is about to boot.
func NewWriter(clock Clock) *Writer {
	boot := sha256.New()
	return &Writer{clock: clock, origin: clock.Now(), boot: boot, lines: json.NewEncoder(boot)}
}

// Begin ends the boot. It writes the header to out, with Version and BootHash filled in, and sends all
// later events there. The time of a Suite counts from now.
func (w *Writer) Begin(out io.Writer, header Header) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.phase != booting {
		return fmt.Errorf("beginning the trace of %s: it has already begun", header.Scenario)
	}
	header.Version = Version
	header.BootHash = hex.EncodeToString(w.boot.Sum(nil))
	w.phase, w.nextSeq, w.lines = settingUp, 0, json.NewEncoder(out)
	first := Event{Header: &header}
	if header.Suite != nil {
		w.countFrom(w.clock.Now())
		first.Origin = w.origin.UTC()
	}
	w.write(first)
	return w.err
}

// Record numbers the event and stamps it with the time. What the event points to must not change
// afterwards.
func (w *Writer) Record(event Event) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	now := w.clock.Now()
	if w.phase == settingUp && (event.Step != nil || event.Outcome != nil) {
		w.countFrom(now)
		event.Origin = now.UTC()
	}
	event.At = now.Sub(w.origin)
	switch w.phase {
	case booting:
		w.write(event.WithoutSource())
	case playing:
		w.write(event)
	case settingUp:
		w.held = append(w.held, event)
	case ended:
	}
	if w.phase == playing && event.Outcome != nil {
		w.phase = ended
	}
}

// Err returns the first failure to write. Nothing is written after it.
func (w *Writer) Err() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.err
}

func (w *Writer) countFrom(origin time.Time) {
	shift := origin.Sub(w.origin)
	for _, event := range w.held {
		event.At -= shift
		w.write(event)
	}
	w.phase, w.origin, w.held = playing, origin, nil
}

func (w *Writer) write(event Event) {
	if w.err != nil {
		return
	}
	event.Seq = w.nextSeq
	w.nextSeq++
	if err := w.lines.Encode(event); err != nil {
		w.err = fmt.Errorf("writing event %d of the trace: %w", event.Seq, err)
	}
}
