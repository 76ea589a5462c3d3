package chaos

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/reporting/terminal"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports"
)

// Summary adds up the records of a search.
type Summary struct {
	// Plans counts the trials with faults, and Verdicts says how those ended.
	Plans    int
	Verdicts map[Verdict]int
	// Searched and Unsearched count variants.
	Searched, Unsearched int
	// Failing and BrokenVariants count the unsearched whose clean run failed, or could not be played. BadInput
	// says that a mistake in a scenario is behind one of the latter.
	Failing, BrokenVariants int
	BadInput                bool
	Simulations             int
	// Repeated plans were run twice, and Differed of them gave two traces.
	Repeated, Differed int
	// Groups are the findings, but for the Accepted ones.
	Groups, Accepted []Group
	// MissingShards are those that [Merge] was not given, or that had not begun.
	MissingShards []Shard
	Warnings      []string

	accepted []string
	// ofPackages says that the search is in test packages.
	ofPackages     bool
	assertionsOnly int
	// reached and faulted have call sites.
	reached, faulted map[string]bool
	signatures       map[string]bool
	doubted          []string
	// searched has the titles of the variants, and judged says which of them had a plan that survived or failed.
	searched []string
	judged   map[string]bool
	// stages has the records of an audit, apart from those of its faults.
	stages       []Record
	stagesJudged int
	// subjects has the titles of all that was met, and survived the first plans and stages that found nothing.
	subjects, survived []string
}

// Group is a finding, and how many plans showed it.
type Group struct {
	Finding
	Plans int
}

func (g Group) replay(out string) string {
	return cmp.Or(g.ReplayCommand(out), text.Command("lockstep", "run", g.File(out)))
}

func (s *Summary) add(record Record) {
	if s.Verdicts == nil {
		s.Verdicts, s.signatures = map[Verdict]int{}, map[string]bool{}
		s.judged = map[string]bool{}
		s.reached, s.faulted = map[string]bool{}, map[string]bool{}
	}
	s.addReach(record)
	s.subjects = addNew(s.subjects, record.Subject)
	if record.Verdict == Survived && len(s.survived) < mostSurvivors {
		s.survived = append(s.survived, record.Subject+": "+cmp.Or(record.Plan, record.Trial))
	}
	s.Simulations += record.Simulations
	switch {
	case record.Stage != "":
		s.addStage(record)
	case strings.HasPrefix(record.Trial, cleanTrial+"."):
	case record.Trial != cleanTrial && record.Verdict == Skipped:
		s.Warnings = addNew(s.Warnings, record.Subject+": "+strings.Join(record.Notes, "; "))
	case record.Trial != cleanTrial:
		s.Plans++
		s.judged[record.Subject] = s.judged[record.Subject] || record.Verdict == Survived || record.Verdict == Failed
		s.Verdicts[record.Verdict]++
		s.signatures[record.Subject+record.Signature] = true
	case record.Verdict == Clean:
		s.Searched++
		s.searched = append(s.searched, record.Subject)
	case s.IsAudit() && record.Verdict != Broken:
	default:
		s.Unsearched++
		s.BadInput = s.BadInput || record.BadInput
		if record.Verdict == Broken {
			s.BrokenVariants++
		} else if record.Fails {
			s.Failing++
		}
	}
	// One plan of each variant shows why they were not judged.
	firstUnjudged := record.Verdict == Unjudged && !s.IsAudit() && !slices.Contains(s.doubted, record.Subject)
	if firstUnjudged {
		s.doubted = append(s.doubted, record.Subject)
	}
	differed := record.RepeatHash != "" && record.RepeatHash != record.Hash
	if record.RepeatHash != "" {
		s.Repeated++
	}
	if differed {
		s.Differed++
	}
	if differed || record.Stage == "" && (firstUnjudged || record.Trial == cleanTrial && !s.IsAudit() || record.Verdict == Broken || record.Verdict == Failed) {
		for _, note := range record.Notes {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s (%s): %s", record.Subject, record.Trial, note))
		}
	}
	if record.Finding == nil {
		return
	}
	groups := &s.Groups
	if slices.Contains(s.accepted, record.Finding.Name) {
		groups = &s.Accepted
	}
	if i := slices.IndexFunc(*groups, func(g Group) bool { return g.Name == record.Finding.Name }); i >= 0 {
		(*groups)[i].Plans++
	} else {
		*groups = append(*groups, Group{*record.Finding, 1})
	}
}

func (s *Summary) addReach(record Record) {
	s.ofPackages = s.ofPackages || record.IsPackage
	if record.AssertionsOnly {
		s.assertionsOnly++
	}
	for _, site := range record.Sites {
		s.reached[site] = true
		if record.Trial != cleanTrial {
			s.faulted[site] = true
		}
	}
}

// Judged counts the plans and the stages that survived or failed. The others say nothing about a controller.
func (s *Summary) Judged() int { return s.Verdicts[Survived] + s.Verdicts[Failed] + s.stagesJudged }

