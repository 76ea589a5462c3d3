// Package results keeps the folder that --out names. One command at a time writes there, the runs of two commands
// never lie side by side, and nothing is removed or overwritten that Lockstep did not write.
package results

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/internal/reporting/html"
	"github.com/lockstep/lockstep/internal/reporting/junit"
	"github.com/lockstep/lockstep/internal/reporting/markdown"
	"github.com/lockstep/lockstep/reports"
)

// ReportFiles are those that [Folder.Save] writes.
var ReportFiles = []string{reports.JSONFile, reports.JUnitFile, reports.MarkdownFile, reports.HTMLFile}

// Folder is one that no other command writes to until it is released. The kernel does that if the process dies.
type Folder struct {
	dir  string
	lock *os.File
}

// Claim creates the folder if need be, and refuses one that is in use.
func Claim(dir string) (*Folder, error) {
	if err := Create(dir); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, badinput.Errorf("--out: %w", err)
	}
	// Not every file system has locks, so only a refusal counts.
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		lock.Close()
		return nil, badinput.Errorf("another lockstep command is writing to %s; wait for it, or choose another --out", dir)
	}
	return &Folder{dir, lock}, nil
}

// Release unlocks first, because a child that is being started shares the descriptor for a moment.
func (f *Folder) Release() {
	_ = syscall.Flock(int(f.lock.Fd()), syscall.LOCK_UN) // closing unlocks too
	f.lock.Close()
}

// MayWrite refuses if someone else's file has one of these names.
func (f *Folder) MayWrite(names ...string) error {
	for _, name := range names {
		path := filepath.Join(f.dir, name)
		_, err := os.Lstat(path)
		if err == nil && !isOwn(path) {
			return badinput.Errorf("%s is not a file that Lockstep wrote, and would be overwritten; move it, or choose another --out", path)
		}
	}
	return nil
}

// RemoveReports keeps CI from taking the last command's reports for this one's, should it end without any.
func (f *Folder) RemoveReports() error {
	if err := f.MayWrite(ReportFiles...); err != nil {
		return err
	}
	return f.removeOwn(ReportFiles...)
}

// Clear removes the reports, the coverage and the runs of earlier commands. Another command's folder inside this one stays.
func (f *Folder) Clear() error {
	if err := f.MayWrite(ReportFiles...); err != nil {
		return err
	}
	for _, run := range f.earlierRuns() {
		if err := f.removeRun(run); err != nil {
			return badinput.Errorf("--out: %w", err)
		}
	}
	return errors.Join(f.removeOwn(ReportFiles...), f.removeOwn(CoverFile, coverDigestFile))
}

// earlierRuns returns their folders, relative to this one.
func (f *Folder) earlierRuns() []string {
	runs := reports.RunsIn(f.dir)
	// A run of a test package may have no trace.
	earlier, _ := reports.Load(filepath.Join(f.dir, reports.JSONFile)) // there may be none
	for _, run := range earlier.Runs {
		if run.Suite != nil && filepath.IsLocal(run.Folder()) && run.Dir == filepath.Join(f.dir, run.Folder()) {
			runs = append(runs, run.Folder())
		}
	}
	return runs
}

func (f *Folder) removeRun(run string) error {
	logFolder := filepath.Join(run, reports.LogsFolder)
	if err := logs.Remove(filepath.Join(f.dir, logFolder)); err != nil {
		return err
	}
	err := os.Remove(filepath.Join(f.dir, run, reports.TraceFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// lockstep report may have been given the folder of one run.
	for _, name := range ReportFiles {
		if err := f.removeOwn(filepath.Join(run, name)); err != nil {
			return err
		}
	}
	for dir := logFolder; dir != "."; dir = filepath.Dir(dir) {
		_ = syscall.Rmdir(filepath.Join(f.dir, dir)) // one that holds anything stays
	}
	return nil
}

func (f *Folder) removeOwn(names ...string) error {
	for _, name := range names {
		path := filepath.Join(f.dir, name)
		if !isOwn(path) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return badinput.Errorf("--out: %w", err)
		}
	}
	return nil
}

// Save writes the [ReportFiles].
func (f *Folder) Save(report reports.Report) error {
	if err := f.MayWrite(ReportFiles...); err != nil {
		return err
	}
	report = redact.Value(report)
	write := func(name string, render func(io.Writer, reports.Report) error) error {
		var content bytes.Buffer
		if err := render(&content, report); err != nil {
			return fmt.Errorf("making %s: %w", name, err)
		}
		return atomicfile.Write(filepath.Join(f.dir, name), content.Bytes())
	}
	return errors.Join(
		write(reports.JSONFile, func(out io.Writer, r reports.Report) error { return r.WriteJSON(out, f.dir) }),
		write(reports.JUnitFile, junit.Write),
		write(reports.MarkdownFile, markdown.Write),
		write(reports.HTMLFile, html.Write),
	)
}
