package reports

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// Suite is what a run of a Go test package has in place of steps.
type Suite struct {
	trace.Suite
	Specs []Spec `json:"specs"`
}

// Spec is a Ginkgo spec, or a test of package testing.
type Spec struct {
	Name string `json:"name"`
	// Verdict is passed or failed, and empty for a spec that was skipped.
	Verdict trace.Verdict `json:"verdict,omitempty"`
	// Flaky says that it passed only on a retry. The Place, Message and Findings are then those of its first attempt.
	Flaky bool `json:"flaky,omitempty"`
	// Seconds are simulated ones. AtSeconds is its start, and DecidedAtSeconds its first failure or the end of its It.
	Seconds          float64 `json:"seconds"`
	AtSeconds        float64 `json:"atSeconds"`
	DecidedAtSeconds float64 `json:"decidedAtSeconds"`
	// Declared is the file and line of a Ginkgo spec.
	Declared string `json:"declared,omitempty"`
	// Place is the file and line at which it failed, Message what it said, and Findings what the trace says of it.
	Place    string   `json:"place,omitempty"`
	Message  string   `json:"message,omitempty"`
	Findings []string `json:"findings,omitempty"`
	// GivenLonger is set for the first run in which it fails there under stalls.
	GivenLonger trace.GivenLonger `json:"givenLonger,omitempty"`
	// Conditions are those that changed until it was decided. Their moments count from its start.
	Conditions []Condition `json:"conditions,omitempty"`
}

// Troubled says that the spec has failed, if only at first.
func (s Spec) Troubled() bool { return s.Verdict == trace.Failed || s.Flaky }

// Word is its verdict for people: passed, failed, flaky or skipped.
func (s Spec) Word() string {
	if s.Flaky {
		return "flaky"
	}
	return cmp.Or(string(s.Verdict), "skipped")
}

// SpecFailure is one way in which a spec fails, over the runs of its package.
type SpecFailure struct {
	// Spec is as it failed in the first of Runs.
	Spec Spec
	Runs []Run
	// Tried counts the runs in which the spec was not skipped.
	Tried int
}

// SpecFailures has an entry for each spec and place of failure. Those that stay wrong come first, those that pass
// if given longer last, and otherwise the most frequent first.
func SpecFailures(runs []Run) []SpecFailure {
	type key struct{ pkg, name, place string }
	var failures []SpecFailure
	index, tried := map[key]int{}, map[key]int{}
	for _, run := range runs {
		// Two specs can have one name.
		counted := map[key]bool{}
		for _, spec := range run.specs() {
			if k := (key{run.Scenario, spec.Name, ""}); spec.Verdict != "" && !counted[k] {
				counted[k] = true
				tried[k]++
			}
			k := key{run.Scenario, spec.Name, spec.Word() + " at " + spec.Place}
			if !spec.Troubled() || counted[k] {
				continue
			}
			if _, seen := index[k]; !seen {
				index[k], failures = len(failures), append(failures, SpecFailure{Spec: spec})
			}
			counted[k], failures[index[k]].Runs = true, append(failures[index[k]].Runs, run)
		}
	}
	for i, failure := range failures {
		failures[i].Tried = tried[key{failure.Runs[0].Scenario, failure.Spec.Name, ""}]
	}
	rank := map[trace.GivenLonger]int{trace.StaysWrong: -1, trace.PassesGivenLonger: 1}
	slices.SortStableFunc(failures, func(a, b SpecFailure) int {
		return cmp.Or(cmp.Compare(rank[a.Spec.GivenLonger], rank[b.Spec.GivenLonger]), cmp.Compare(len(b.Runs), len(a.Runs)))
	})
	return failures
}

var givenLongerWords = map[trace.GivenLonger]string{
	trace.StaysWrong:        "it stays wrong, even if the spec waits much longer",
	trace.PassesGivenLonger: "it passes if given longer: the spec waits too briefly, or not at all",
}

// Details is the account of the failure, for every renderer to show.
func (f SpecFailure) Details() []Detail {
	first := f.Runs[0]
	details := []Detail{
		{"rate", strconv.Itoa(len(f.Runs)) + " of " + wording.Count(f.Tried, "run") + ": " + DescribeSeeds(f.Runs)},
		{"kind", givenLongerWords[f.Spec.GivenLonger]}, {"at", f.Spec.Place}, {"problem", f.Spec.Message}, {"replay", first.ReplayCommand()},
	}
	if first.Stalls && first.FailedAt == f.Spec.Name {
		details = append(details, Detail{"shrink", first.suiteCommand("shrink")})
	} else if first.Stalls {
		details = append(details, Detail{"shrink", first.suiteCommand("shrink", "--spec="+f.Spec.Name)})
	}
	return slices.DeleteFunc(details, func(d Detail) bool { return strings.TrimSpace(d.Text) == "" })
}

func (r Run) suiteCommand(command string, flags ...string) string {
	words := []string{"lockstep", command}
	if r.Stalls && len(r.Suite.StallAt) == 0 {
		words = append(words, "--stalls")
	}
	for _, place := range r.Suite.StallAt {
		words = append(words, "--stall-at", place)
	}
	if r.Suite.Cluster {
		words = append(words, strings.TrimSuffix("--cluster="+r.Suite.ClusterFile, "="))
	}
	if r.Suite.Kubernetes != "" {
		words = append(words, "--kubernetes", r.Suite.Kubernetes)
	}
	if !r.Suite.Date.IsZero() {
		words = append(words, "--date", r.Suite.Date.Format(time.RFC3339))
	}
	if len(r.Suite.Tags) > 0 {
		words = append(words, "--tags", strings.Join(r.Suite.Tags, ","))
	}
	words = append(words, flags...)
	if r.Suite.Focus != nil && r.File != "" {
		words = append(words, "--finding", r.File)
	} else {
		words = append(words, "--seed", strconv.FormatUint(r.Seed, 10))
	}
	words = append(append(words, r.Suite.Package), r.Suite.Flags...)
	if len(r.Suite.Args) > 0 {
		words = append(append(words, "--"), r.Suite.Args...)
	}
	return text.Command(words...)
}
