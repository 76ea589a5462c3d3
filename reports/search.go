package reports

import (
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/reports/trace"
)

// Search is what a search for bugs did and found.
type Search struct {
	// Title says what was searched, and Survived has the plans and stages that found nothing.
	Title    string   `json:"title,omitempty"`
	Survived []string `json:"survived,omitempty"`
	// Summary has its counts, such as "Plans" and "55 (54 survived, 1 failed)".
	Summary  []Detail  `json:"summary"`
	Findings []Finding `json:"findings"`
}

// Finding is a failure that a search has shrunk to a scenario.
type Finding struct {
	// Name is that of its file and, for a scenario, the Scenario of its run.
	Name     string `json:"name"`
	Sentence string `json:"sentence"`
	// File is its scenario's, relative to the folder of the search.
	File string `json:"file"`
	// Line is where the controller makes the call that matters, and Replay the command that shows the finding again.
	Line   string `json:"line,omitempty"`
	Replay string `json:"replay,omitempty"`
	// Plans counts those that showed it.
	Plans int `json:"plans"`
	// Accepted says that the user knows of it. It then fails nothing, and the report has no run for it.
	Accepted bool `json:"accepted,omitempty"`
}

// Report is that of a search that lies in dir, and whose findings each have a run saved under their name in
// runsDir. A run that cannot be read is a warning.
func (s Search) Report(dir, runsDir string) Report {
	s.Findings = append([]Finding{}, s.Findings...)
	report := Report{Searches: []Search{s}}
	for _, finding := range s.Findings {
		if finding.Accepted {
			continue
		}
		saved, err := Load(filepath.Join(runsDir, finding.Name))
		if err != nil {
			saved.Warnings = []string{"the run of " + finding.Name + " cannot be shown: " + err.Error()}
		}
		for _, run := range saved.Runs {
			run.File, run.Description = filepath.Join(dir, finding.File), finding.Sentence
			// A spec need not notice what a search has found.
			if run.Suite != nil && run.Verdict == trace.Passed {
				run.Verdict, run.Message = trace.Failed, finding.Sentence
			}
			report.Runs = append(report.Runs, run)
		}
		report.Warnings = append(report.Warnings, saved.Warnings...)
	}
	return report
}

func (s Search) equal(other Search) bool {
	return slices.Equal(s.Summary, other.Summary) && slices.Equal(s.Findings, other.Findings)
}