// notes are the Warnings, and what the counts would hide.
func (s *Summary) notes() []string {
	notes := append(s.blocked(), s.Warnings...)
	for _, title := range s.searched {
		if !s.judged[title] && !s.IsAudit() {
			notes = append(notes, title+": none of its plans was judged")
		}
	}
	for _, name := range s.accepted {
		if !slices.ContainsFunc(s.Accepted, func(g Group) bool { return g.Name == name }) {
			notes = append(notes, "the accepted finding "+name+" did not come up")
		}
	}
	return notes
}

func (s *Summary) wordSearched() string {
	if s.Unsearched == 0 {
		return fmt.Sprint(s.Searched, " searched")
	}
	return fmt.Sprintf("%d searched, %d left out (%d fail without faults, %d could not be run)", s.Searched, s.Unsearched, s.Failing, s.BrokenVariants)
}

func (s *Summary) counts() []reports.Detail {
	var counts []reports.Detail
	add := func(label, format string, args ...any) {
		counts = append(counts, reports.Detail{Label: label, Text: fmt.Sprintf(format, args...)})
	}
	subjects := "Variants"
	if s.ofPackages {
		subjects = "Packages"
	}
	if s.IsAudit() {
		counts = s.auditCounts()
	} else {
		add(subjects, "%s", s.wordSearched())
		add("Plans", "%d (%d survived, %d not judged, %d inconclusive, %d failed, %d broken)",
			s.Plans, s.Verdicts[Survived], s.Verdicts[Unjudged], s.Verdicts[Inconclusive], s.Verdicts[Failed], s.Verdicts[Broken])
	}
	if len(s.reached) > 0 {
		add("Call sites", "%d faulted, of %d that the clean runs reach", len(s.faulted), len(s.reached))
	}
	if s.assertionsOnly > 0 {
		add("End states", "not compared in %s, which only their spec's assertions judged", wording.Count(s.assertionsOnly, "plan"))
	}
	add("Runs", "%d, with clean runs, controls, repeats and shrinking", s.Simulations)
	if !s.ofPackages && !s.IsAudit() {
		add("Sequences", "%d distinct sequences of conditions seen", len(s.signatures))
	}
	if same := s.Repeated - s.Differed; s.Repeated > 0 {
		add("Determinism", "%d of %d repeated runs had the same trace (%.1f%%)", same, s.Repeated, 100*float64(same)/float64(s.Repeated))
	}
	add("Findings", "%d", len(s.Groups))
	if len(s.Accepted) > 0 {
		add("Accepted", "%d more", len(s.Accepted))
	}
	return counts
}

const mostSurvivors = 2000

func (s *Summary) title() string {
	const mostNames = 8
	what, names := "Faults in", s.subjects
	if s.IsAudit() {
		what, names = "Audit of", slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, "/") })
	}
	if len(names) > mostNames {
		return fmt.Sprintf("%s %s and %d more", what, strings.Join(names[:mostNames], ", "), len(names)-mostNames)
	}
	return what + " " + strings.Join(names, ", ")
}

// save writes the summary, and the reports of the findings' runs, into the search's folder.
func (s *Summary) save(folder *results.Folder, out string) error {
	search := reports.Search{Title: s.title(), Summary: s.counts(), Survived: s.survived}
	for i, group := range slices.Concat(s.Groups, s.Accepted) {
		search.Findings = append(search.Findings, reports.Finding{
			Name: group.Name, Sentence: group.Sentence, File: group.File("."), Plans: group.Plans, Accepted: i >= len(s.Groups),
			Line:   cmp.Or(strings.Join(group.Sites, ", "), frame.FindString(group.Sentence)),
			Replay: group.replay(out),
		})
	}
	report := search.Report(out, filepath.Join(out, runsFolder))
	report.Warnings = append(report.Warnings, s.notes()...)
	var summary bytes.Buffer
	terminal.New(&summary).Text(s.Text("."))
	return errors.Join(atomicfile.Write(filepath.Join(out, results.SearchSummaryFile), summary.Bytes()), folder.Save(report))
}

// Text is the summary for people. Out is the search's folder.
func (s *Summary) Text(out string) string {
	var text strings.Builder
	for _, count := range s.counts() {
		fmt.Fprintf(&text, "%-14s%s\n", count.Label+":", count.Text)
	}
	for _, group := range s.Groups {
		extent := fmt.Sprintf("%d of the plans", group.Plans)
		if len(group.Targets) == 0 {
			extent = cmp.Or(string(group.Stage), "needs no added fault")
		}
		fmt.Fprintf(&text, "\n%s (%s)\n  %s\n", group.File(out), extent, group.Sentence)
		fmt.Fprintf(&text, "  Replay: %s\n", group.replay(out))
	}
	for _, group := range s.Accepted {
		fmt.Fprintf(&text, "\nAccepted: %s (%d of the plans)\n", group.Name, group.Plans)
	}
	if notes := s.notes(); len(notes) > 0 {
		fmt.Fprintf(&text, "\nNotes:\n  %s\n", strings.Join(notes, "\n  "))
	}
	return text.String()
}
