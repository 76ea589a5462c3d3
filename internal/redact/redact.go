// Package redact takes credentials out of what Lockstep saves: logs, traces and reports.
package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Mark stands for what was taken out.
const Mark = "[redacted]"

type rule struct {
	// hint is in every match, also once that is a JSON string. Looking for it is far quicker than the pattern.
	hint        string
	pattern     *regexp.Regexp
	replacement string
}

var rules = []rule{
	{"earer ", regexp.MustCompile(`(earer )[\w.~+/=-]{16,}`), "${1}" + Mark},
	{"BEARER ", regexp.MustCompile(`(BEARER )[\w.~+/=-]{16,}`), "${1}" + Mark},
	{"Basic ", regexp.MustCompile(`([Aa]uthorization\W{1,20}Basic )[\w+/=]+`), "${1}" + Mark},
	// A JSON web token, such as a service account's.
	{"eyJ", regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]*`), Mark},
	// The password in a URL.
	{"@", regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s@"]+@`), "${1}" + Mark + "@"},
	{"PRIVATE KEY", regexp.MustCompile(`(-----BEGIN [A-Z ]*PRIVATE KEY-----)[\w+/=\s\\]+`), "${1}" + Mark},
	// client-go logs whole bodies from level 8, as JSON or as a hex dump on the lines that follow.
	{"Request Body", regexp.MustCompile(`(Request Body)\b.*`), "$1 " + Mark},
	{"Response Body", regexp.MustCompile(`(Response Body)\b.*`), "$1 " + Mark},
	{"  |", regexp.MustCompile(`(?m)^\s*[0-9a-f]{8}  [0-9a-f]{2} .*\|$\n?`), ""},
}

// Text redacts a log or a message.
func Text(text string) string {
	for _, rule := range rules {
		if strings.Contains(text, rule.hint) {
			text = rule.pattern.ReplaceAllString(text, rule.replacement)
		}
	}
	return text
}

// JSON applies [Text] to each string in JSON, or in lines of it. All other bytes stay as they are.
func JSON(content []byte) []byte {
	redacted := make([]byte, 0, len(content))
	for line := range bytes.Lines(content) {
		if !hasHint(line) {
			redacted = append(redacted, line...)
			continue
		}
		for len(line) > 0 {
			start, end := nextString(line)
			redacted = append(append(redacted, line[:start]...), literal(line[start:end])...)
			line = line[end:]
		}
	}
	return redacted
}

// nextString returns where the first string begins and ends, with its quotes. Without one, both are the end.
func nextString(line []byte) (start, end int) {
	start = bytes.IndexByte(line, '"')
	for end = start + 1; start >= 0 && end < len(line); end++ {
		switch line[end] {
		case '\\':
			end++
		case '"':
			return start, end + 1
		}
	}
	return len(line), len(line)
}

func literal(quoted []byte) []byte {
	var text string
	if !hasHint(quoted) || json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	redacted := Text(text)
	if redacted == text {
		return quoted
	}
	quoted, _ = json.Marshal(redacted) // every string can be encoded
	return quoted
}

func hasHint(content []byte) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return bytes.Contains(content, []byte(r.hint)) })
}

// Value applies [Text] to each string that a value has in JSON, and so also to fields that are added later. It does
// not change what the argument points to. The value must have no field that JSON leaves out.
func Value[T any](value T) T {
	encoded, err := json.Marshal(value)
	if err != nil {
		return value // nor can it be saved
	}
	redacted := JSON(encoded)
	if bytes.Equal(redacted, encoded) {
		return value
	}
	var decoded T
	_ = json.Unmarshal(redacted, &decoded) // it was just encoded
	return decoded
}
