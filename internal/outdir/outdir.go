// Package outdir prepares and fills the folders that results are saved in.
package outdir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/badinput"
)

// Default is the folder that commands write to unless they are told otherwise.
const Default = "lockstep-out"

// Findings is the folder in which a search keeps a scenario file for each finding.
const Findings = "findings"

// Create finds out before a long run whether its results can be saved.
func Create(dir string) error {
	if dir == "" {
		return badinput.Errorf("--out needs the name of a folder")
	}
	if err := Make(dir); err != nil {
		return badinput.Errorf("--out: %w", err)
	}
	probe, err := os.CreateTemp(dir, ".lockstep-*")
	if err != nil {
		return badinput.Errorf("--out: %s cannot be written to: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Make is [os.MkdirAll]. The [Default] folder also gets a .gitignore, so that git add does not pick up logs or a kubeconfig.
func Make(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	top, _, _ := strings.Cut(filepath.Clean(dir), "/")
	ignore := filepath.Join(top, ".gitignore")
	if _, err := os.Lstat(ignore); top != Default || err == nil {
		return nil
	}
	return WriteWhole(ignore, []byte("*\n"))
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
