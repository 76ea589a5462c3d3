package logs

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports/trace"
)

// These cover klog, zap, logrus, slog and zerolog, as text and as JSON.
var (
	errorLevel = regexp.MustCompile(`^E\d{4} |^\d\S+\s+(ERROR|error)\s|(?i)\b(level|severity)"?[=:] ?"?error\b`)
	errorValue = regexp.MustCompile(`\berr(?:or)?"?[=:] ?("(?:[^"\\]|\\.)+")`)
	message    = regexp.MustCompile(`\b(?:msg|message)"?[=:] ?("(?:[^"\\]|\\.)+")|^E\d{4} [^\]]*\] ("(?:[^"\\]|\\.)+"|.*)|^\d\S+\s+(?:ERROR|error)\s+([^{]*)`)
	isoTime    = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?`)
	klogTime   = regexp.MustCompile(`^E(\d{4} \d\d:\d\d:\d\d\.\d+)`)
	epochTime  = regexp.MustCompile(`^(\d\.\d+e\+09)|"ts":(\d{10}(?:\.\d+)?)`)
	numbers    = regexp.MustCompile(`[0-9a-f-]*\d[0-9a-f-]*`)
)

const (
	leastRepeats = 3
	mostErrors   = 10
	longestError = 400
)

// Errors returns those that the controllers have logged again and again since a run began, the latest first.
func Errors(folder fs.FS, origin time.Time) (found []trace.LoggedError) {
	files, _ := fs.Glob(folder, "*.log") // the pattern is sound
	for _, file := range files {
		process := processOf(file)
		if program, _, isReplica := strings.Cut(process, "/"); !isReplica || slices.Contains(reconcilers.ControlPlane(), program) {
			continue
		}
		log, _ := fs.ReadFile(folder, file) // a part is better than nothing
		found = append(found, errorsIn(string(log), process, origin)...)
	}
	found = slices.DeleteFunc(found, func(e trace.LoggedError) bool { return e.Count < leastRepeats })
	slices.SortStableFunc(found, func(a, b trace.LoggedError) int {
		return cmp.Compare(b.Last.Truncate(time.Second), a.Last.Truncate(time.Second))
	})
	return found[:min(len(found), mostErrors)]
}

func errorsIn(log, process string, origin time.Time) (found []trace.LoggedError) {
	places := map[string]int{}
	for line := range strings.Lines(log) {
		if !strings.HasPrefix(line, "E") && !strings.Contains(line, "rror") && !strings.Contains(line, "ERROR") || !errorLevel.MatchString(line) {
			continue
		}
		at, words := timeOf(line, origin).Sub(origin), wordsOf(line)
		if at < 0 || words == "" {
			continue
		}
		key := Gist(words)
		if _, known := places[key]; !known {
			places[key] = len(found)
			words = text.Clip(address.ReplaceAllString(redact.Text(words), "0x…"), longestError)
			found = append(found, trace.LoggedError{Process: process, Message: words, First: at, Last: at})
		}
		e := &found[places[key]]
		e.Count++
		e.LongestGap = max(e.LongestGap, at-e.Last)
		e.Last = at
	}
	return found
}

// Gist is the same for errors that differ only in their numbers.
func Gist(message string) string { return numbers.ReplaceAllString(message, "") }

func wordsOf(line string) string {
	var parts []string
	for _, found := range [][]string{message.FindStringSubmatch(line), errorValue.FindStringSubmatch(line)} {
		if found == nil {
			continue
		}
		words := strings.TrimSpace(cmp.Or(found[1:]...))
		if plain, err := strconv.Unquote(words); err == nil {
			words = plain
		}
		// controller-runtime's own words add nothing.
		if words != "" && !strings.HasSuffix(words, "Reconciler error") {
			parts = append(parts, words)
		}
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(strings.Join(parts, ": "), "")), " ")
}

// timeOf is zero for a line that has none. Every program's zone is UTC.
func timeOf(line string, origin time.Time) (at time.Time) {
	if found := klogTime.FindStringSubmatch(line); found != nil {
		at, _ = time.Parse("2006 0102 15:04:05", strconv.Itoa(origin.Year())+" "+found[1])
		if at.Sub(origin) > 180*24*time.Hour {
			return at.AddDate(-1, 0, 0) // the boot was in the old year
		}
		return at
	}
	if found := epochTime.FindStringSubmatch(line); found != nil {
		seconds, _ := strconv.ParseFloat(found[1]+found[2], 64)
		return time.UnixMilli(int64(seconds * 1000))
	}
	at, _ = time.Parse("2006-01-02T15:04:05", isoTime.FindString(line))
	return at
}
