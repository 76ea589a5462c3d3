package html

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	// timelineBytes keeps the page small enough to attach to a CI job or a mail.
	timelineBytes = 8 << 20
	// leastTimelines are kept however large they are.
	leastTimelines = 10
)

type packer struct {
	summary   *summary
	timelines []string
	room      int
	// alone says that the report has one run.
	alone bool
}

// packTimelines packs those of the runs until they fill the room, and notes in each view where its own is.
func packTimelines(runs []reports.Run, s *summary, room int) ([]string, error) {
	p := packer{summary: s, room: room, alone: len(runs) == 1}
	for count, i := range byInterest(runs) {
		if p.room <= 0 && count >= leastTimelines {
			break
		}
		packRun := p.packScenario
		if runs[i].Suite != nil {
			packRun = p.packSuite
		}
		if err := packRun(i, runs[i]); err != nil {
			return nil, err
		}
	}
	return p.timelines, nil
}

func (p *packer) packScenario(place int, run reports.Run) error {
	events, err := run.ReadTrace()
	if err != nil {
		p.summary.Runs[place].NoTimeline = "Its trace cannot be read: " + err.Error()
		return nil //nolint:nilerr // the page says so, and shows the other runs
	}
	t := timelineOf(run, events)
	if i := slices.IndexFunc(events, func(event trace.Event) bool { return !event.Origin.IsZero() }); i >= 0 {
		t.Logs = logsBetween(readLogs(run.Dir, events[i].Origin), 0, t.End)
	}
	return p.add(place, t)
}

func (p *packer) add(place int, t timeline) error {
	packed, err := pack(t)
	if err != nil {
		return err
	}
	view := &p.summary.Runs[place]
	view.Timeline, view.NoTimeline = new(len(p.timelines)), ""
	p.timelines = append(p.timelines, packed)
	p.room -= len(packed)
	return nil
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
