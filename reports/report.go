package reports

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// Version is the format version of report.json.
const Version = 1

// The files in a report's folder, and in the folder of each run.
const (
	JSONFile     = "report.json"
	HTMLFile     = "report.html"
	JUnitFile    = "junit.xml"
	MarkdownFile = "summary.md"
	TraceFile    = "trace.jsonl"
	LogsFolder   = "logs"
)

// Report is the runs of one command, or of several that were merged.
type Report struct {
	Runs []Run `json:"runs"`
	// Baselines are the same scenarios without their faults. Their verdicts do not count.
	Baselines []Run    `json:"baselines,omitempty"`
	Budgets   []Budget `json:"budgets,omitempty"`
	// Searches are the chaos searches whose findings the runs are.
	Searches []Search `json:"searches,omitempty"`
	// Warnings say what is missing from the report, as when a file was cut short.
	Warnings []string `json:"warnings,omitempty"`
}

// OK says whether every run ended as expected, within every budget.
func (r Report) OK() bool {
	return !slices.ContainsFunc(r.Runs, func(run Run) bool { return !run.OK() }) &&
		!slices.ContainsFunc(r.CheckBudgets(), BudgetResult.Exceeded)
}

// Unfinished ends the warning of a command that was interrupted.
const Unfinished = "runs did not finish"

// Incomplete says that its command was interrupted, or that one of its files is cut short.
func (r Report) Incomplete() bool {
	return slices.ContainsFunc(r.Warnings, func(warning string) bool {
		return strings.HasSuffix(warning, Unfinished) || strings.Contains(warning, " is cut short ")
	})
}

// Simulated says whether any of its times are simulated ones.
func (r Report) Simulated() bool {
	return slices.ContainsFunc(r.Runs, func(run Run) bool { return run.Clock == VirtualClock })
}

// WriteJSON writes the report.json of the folder dir. The folders of runs become relative to it, so that
// the whole can be moved.
func (r Report) WriteJSON(out io.Writer, dir string) error {
	file := struct {
		Version int    `json:"version"`
		Note    string `json:"note,omitempty"`
		Report
		Timings []Series `json:"timings,omitempty"`
	}{Version: Version, Report: r, Timings: SeriesOf(r.Runs)}
	if r.Simulated() {
		file.Note = wording.NoCPUTime
	}
	file.Runs, file.Baselines = forSaving(r.Runs, dir), forSaving(r.Baselines, dir)
	content, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	_, err = out.Write(append(redact.JSON(content), '\n'))
	return err
}

func forSaving(runs []Run, dir string) []Run {
	saved := make([]Run, len(runs))
	for i, run := range runs {
		run.Unjudged = append([]trace.Unjudged{}, run.Unjudged...)
		if run.Dir != "" {
			run.Dir = relative(dir, run.Dir)
		}
		saved[i] = run
	}
	return saved
}

func relative(base, path string) string {
	absoluteBase, baseErr := filepath.Abs(base)
	absolutePath, pathErr := filepath.Abs(path)
	if rel, err := filepath.Rel(absoluteBase, absolutePath); err == nil && baseErr == nil && pathErr == nil {
		return filepath.ToSlash(rel)
	}
	return path
}
