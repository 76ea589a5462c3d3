package html

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/reports"
)

const (
	// timelineBytes keeps the page small enough to attach to a CI job or a mail.
	timelineBytes = 8 << 20
	// leastTimelines are kept however large they are.
	leastTimelines = 10
)

// packTimelines packs those of the runs until they fill the room, and notes in each view where its own is.
func packTimelines(runs []reports.Run, views []runView, room int) ([]string, error) {
	var timelines []string
	for _, i := range byInterest(runs) {
		if room <= 0 && len(timelines) >= leastTimelines {
			break
		}
		t, err := readTimeline(runs[i])
		if err != nil {
			views[i].NoTimeline = "Its trace cannot be read: " + err.Error()
			continue
		}
		packed, err := pack(t)
		if err != nil {
			return nil, err
		}
		views[i].Timeline, views[i].NoTimeline = new(len(timelines)), ""
		timelines, room = append(timelines, packed), room-len(packed)
	}
	return timelines, nil
}

// byInterest orders runs by how likely a reader is to open them: one for each way in which a series ended, the
// unexpected ways first, then those that the timings name as slowest, and then the rest.
func byInterest(runs []reports.Run) []int {
	p := placesOf(runs)
	var unexpected, expected, slowest, rest []int
	for _, group := range reports.Endings(runs) {
		if group[0].OK() {
			expected = append(expected, p.of(group[0]))
		} else {
			unexpected = append(unexpected, p.of(group[0]))
		}
	}
	for _, series := range reports.SeriesOf(runs) {
		for _, timing := range slices.Concat(series.Awaits, series.Conditions) {
			i := slices.IndexFunc(series.Runs, func(run reports.Run) bool { return run.Seed == timing.SlowestSeed })
			slowest = append(slowest, p.of(series.Runs[i]))
		}
	}
	for i := range runs {
		rest = append(rest, i)
	}
	seen := map[int]bool{}
	return slices.DeleteFunc(slices.Concat(unexpected, expected, slowest, rest), func(i int) bool {
		again := seen[i]
		seen[i] = true
		return again
	})
}

// pack compresses a timeline, which the page unpacks only when it is opened.
func pack(t timeline) (string, error) {
	encoded, err := json.Marshal(t)
	if err != nil {
		return "", err
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	// An earlier release may have saved the trace.
	if _, err := zipper.Write(redact.JSON(encoded)); err != nil {
		return "", err
	}
	if err := zipper.Close(); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(packed.Bytes()), nil
}
