package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// BaselineFolder is where, in a report's folder, the runs without faults are kept. No scenario can have
// this name.
const BaselineFolder = "_baseline"

// Load reads saved runs and merges them. Each path is a report.json, a trace.jsonl, or a folder with such
// files at any depth. A folder's whole report.json speaks for all that lies below it; without one, runs are
// summarized again from their traces: those that were saved in this very folder or, if it has none, those in the
// folders below. A run that is found twice counts once.
func Load(paths ...string) (Report, error) {
	l := loader{seen: map[runIdentity]bool{}}
	for _, path := range paths {
		before := l.files
		if err := l.load(path); err != nil {
			return Report{}, err
		}
		if l.files == before {
			return Report{}, fmt.Errorf("%s holds no %s and no %s", path, JSONFile, TraceFile)
		}
	}
	if len(l.report.Runs) == 0 && len(l.report.Searches) == 0 {
		return Report{}, errors.New(strings.Join(append(l.report.Warnings, "there is no run in "+strings.Join(paths, ", ")), "; "))
	}
	return redact.Value(l.report), nil
}

type loader struct {
	report Report
	seen   map[runIdentity]bool
	files  int
}

type runIdentity struct {
	title, hash string
	baseline    bool
}

func (l *loader) load(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return l.loadFolder(path, false)
	case strings.EqualFold(filepath.Ext(path), filepath.Ext(TraceFile)):
		return l.loadTrace(path, false)
	}
	_, err = l.loadReport(path)
	return err
}

func (l *loader) loadFolder(dir string, baseline bool) error {
	whole, err := l.loadReport(filepath.Join(dir, JSONFile))
	if whole || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	if err := l.loadTrace(filepath.Join(dir, TraceFile), baseline); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// What else lies below is from other commands, such as an earlier replay.
	own := RunsIn(dir)
	for _, folder := range own {
		if err := l.loadTrace(filepath.Join(dir, folder, TraceFile), baseline || strings.HasPrefix(folder, BaselineFolder+"/")); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(own, func(folder string) bool { return !strings.HasPrefix(folder, BaselineFolder+"/") }) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := l.loadFolder(filepath.Join(dir, entry.Name()), baseline || entry.Name() == BaselineFolder); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) loadTrace(path string, baseline bool) error {
	events, err := trace.ReadFile(path)
	if errors.Is(err, trace.ErrCutShort) {
		l.report.Warnings = append(l.report.Warnings, err.Error())
	} else if err != nil {
		return err
	}
	l.files++
	if len(events) > 0 {
		run := Summarize(events)
		run.Dir = filepath.Dir(path)
		l.add(run, baseline)
	}
	return nil
}

func (l *loader) loadReport(path string) (whole bool, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	l.files++
	report, err := decodeReport(bytes.TrimPrefix(data, []byte("\ufeff")))
	cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if cutShort {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s is cut short after %s", path, wording.Count(len(report.Runs), "run")))
	} else if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	for i, run := range slices.Concat(report.Runs, report.Baselines) {
		if run.Dir != "" && !filepath.IsAbs(run.Dir) {
			run.Dir = filepath.Join(filepath.Dir(path), filepath.FromSlash(run.Dir))
		}
		l.add(run, i >= len(report.Runs))
	}
	for _, search := range report.Searches {
		if !slices.ContainsFunc(l.report.Searches, search.equal) {
			l.report.Searches = append(l.report.Searches, search)
		}
	}
	l.report.Budgets = appendNew(l.report.Budgets, report.Budgets)
	l.report.Warnings = appendNew(l.report.Warnings, report.Warnings)
	return !cutShort, nil
}

func (l *loader) add(run Run, baseline bool) {
	identity := runIdentity{run.Title(), run.TraceHash, baseline}
	switch {
	case l.seen[identity]:
	case baseline:
		l.report.Baselines = append(l.report.Baselines, run)
	default:
		l.report.Runs = append(l.report.Runs, run)
	}
	l.seen[identity] = true
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

var errNotAReport = errors.New("not a Lockstep report")

// decodeReport reads run by run, so that on an error it can return those that came before.
func decodeReport(data []byte) (Report, error) {
	var report Report
	var version int
	in := json.NewDecoder(bytes.NewReader(data))
	if err := expect(in, '{'); err != nil {
		return report, err
	}
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return report, err
		}
		switch key {
		case "version":
			if err = in.Decode(&version); version > Version {
				return Report{}, fmt.Errorf("the report has format version %d, and this lockstep knows %d: %w", version, Version, trace.ErrNewerVersion)
			}
		case "runs":
			report.Runs, err = decodeRuns(in)
		case "baselines":
			report.Baselines, err = decodeRuns(in)
		case "budgets":
			err = in.Decode(&report.Budgets)
		case "searches":
			err = in.Decode(&report.Searches)
		case "warnings":
			err = in.Decode(&report.Warnings)
		default:
			err = in.Decode(&json.RawMessage{})
		}
		if err != nil {
			return report, err
		}
	}
	if err := expect(in, '}'); err != nil {
		return report, err
	}
	if version < 1 {
		return Report{}, fmt.Errorf("%w: it has no version", errNotAReport)
	}
	for _, budget := range budgetsOf(report.Budgets, report.Runs) {
		if budget.Percentile < 1 || budget.Percentile > 100 {
			return Report{}, fmt.Errorf("the budget of %s has the percentile %d, which is not from 1 to 100", budget.Await, budget.Percentile)
		}
	}
	return report, nil
}

func decodeRuns(in *json.Decoder) ([]Run, error) {
	if err := expect(in, '['); err != nil {
		return nil, err
	}
	var runs []Run
	for in.More() {
		var run Run
		if err := in.Decode(&run); err != nil {
			return runs, fmt.Errorf("run %d: %w", len(runs)+1, err)
		}
		runs = append(runs, run)
	}
	return runs, expect(in, ']')
}

func expect(in *json.Decoder, delimiter json.Delim) error {
	token, err := in.Token()
	if token == delimiter || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("%w: %w", errNotAReport, cmp.Or(err, fmt.Errorf("expected %v, found %v", delimiter, token)))
}
