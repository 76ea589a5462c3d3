package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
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
		return printable(e.Message)
	case e.Line == 0:
		return printable(e.File + ": " + e.Message)
	default:
		return printable(fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message))
	}
}

func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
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
