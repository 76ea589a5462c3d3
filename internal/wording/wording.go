// Package wording words times and counts, so that every report and message says them alike.
package wording

import (
	"fmt"
	"math"
)

// NoCPUTime is what every report says about the virtual clock.
const NoCPUTime = "Simulated time is timers, back-offs and modelled network latency; it holds no CPU time."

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
