// Package atomicfile writes files that no reader sees half of. Both the build cache and the results need that, and
// neither may import the other.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write leaves the old content or the new, whenever the process is killed.
func Write(path string, content []byte) error {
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
