package reports

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/reports/trace"
)

// Folder is where, in a report's folder, the run's trace and logs are saved.
func (r Run) Folder() string {
	return filepath.Join(filepath.FromSlash(r.Scenario), r.Variant, fmt.Sprintf("%s-seed-%d", r.Clock, r.Seed))
}

// RunsIn returns the folders, relative to dir, of the runs and baselines that were saved with dir as their report's
// folder. They are those whose trace lies where its header says, which tells them from the runs of a report further down.
func RunsIn(dir string) []string {
	var folders []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != TraceFile || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // what cannot be read is no run of this folder
		}
		folder := filepath.Dir(path)
		if strings.TrimPrefix(folder, BaselineFolder+"/") == folderInHeader(filepath.Join(dir, path)) {
			folders = append(folders, folder)
		}
		return nil
	})
	return folders
}

// folderInHeader returns "" for a file that is no trace.
func folderInHeader(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadBytes('\n') // Read judges what there is
	events, _ := trace.Read(bytes.NewReader(line))   // it is cut short
	if len(events) == 0 {
		return ""
	}
	header := events[0].Header
	return Run{Scenario: header.Scenario, Variant: header.Variant, Clock: header.Clock, Seed: header.Seed}.Folder()
}
