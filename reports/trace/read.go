package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

var (
	// ErrCutShort says that a trace ends before its outcome. The events that come with it are sound.
	ErrCutShort = errors.New("the trace is cut short")
	// ErrNewerVersion says that a later Lockstep wrote the file.
	ErrNewerVersion = errors.New("upgrade lockstep to read it")
)

// ReadFile is [Read] on a file.
func ReadFile(path string) ([]Event, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	events, err := Read(file)
	if err != nil {
		return events, fmt.Errorf("%s: %w", path, err)
	}
	return events, nil
}

// Read returns the events of a trace, the header first. A trace without an outcome is read as far as it
// goes, and its events come with an error that wraps [ErrCutShort].
func Read(in io.Reader) ([]Event, error) {
	var events []Event
	lines := bufio.NewReaderSize(in, 1<<16)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return nil, err
		}
		// An editor may have added a byte order mark or blank lines.
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		torn := atEnd && bytes.HasPrefix(line, []byte("{")) && !json.Valid(line)
		if len(line) > 0 && !torn {
			event, err := decode(line, len(events) == 0)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
			events = append(events, event)
		}
		if atEnd {
			return events, checkEnd(events)
		}
	}
}

func decode(line []byte, first bool) (Event, error) {
	if first {
		if err := checkVersion(line); err != nil {
			return Event{}, err
		}
	}
	var event Event
	if err := json.Unmarshal(line, &event); err != nil {
		return Event{}, fmt.Errorf("not a trace event: %w", err)
	}
	return event, nil
}

// checkVersion reads the version alone, because a later format may give other fields other types.
func checkVersion(line []byte) error {
	var first struct {
		Header struct {
			Version int `json:"version"`
		} `json:"header"`
	}
	if err := json.Unmarshal(line, &first); err != nil || first.Header.Version < 1 {
		return errors.New("not a Lockstep trace: it does not begin with a header")
	}
	if first.Header.Version > Version {
		return fmt.Errorf("the trace has format version %d, and this lockstep knows %d: %w",
			first.Header.Version, Version, ErrNewerVersion)
	}
	return nil
}

func checkEnd(events []Event) error {
	if len(events) == 0 {
		return fmt.Errorf("%w before its header", ErrCutShort)
	}
	if last := events[len(events)-1]; last.Outcome == nil {
		return fmt.Errorf("%w after event %d, at %s", ErrCutShort, last.Seq, last.At)
	}
	return nil
}
