// Package spelling finds the word that was probably meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"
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
	for _, candidate := range valid {
		if len(candidate) > longestWord {
			continue
		}
		if d := distance(typed, []rune(strings.ToLower(candidate))); d <= edits {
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

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	beforeLast, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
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
		beforeLast, last, row = last, row, beforeLast
	}
	return last[len(b)]
}
