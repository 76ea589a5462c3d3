package yamlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var spokenDuration = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]*)$`)

// ParseDuration reads a Go duration. Its error offers the spelling that was probably meant.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err == nil {
		return duration, nil
	}
	if parts := spokenDuration.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		number, unit := parts[1], parts[2]
		if unit == "" {
			return 0, fmt.Errorf("the duration %s has no unit; did you mean %q?", number, number+"s")
		}
		if meant := respell(number, unit); meant != "" && meant != text {
			return 0, fmt.Errorf("%q is not a duration; did you mean %q?", text, meant)
		}
	}
	return 0, fmt.Errorf("%q is not a duration such as 500ms, 30s or 1h30m", text)
}

func respell(number, unit string) string {
	switch strings.TrimSuffix(unit, "s") {
	case "", "sec", "second":
		return number + "s"
	case "msec", "milli", "millisecond":
		return number + "ms"
	case "m", "min", "minute":
		if unit == "ms" {
			return number + "ms"
		}
		return number + "m"
	case "h", "hr", "hour":
		return number + "h"
	case "d", "day":
		days, _ := strconv.ParseFloat(number, 64)
		return strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
	}
	return ""
}
