package sim

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// workspace is a private folder in the cache for the folders of simulations. It is locked while its owner
// lives, so the next invocation can tell one that a killed owner has left.
type workspace struct {
	folder   *os.File
	cacheDir string
}

// workspaceMark is a file that tells a workspace from whatever else lies in the cache. It is made under the lock.
const workspaceMark = ".lockstep-workspace"

func newWorkspace(cacheDir string) (*workspace, error) {
	parent := filepath.Join(cacheDir, "runs")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	w, err := lockWorkspace(path)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(path, workspaceMark), nil, 0o600); err != nil {
		w.remove()
		return nil, err
	}
	w.cacheDir = cacheDir
	return w, nil
}

func lockWorkspace(path string) (*workspace, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return &workspace{folder: folder}, nil
}

// removeAbandoned is housekeeping, and gives up quietly.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if _, err := os.Lstat(filepath.Join(parent, entry.Name(), workspaceMark)); err != nil || !entry.IsDir() {
			continue
		}
		if abandoned, err := lockWorkspace(filepath.Join(parent, entry.Name())); err == nil {
			abandoned.remove()
		}
	}
}

// newFolder returns one for a simulation.
func (w *workspace) newFolder() (string, error) {
	if testing.Testing() {
		if err := keepOutOfTestCache(w.cacheDir); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(w.folder.Name(), "")
}

func (w *workspace) remove() {
	os.RemoveAll(w.folder.Name())
	w.folder.Close()
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o700)
}
