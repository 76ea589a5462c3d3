// Package text words numbers for people, and keeps text from a cluster harmless.
package text

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// NoCPUTime is what every report says about the virtual clock.
const NoCPUTime = "Simulated time is timers, back-offs and modelled network latency; it holds no CPU time."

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

// Seconds words a length of time: 12ms, 4.52s, 5m07.3s, 2h05m00s.
func Seconds(seconds float64) string {
	if seconds < 0 {
		return "-" + Seconds(-seconds)
	}
	milliseconds, tenths, whole := int64(math.Round(seconds*1000)), int64(math.Round(seconds*10)), int64(math.Round(seconds))
	switch {
	case milliseconds == 0:
		return "0s"
	case milliseconds < 1000:
		return fmt.Sprintf("%dms", milliseconds)
	case milliseconds < 59995:
		return fmt.Sprintf("%.2fs", seconds)
	case tenths < 36000:
		return fmt.Sprintf("%dm%02d.%ds", tenths/600, tenths%600/10, tenths%10)
	}
	return fmt.Sprintf("%dh%02dm%02ds", whole/3600, whole%3600/60, whole%60)
}

// Optional is [Seconds], or a dash where there is no such time.
func Optional(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	return Seconds(*seconds)
}

// Change is [Seconds] with a sign.
func Change(seconds float64) string {
	if Seconds(math.Abs(seconds)) == "0s" {
		return "0s"
	}
	if seconds > 0 {
		return "+" + Seconds(seconds)
	}
	return Seconds(seconds)
}

// Count words "1 run" and "2 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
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
