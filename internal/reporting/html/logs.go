package html

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/reports"
)

const (
	mostLogLines   = 5000
	longestLogLine = 10_000
	// logMargin is how many seconds of log are kept before the first step and after the end.
	logMargin = 2.0
)

type processLog struct {
	Process string    `json:"process"`
	Lines   []logLine `json:"lines"`
	// Dropped counts the earlier lines that did not fit.
	Dropped int `json:"dropped,omitempty"`
}

type logLine struct {
	At   float64 `json:"at"`
	Text string  `json:"text"`
}

// readLogs returns each process's lines, with their time from the origin. Logs are a convenience, so one that
// cannot be read is left out.
func readLogs(dir string, origin time.Time) []processLog {
	folder := filepath.Join(dir, reports.LogsFolder)
	entries, _ := os.ReadDir(folder)
	var logs []processLog
	for _, entry := range entries {
		process, isLog := strings.CutSuffix(entry.Name(), ".log")
		if !isLog || !entry.Type().IsRegular() {
			continue
		}
		logs = append(logs, processLog{Process: process, Lines: readLog(filepath.Join(folder, entry.Name()), origin)})
	}
	return logs
}

// logsBetween returns the lines from about one moment to another, with their time from the first.
func logsBetween(logs []processLog, from, to float64) (parts []processLog) {
	for _, log := range logs {
		var lines []logLine
		for _, line := range log.Lines {
			if line.At >= from-logMargin && line.At <= to+logMargin {
				lines = append(lines, line)
			}
		}
		if len(lines) == 0 {
			continue
		}
		dropped := max(0, len(lines)-mostLogLines)
		part := processLog{Process: log.Process, Dropped: dropped}
		for _, line := range lines[dropped:] {
			part.Lines = append(part.Lines, logLine{line.At - from, text.Clip(text.Plain(redact.Text(line.Text)), longestLogLine)})
		}
		parts = append(parts, part)
	}
	return parts
}

// readLog keeps only lines with a time of their own. That leaves out stacks, and bodies that span lines.
func readLog(path string, origin time.Time) []logLine {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var lines []logLine
	for reader := bufio.NewReader(file); err == nil; {
		var line string
		line, err = reader.ReadString('\n')
		if moment, stamped := timeOf(line, origin); stamped {
			lines = append(lines, logLine{moment.Sub(origin).Seconds(), strings.TrimSpace(line)})
		}
	}
	return lines
}

var (
	klogStamp = regexp.MustCompile(`^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d+)`)
	isoStamp  = regexp.MustCompile(`^.{0,60}?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d))`)
	unixStamp = regexp.MustCompile(`^\{.{0,60}?"ts":(\d+\.?\d*)`)
)

// timeOf knows the stamps of klog, zap and slog. Processes run with TZ=UTC.
func timeOf(line string, origin time.Time) (time.Time, bool) {
	if match := klogStamp.FindStringSubmatch(line); match != nil {
		// klog prints no year, and a run may cross into the next.
		year := origin.Year()
		if origin.Month() == time.December && strings.HasPrefix(match[1], "01") {
			year++
		}
		moment, err := time.Parse("2006 0102 15:04:05", strconv.Itoa(year)+" "+match[1])
		return moment, err == nil
	}
	if match := unixStamp.FindStringSubmatch(line); match != nil {
		// zap counts seconds, and Kubernetes' JSON format milliseconds.
		const firstInMilliseconds = 1e11
		seconds, err := strconv.ParseFloat(match[1], 64)
		if seconds >= firstInMilliseconds {
			seconds /= 1000
		}
		return time.UnixMicro(int64(seconds * 1e6)), err == nil
	}
	if match := isoStamp.FindStringSubmatch(line); match != nil {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if moment, err := time.Parse(layout, match[1]); err == nil {
				return moment, true
			}
		}
	}
	return time.Time{}, false
}
