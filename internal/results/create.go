package results

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/badinput"
)

// DefaultFolder is the one that commands write to unless they are told otherwise.
const DefaultFolder = "lockstep-out"

// FindingsFolder is the folder in which a search keeps a scenario file for each finding.
const FindingsFolder = "findings"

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

// Make is [os.MkdirAll]. The [DefaultFolder] also gets a .gitignore, so that git add does not pick up logs or a kubeconfig.
func Make(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	top, _, _ := strings.Cut(filepath.Clean(dir), "/")
	ignore := filepath.Join(top, ".gitignore")
	if _, err := os.Lstat(ignore); top != DefaultFolder || err == nil {
		return nil
	}
	return atomicfile.Write(ignore, []byte("*\n"))
}
