package logs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/redact"
)

// Save replaces the logs in the folder to by redacted copies of those in from. Only their owner can read them, since
// a program may log a secret in a form that no rule knows.
func Save(from, to string) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), Remove(to)); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(to, 0o700), os.Chmod(to, 0o700)); err != nil {
		return err
	}
	for _, name := range namesIn(from) {
		log, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), []byte(redact.Text(string(log))), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Remove takes the logs out of a folder, and nothing else.
func Remove(dir string) error {
	for _, name := range namesIn(dir) {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func namesIn(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), "*.log") // the pattern is sound
	return names
}
