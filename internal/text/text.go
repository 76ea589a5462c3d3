// Package text keeps text from a user or a cluster harmless, in a terminal, a page or a command.
package text

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Plain spells out every character that could steer a terminal or reorder a line, as in `\x1b`. Line feeds
// and tabs stay.
func Plain(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// Escaped is [Plain], and spells out line feeds and tabs too.
func Escaped(s string) string { return escape(s, "") }

func escape(s, kept string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) || strings.ContainsRune(kept, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Line is [Plain] on one line.
func Line(s string) string {
	return strings.Join(strings.Fields(Plain(s)), " ")
}

// Clip shortens s to at most limit characters.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

var shellSafe = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// Command joins words so that a POSIX shell splits them again.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
