// Package spelling finds the word that was probably meant.
package spelling

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Nearest returns the valid spelling that word is most likely a slip for, or "" if none is close.
func Nearest(word string, valid []string) string {
	return Within(max(1, utf8.RuneCountInString(word)/3), word, valid)
}

// Within returns the nearest valid spelling that is at most so many edits away, or "". Case does not count.
func Within(edits int, word string, valid []string) (best string) {
	const longestWord = 256
	if word == "" || len(word) > longestWord {
		return ""
	}
	typed := []rune(strings.ToLower(word))
	var other []rune
	rows := make([]int, 3*(longestWord+1))
	for _, candidate := range valid {
		if len(candidate) > longestWord {
			continue
		}
		other = other[:0]
		for _, r := range candidate {
			other = append(other, unicode.ToLower(r))
		}
		if d := distance(typed, other, edits, rows); d <= edits {
			best, edits = candidate, d-1
		}
	}
	return best
}

// Hint is text to append to a message, or nothing if no spelling is near.
func Hint(word string, valid []string) string {
	if nearest := Nearest(word, valid); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Unknown words the message for a name that does not exist, with the nearest valid spelling or else the
// choices: unknown variant "befor"; did you mean "before"?
func Unknown(what, word string, valid []string) string {
	const mostChoices = 24
	message := fmt.Sprintf("unknown %s %q", what, word)
	switch hint := Hint(word, valid); {
	case hint != "" || len(valid) == 0:
		return message + hint
	case len(valid) > mostChoices:
		valid = append(slices.Clone(valid[:mostChoices]), "...")
	}
	return message + "; the choices are " + strings.Join(valid, ", ")
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b. It
// gives up beyond the limit. Rows is room for its work.
func distance(a, b []rune, limit int, rows []int) int {
	if max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	width := len(b) + 1
	beforeLast, last, row := rows[:width], rows[width:2*width], rows[2*width:3*width]
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := last[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(substitution, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], beforeLast[j-2]+1)
			}
		}
		if slices.Min(row) > limit {
			return limit + 1
		}
		beforeLast, last, row = last, row, beforeLast
	}
	return last[len(b)]
}

// Slip returns the name that word is a slip for, or "". It is for words that may rightly name what does not exist,
// so it spares those that are short, or differ as siblings do: web-2 from web-1, and shard-b from shard-a.
func Slip(word string, existing []string) string {
	const shortest = 4
	if len(word) < shortest || slices.Contains(existing, word) {
		return ""
	}
	family := func(name string) string { return ordinal.ReplaceAllString(name, "") }
	return Within(1, word, slices.DeleteFunc(slices.Clone(existing), func(name string) bool { return family(name) == family(word) && !strings.EqualFold(name, word) }))
}

var ordinal = regexp.MustCompile(`-?[0-9]+|-[a-z]$`)
