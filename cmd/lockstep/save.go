package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/html"
	"github.com/lockstep/lockstep/reports/junit"
	"github.com/lockstep/lockstep/reports/markdown"
	"github.com/lockstep/lockstep/reports/terminal"
)

// prepareOut finds out before a long run whether its results can be saved. It removes the last command's
// reports, which CI would otherwise take for this one's should it end without any.
func prepareOut(dir string) error {
	if err := createOut(dir); err != nil {
		return err
	}
	for _, name := range []string{reports.JSONFile, reports.HTMLFile, reports.JUnitFile, reports.MarkdownFile} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("--out: %w", err)
		}
	}
	return nil
}

func createOut(dir string) error {
	if dir == "" {
		return errors.New("--out needs the name of a folder")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	probe, err := os.CreateTemp(dir, ".lockstep-*")
	if err != nil {
		return fmt.Errorf("--out: %s cannot be written to: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func save(report reports.Report, dir string, printer terminal.Printer) error {
	write := func(name string, render func(io.Writer, reports.Report) error) error {
		var content bytes.Buffer
		if err := render(&content, report); err != nil {
			return fmt.Errorf("making %s: %w", name, err)
		}
		return os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644)
	}
	err := errors.Join(
		write(reports.JSONFile, func(out io.Writer, r reports.Report) error { return r.WriteJSON(out, dir) }),
		write(reports.JUnitFile, junit.Write),
		write(reports.MarkdownFile, markdown.Write),
		write(reports.HTMLFile, html.Write),
	)
	if err == nil {
		printer.Text("Report: " + filepath.Join(dir, reports.HTMLFile))
	}
	return err
}
