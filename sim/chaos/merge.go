package chaos

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
)

// Merge adds up the folders of a search's shards in out, which then reads like that of an unsharded search
// and can be resumed as one.
func Merge(out string, dirs ...string) (*Summary, error) { return MergeAccepting("", out, dirs...) }

// MergeAccepting is [Merge] with a folder of accepted findings, as in [Options].
func MergeAccepting(accepted, out string, dirs ...string) (*Summary, error) {
	names, err := readAccepted(accepted)
	if err != nil {
		return nil, err
	}
	folder, err := claim(out)
	if err != nil {
		return nil, err
	}
	defer folder.Release()
	if _, err := os.Stat(filepath.Join(out, JournalFile)); err == nil {
		return nil, badinput.Errorf("%s holds an earlier search; choose another folder", out)
	}
	if len(dirs) == 0 {
		return nil, badinput.Errorf("there is nothing to merge")
	}
	var first settings
	records, shards := map[string]Record{}, map[int]bool{}
	for i, dir := range dirs {
		head, found, err := readJournal(dir)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = head
		}
		if head.Seed != first.Seed || head.Patience != first.Patience || head.Shard.Count != first.Shard.Count {
			return nil, badinput.Errorf("%s has %s, and %s has %s: they are not one search", dirs[0], first, dir, head)
		}
		shards[head.Shard.Index] = shards[head.Shard.Index] || len(found) > 0
		for _, record := range found {
			if other, known := records[record.key()]; known && other.Hash != record.Hash {
				return nil, badinput.Errorf("%s ran differently in %s: the shards' scenarios or builds differ", record.Subject, dir)
			}
			records[record.key()] = record
		}
	}
	summary := &Summary{accepted: names}
	for index := range first.Shard.Count {
		if !shards[index] {
			missing := Shard{index, first.Shard.Count}
			summary.MissingShards = append(summary.MissingShards, missing)
			summary.Warnings = append(summary.Warnings, fmt.Sprintf("shard %s is missing", missing))
		}
	}
	for _, dir := range dirs {
		if err := copyResults(dir, out); err != nil {
			return nil, err
		}
	}
	err = writeMerged(out, first, slices.SortedFunc(maps.Values(records), byTitle), summary)
	return summary, errors.Join(err, summary.save(folder, out))
}

func writeMerged(out string, head settings, records []Record, summary *Summary) error {
	var content bytes.Buffer
	lines := json.NewEncoder(&content)
	head.Shard = Shard{0, 1}
	err := lines.Encode(head)
	for _, record := range records {
		summary.add(record)
		err = errors.Join(err, lines.Encode(record))
	}
	return errors.Join(err, atomicfile.Write(filepath.Join(out, JournalFile), content.Bytes()))
}

// copyResults keeps what is there already, so a finding's file and its run come from the same shard.
func copyResults(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		folder, _, _ := strings.Cut(name, "/")
		isResult := slices.Contains([]string{FindingsFolder, runsFolder, operatorFolder, string(Broken), unrepeatableFolder}, folder)
		_, missing := os.Stat(filepath.Join(to, name))
		if missing == nil && path.Dir(name) == runsFolder && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && folder == runsFolder && entry.IsDir() && entry.Name() == reports.LogsFolder {
			return cmp.Or(logs.Save(filepath.Join(from, name), filepath.Join(to, name)), fs.SkipDir)
		}
		if err != nil || !isResult || missing == nil || !entry.Type().IsRegular() {
			return err
		}
		if moved, found := withControllerFiles(filepath.Join(from, name)); found && folder != runsFolder {
			return WriteScenario(filepath.Join(to, name), moved)
		}
		content, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		return atomicfile.Write(filepath.Join(to, name), content)
	})
}

// withControllerFiles returns the scenario in a file if it names any, since their paths must follow it. Those that
// it cannot reach from where it lies, as after a download, stay as they are.
func withControllerFiles(file string) (scenario scenarios.Scenario, found bool) {
	if filepath.Ext(file) != ".yaml" {
		return scenario, false
	}
	loaded, err := scenarios.Load(file)
	if err != nil {
		return scenario, false
	}
	variants, err := Standalones(loaded, "")
	if err != nil {
		return scenario, false
	}
	scenario = variants[0].Scenario
	scenario.Description, scenario.Source, scenario.Tags = loaded[0].Description, loaded[0].Source, loaded[0].Tags
	return scenario, slices.ContainsFunc(scenario.Controllers, func(use scenarios.ControllerUse) bool { return filepath.IsAbs(use.Use) })
}
