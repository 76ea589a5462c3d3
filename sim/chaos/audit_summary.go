package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
)

// Stage is a part of a sample's life.
type Stage string

// The stages of an audit, apart from its faults.
const (
	StageCreate  Stage = "create"
	StageRest    Stage = "rest"
	StageRestart Stage = "restart"
	StageUpgrade Stage = "upgrade"
	StageChange  Stage = "change"
	StageDrift   Stage = "drift"
	StageDelete  Stage = "delete"
)

var stages = []Stage{StageCreate, StageRest, StageRestart, StageUpgrade, StageChange, StageDrift, StageDelete}

// StageRecord is what a [Record] of an audit's stage has besides.
type StageRecord struct {
	Stage  Stage   `json:"stage,omitempty"`
	Extent *Extent `json:"extent,omitempty"`
	// Blocked says why a sample did not become healthy, through no fault of the operator's.
	Blocked string `json:"blocked,omitempty"`
	// Assumed has what the scenario takes containers to do, and Timings how long each condition took.
	Assumed []string `json:"assumed,omitempty"`
	Timings []string `json:"timings,omitempty"`
	// Field is the one that was changed, and Writes tell apart what the operator then did.
	Field  string   `json:"field,omitempty"`
	Writes []string `json:"writes,omitempty"`
	// Takes is the time that the change was given.
	Takes time.Duration `json:"takes,omitempty"`
	// Used has the permissions that were needed, beyond those for creating the sample.
	Used              []string `json:"used,omitempty"`
	RequestsPerMinute *int     `json:"requestsPerMinute,omitempty"`
}

// Extent is all that there is to audit.
type Extent struct {
	Kinds   int      `json:"kinds"`
	Samples int      `json:"samples"`
	Fields  int      `json:"fields"`
	Granted []string `json:"granted,omitempty"`
}

// addStage takes the record of one.
func (s *Summary) addStage(record Record) {
	s.stages = append(s.stages, record)
	if record.Verdict == Survived || record.Verdict == Failed {
		s.stagesJudged++
	}
	if record.Verdict == Skipped || record.Verdict == Broken || record.Verdict == Failed || record.Verdict == Inconclusive && record.Stage == StageUpgrade {
		for _, note := range record.Notes {
			s.Warnings = addNew(s.Warnings, note)
		}
	}
	for _, assumed := range record.Assumed {
		s.Warnings = addNew(s.Warnings, "assumed: "+assumed)
	}
}

// IsAudit tells the summary of an audit from that of another search.
func (s *Summary) IsAudit() bool { return len(s.stages) > 0 }

func (s *Summary) auditCounts() (counts []reports.Detail) {
	add := func(label, format string, args ...any) {
		counts = append(counts, reports.Detail{Label: label, Text: fmt.Sprintf(format, args...)})
	}
	var extent Extent
	var kinds, fields, used, rates []string
	var samples int
	verdicts := map[Stage]map[Verdict]int{}
	for _, record := range slices.SortedFunc(slices.Values(s.stages), byTitle) {
		if record.Extent != nil {
			extent = *record.Extent
		}
		if verdicts[record.Stage] == nil {
			verdicts[record.Stage] = map[Verdict]int{}
		}
		verdicts[record.Stage][record.Verdict]++
		used = append(used, record.Used...)
		switch {
		case record.Stage == StageCreate && record.Verdict != Skipped:
			kinds, samples = addNew(kinds, record.Subject), samples+1
			if record.Extent != nil && len(record.Timings) > 0 && record.Blocked == "" {
				add("Conditions", "%s: %s", record.Subject, strings.Join(record.Timings, ", "))
			}
		case record.Field != "" && (record.Verdict == Survived || record.Verdict == Failed):
			fields = addNew(fields, record.Field)
		case record.RequestsPerMinute != nil:
			rates = append(rates, fmt.Sprintf("%d for %s", *record.RequestsPerMinute, record.Subject))
		}
	}
	add("Kinds", "%d of %d", len(kinds), extent.Kinds)
	add("Samples", "%d created, of %d that fit their schemas", samples, extent.Samples)
	add("Spec fields", "%d changed, of %d", len(fields), extent.Fields)
	for _, stage := range stages {
		add("  "+string(stage), "%s", wordVerdicts(verdicts[stage]))
	}
	add("  faults", "%s", wordVerdicts(s.Verdicts))
	if len(rates) > 0 {
		add("At rest", "requests a minute: %s", strings.Join(rates, ", "))
	}
	// Only a restart shows what the operator asks for when it starts.
	if unused := unusedOf(extent.Granted, used); len(unused) > 0 && verdicts[StageRestart][Survived]+verdicts[StageRestart][Failed] > 0 {
		add("Never used", "after the operator's first start, these permissions: %s", strings.Join(unused, "; "))
	}
	return counts
}

func wordVerdicts(counts map[Verdict]int) string {
	var parts []string
	for _, part := range []struct {
		words string
		count int
	}{
		{"passed", counts[Survived]}, {"failed", counts[Failed]}, {"blocked", counts[Unjudged]},
		{"refused or inconclusive", counts[Inconclusive]}, {"left out", counts[Skipped]}, {"broken", counts[Broken]},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.words))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none tried")
}

// unusedOf groups the verbs by their resources.
func unusedOf(granted, used []string) (unused []string) {
	verbs := map[string][]string{}
	for _, permission := range granted {
		if resource, verb, _ := strings.Cut(permission, " "); !slices.Contains(used, permission) {
			verbs[resource] = append(verbs[resource], verb)
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(verbs)) {
		unused = append(unused, resource+": "+strings.Join(verbs[resource], ", "))
	}
	return unused
}

// blocked has why the first sample of each kind was, and counts the others.
func (s *Summary) blocked() (reasons []string) {
	counts := map[string]int{}
	for _, record := range s.stages {
		if record.Blocked == "" {
			continue
		}
		if counts[record.Subject]++; counts[record.Subject] == 1 {
			reasons = append(reasons, "blocked: "+record.Blocked)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		if counts[kind] > 1 {
			reasons = append(reasons, fmt.Sprintf("blocked: %s of %s; %s says why", wording.Count(counts[kind]-1, "more sample"), kind, JournalFile))
		}
	}
	return reasons
}
