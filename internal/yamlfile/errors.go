package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
)

// Error is one mistake in a user's input.
type Error struct {
	// File is empty for a value that was built in Go.
	File string `json:"file,omitempty"`
	// Line counts from 1, and is 0 when unknown.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Error returns "file:line: message", always as one line without control characters.
func (e Error) Error() string {
	switch {
	case e.File == "":
		return text.Escaped(e.Message)
	case e.Line == 0:
		return text.Escaped(e.File + ": " + e.Message)
	default:
		return text.Escaped(fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message))
	}
}

// Errors is a list of mistakes. Use [Errors.Err] to return it as an error.
type Errors []Error

// Error returns one mistake a line.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, err := range e {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns nil for an empty list, and otherwise the list by file and line, without repeats.
func (e Errors) Err() error {
	if len(e) == 0 {
		return nil
	}
	seen := map[Error]bool{}
	var unique Errors
	for _, err := range e {
		if !seen[err] {
			seen[err] = true
			unique = append(unique, err)
		}
	}
	slices.SortStableFunc(unique, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return unique
}
