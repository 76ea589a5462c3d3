package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/results"
)

// prepareKubeconfig returns the absolute path. It finds before the boot what would keep the file from being written.
func prepareKubeconfig(path string) (string, error) {
	if path == "" {
		return "", badinput.Errorf("--kubeconfig needs the name of a file")
	}
	err := results.Make(filepath.Dir(path))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		if _, err = os.Lstat(path); err == nil {
			return "", kubeconfigExists(path)
		} else if errors.Is(err, fs.ErrNotExist) {
			err = withDraft(path, nil, func(string) error { return nil })
		}
	}
	if err != nil {
		return "", badinput.Errorf("--kubeconfig: %v", err)
	}
	return path, nil
}

// publishKubeconfig makes the file appear whole, since scripts wait for it. It never replaces a file, which may be
// the way to a real cluster.
func publishKubeconfig(path string, content []byte) error {
	return withDraft(path, content, func(draft string) error {
		if os.Link(draft, path) == nil {
			return nil
		}
		if _, err := os.Lstat(path); err == nil {
			return kubeconfigExists(path)
		}
		// Some file systems have no links.
		return os.Rename(draft, path)
	})
}

// withDraft lends a file beside path, which only its owner can read.
func withDraft(path string, content []byte, use func(draft string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".lockstep-*")
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("writing in %s: %w", filepath.Dir(path), pathErr.Err)
	} else if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return use(draft.Name())
}

func kubeconfigExists(path string) error {
	return badinput.Errorf("%s exists; name another file with --kubeconfig, or remove it if its cluster is gone", path)
}
