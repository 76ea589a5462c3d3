package chaos

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// JournalFile has a search's settings, and then a line for each trial that has ended.
const JournalFile = "chaos.jsonl"

const (
	journalVersion = 1
	cleanTrial     = "clean"
)

// Verdict is how a trial ended.
type Verdict string

const (
	// Clean is a run without faults that passed.
	Clean Verdict = "clean"
	// Skipped is a variant or a package that cannot be searched, or a plan whose spec has turned out to be flaky.
	Skipped Verdict = "skipped"
	// Survived is a plan after which the cluster converged.
	Survived Verdict = "survived"
	// Inconclusive is a plan that threw the scenario off, through no fault of a controller's.
	Inconclusive Verdict = "inconclusive"
	// Unjudged is a plan after which nothing failed, but a check, a checker or a process had no answer.
	Unjudged Verdict = "unjudged"
	// Failed is a trial that shows a finding.
	Failed Verdict = "failed"
	// Broken is a run that Lockstep could not play.
	Broken Verdict = "broken"
)

// Record is all that is kept of most trials.
type Record struct {
	Subject string `json:"subject"`
	// Trial is "clean", "clean.CHECKER" for a checker that needs no fault to break, "single-N" or "walk-N.M".
	Trial   string  `json:"trial"`
	Seed    uint64  `json:"seed"`
	Plan    string  `json:"plan,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Fails says that a variant was skipped because its clean run fails, and BadInput that it is broken by a mistake.
	Fails    bool `json:"fails,omitempty"`
	BadInput bool `json:"badInput,omitempty"`
	// Hash is the trace's, and RepeatHash that of a second run, if there was one.
	Hash       string `json:"hash"`
	RepeatHash string `json:"repeatHash,omitempty"`
	// Signature stands for the sequences that the conditions went through.
	Signature string `json:"signature,omitempty"`
	// Simulations includes controls, repeats and shrinking.
	Simulations int `json:"simulations"`
	// Sites are the call sites that a clean run reaches, or at which a plan's faults took a request.
	Sites []string `json:"sites,omitempty"`
	// IsPackage marks the clean run of a test package, and AssertionsOnly a plan whose end state had nothing to be
	// compared with.
	IsPackage      bool     `json:"package,omitempty"`
	AssertionsOnly bool     `json:"assertionsOnly,omitempty"`
	Notes          []string `json:"notes,omitempty"`
	Finding        *Finding `json:"finding,omitempty"`
	StageRecord
}

func (r *Record) addSite(site string) {
	if site != "" {
		r.Sites = addNew(r.Sites, site)
	}
}

// refuse is for a clean run that leaves nothing to search.
func (r *Record) refuse(run reports.Run, problem string) {
	r.Verdict, r.BadInput = Skipped, run.BadInput
	r.Notes = append(r.Notes, "it fails without any added fault: "+problem)
	r.Fails = run.Verdict != trace.Error
	if !r.Fails {
		r.Verdict = Broken
	}
}

func (r *Record) key() string { return r.Subject + " " + r.Trial }

// settings are the options that decide what a trial is, and so must agree for journals to add up.
type settings struct {
	Version  int           `json:"chaos"`
	Seed     uint64        `json:"seed"`
	Patience time.Duration `json:"patience"`
	Shard    Shard         `json:"shard"`
}

func (s settings) String() string {
	return fmt.Sprintf("seed %d, patience %s and shard %s", s.Seed, s.Patience, s.Shard)
}

// parseJournal also returns how many bytes are whole lines. The last may have been cut off by a kill.
func parseJournal(path string, content []byte) (head settings, records []Record, whole int, err error) {
	whole = bytes.LastIndexByte(content, '\n') + 1
	number := 0
	for line := range bytes.Lines(content[:whole]) {
		if number++; number == 1 {
			if json.Unmarshal(line, &head) != nil || head.Version != journalVersion || head.Shard.check() != nil {
				return head, nil, 0, badinput.Errorf("%s is not a journal that this lockstep can read", path)
			}
			continue
		}
		var record Record
		err := json.Unmarshal(line, &record)
		if err != nil || record.Trial == "" || record.Finding != nil && !filepath.IsLocal(record.Finding.Name) {
			return head, nil, 0, badinput.Errorf("%s:%d is not the record of a plan", path, number)
		}
		records = append(records, record)
	}
	return head, records, whole, nil
}

type journal struct{ file *os.File }

func openJournal(dir string, wanted settings, resume bool) (*journal, []Record, error) {
	file, err := os.OpenFile(filepath.Join(dir, JournalFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, nil, badinput.Mark(err)
	}
	j := &journal{file}
	records, err := j.pickUp(wanted, resume)
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return j, records, nil
}

func (j *journal) pickUp(wanted settings, resume bool) ([]Record, error) {
	path := j.file.Name()
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	head, records, whole, err := parseJournal(path, content)
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, errors.Join(j.file.Truncate(0), appendLine(j.file, wanted))
	case !resume:
		return nil, badinput.Errorf("%s holds an earlier search; go on with --resume, or start anew with another --out", filepath.Dir(path))
	case head != wanted:
		return nil, badinput.Errorf("%s was written with %s, and cannot go on with %s", path, head, wanted)
	}
	return records, j.file.Truncate(int64(whole))
}

func appendLine[T settings | Record](file *os.File, line T) error {
	if err := json.NewEncoder(file).Encode(line); err != nil {
		return err
	}
	return file.Sync()
}

func readJournal(dir string) (settings, []Record, error) {
	path := filepath.Join(dir, JournalFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Contains(content, []byte("\n")) {
		return settings{}, nil, badinput.Errorf("%s holds no search: %s is missing or empty", dir, JournalFile)
	} else if err != nil {
		return settings{}, nil, badinput.Mark(err)
	}
	head, records, _, err := parseJournal(path, content)
	return head, records, err
}
