// Package outdir prepares and fills the folders that results are saved in.
package outdir

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/badinput"
)

// Findings is the folder in which a search keeps a scenario file for each finding.
const Findings = "findings"

// Create finds out before a long run whether its results can be saved.
func Create(dir string) error {
	if dir == "" {
		return badinput.Errorf("--out needs the name of a folder")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return badinput.Errorf("--out: %w", err)
	}
	probe, err := os.CreateTemp(dir, ".lockstep-*")
	if err != nil {
		return badinput.Errorf("--out: %s cannot be written to: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// WriteWhole leaves the old content or the new, whenever the process is killed.
func WriteWhole(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".lockstep-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
