package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/reports/trace"
)

// Series is the runs that differ only in their seed.
type Series struct {
	// Name is that of its runs, with the clock unless that is the virtual one.
	Name string `json:"name"`
	// Awaits are how long each await waited, in the runs where it was met.
	Awaits []Timing `json:"awaits"`
	// Conditions are when each condition settled. Of the objects in one group, the last counts.
	Conditions []Timing `json:"conditions"`
	// Specs are how long each spec of a test package took, in the runs where it passed.
	Specs []Timing `json:"specs,omitempty"`

	Runs []Run `json:"-"`
}

// Timing is how one time spreads over seeds, in seconds. Percentiles are by nearest rank, so each is a time
// that some seed really took.
type Timing struct {
	// Spec is set in a test package. The time counts from its start, and without a Name is its length.
	Spec        string  `json:"spec,omitempty"`
	Name        string  `json:"name"`
	Count       int     `json:"count"`
	P50         float64 `json:"p50"`
	P95         float64 `json:"p95"`
	P99         float64 `json:"p99"`
	Max         float64 `json:"max"`
	SlowestSeed uint64  `json:"slowestSeed"`

	// Samples are in ascending order.
	Samples []Sample `json:"-"`
}

// Label is its Name, with the end of its Spec: that tells specs apart better than their beginning.
func (t Timing) Label() string {
	const longestSpec = 70
	spec := []rune(t.Spec)
	if len(spec) > longestSpec {
		spec = append([]rune("…"), spec[len(spec)-longestSpec+1:]...)
	}
	if t.Spec == "" || t.Name == "" {
		return t.Name + string(spec)
	}
	return t.Name + " in " + strconv.Quote(string(spec))
}

// subject is what is timed.
type subject struct{ spec, name string }

func (t Timing) subject() subject { return subject{t.Spec, t.Name} }

// Sample is the time of one seed.
type Sample struct {
	Seed    uint64
	Seconds float64
}

// Percentile returns the time that the given percentage of the seeds did not exceed.
func (t Timing) Percentile(percent int) float64 {
	rank := (percent*len(t.Samples) + 99) / 100
	return t.Samples[max(rank, 1)-1].Seconds
}

// SeriesOf sorts runs into series, in the order of their first runs.
func SeriesOf(runs []Run) []Series {
	var all []Series
	for _, run := range runs {
		name := run.Name()
		if run.Clock != VirtualClock && run.Clock != "" {
			name += ", " + run.Clock + " clock"
		}
		i := slices.IndexFunc(all, func(s Series) bool { return s.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Series{Name: name})
		}
		all[i].Runs = append(all[i].Runs, run)
	}
	for i := range all {
		var awaits, conditions sampler
		for _, run := range all[i].Runs {
			for _, await := range run.Awaits {
				if !await.Failed {
					awaits.add(subject{name: await.Name}, Sample{run.Seed, await.Seconds})
				}
			}
			for _, row := range lastOfEach(run.Conditions, func(c Condition) string { return c.Group + " " + c.Type + "=" + c.Status }) {
				conditions.add(subject{name: row.key}, Sample{run.Seed, row.AtSeconds})
			}
		}
		lengths, inSpecs := specTimings(all[i].Runs)
		all[i].Specs = lengths
		all[i].Awaits = awaits.timings()
		all[i].Conditions = append(conditions.timings(), inSpecs...)
	}
	return all
}

// sampler gathers samples by name.
type sampler struct {
	names   []subject
	samples map[subject][]Sample
}

func (s *sampler) add(name subject, sample Sample) {
	if s.samples == nil {
		s.samples = map[subject][]Sample{}
	}
	if s.samples[name] == nil {
		s.names = append(s.names, name)
	}
	s.samples[name] = append(s.samples[name], sample)
}

func (s *sampler) timings() []Timing {
	timings := make([]Timing, len(s.names))
	for i, name := range s.names {
		samples := s.samples[name]
		// Of equally slow seeds, the lowest comes last and is the one to replay.
		slices.SortFunc(samples, func(a, b Sample) int {
			return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(b.Seed, a.Seed))
		})
		slowest := samples[len(samples)-1]
		t := Timing{Spec: name.spec, Name: name.name, Count: len(samples), Max: slowest.Seconds, SlowestSeed: slowest.Seed, Samples: samples}
		t.P50, t.P95, t.P99 = t.Percentile(50), t.Percentile(95), t.Percentile(99)
		timings[i] = t
	}
	return timings
}

// Tally counts the verdicts of runs: "3 passed, 1 failed".
func Tally(runs []Run) string {
	counts := map[trace.Verdict]int{}
	for _, run := range runs {
		counts[run.Verdict]++
	}
	var parts []string
	for _, verdict := range []trace.Verdict{trace.Passed, trace.Reproduced, trace.Failed, trace.Fixed, trace.Error} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	tally := cmp.Or(strings.Join(parts, ", "), "no runs")
	if doubtful := len(slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !r.OK() || len(r.Unjudged) == 0 })); doubtful > 0 {
		tally += fmt.Sprintf(" (%d with something not judged)", doubtful)
	}
	return tally
}

// ConditionRow stands for like conditions of several objects, by the one that settled last.
type ConditionRow struct {
	Condition
	// Objects counts them, and Label names them: the object if there is one, and otherwise "pod of job/train ×2".
	Objects int    `json:"objects"`
	Label   string `json:"label"`

	key string
}

// ConditionRows folds the run's conditions into a table that people can read: by group, or by kind if that
// leaves more than limit rows. Flaps are summed.
func (r Run) ConditionRows(limit int) []ConditionRow {
	group := func(c Condition) string { return c.Group }
	rows := foldConditions(r.Conditions, group)
	if len(rows) > limit {
		rows = foldConditions(r.Conditions, func(c Condition) string {
			kind, _, _ := strings.Cut(c.Object, "/")
			return kind
		})
	}
	return rows
}

func foldConditions(conditions []Condition, group func(Condition) string) []ConditionRow {
	rows := lastOfEach(conditions, func(c Condition) string {
		return strings.Join([]string{group(c), c.Type, c.Status, c.Reason}, "\x00")
	})
	for i, row := range rows {
		rows[i].Label = row.Object
		if row.Objects > 1 {
			rows[i].Label = fmt.Sprintf("%s ×%d", group(row.Condition), row.Objects)
		} else if row.Namespace != "" && row.Namespace != "default" {
			rows[i].Label += " in " + row.Namespace
		}
	}
	return rows
}

// lastOfEach takes conditions in the order in which they settled, and keeps that order.
func lastOfEach(conditions []Condition, key func(Condition) string) []ConditionRow {
	var rows []ConditionRow
	places := map[string]int{}
	for _, condition := range slices.Backward(conditions) {
		k := key(condition)
		if i, seen := places[k]; seen {
			rows[i].Objects++
			rows[i].Flaps += condition.Flaps
			continue
		}
		places[k], rows = len(rows), append(rows, ConditionRow{Condition: condition, Objects: 1, key: k})
	}
	slices.Reverse(rows)
	return rows
}
