package conductor

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// copies says which of the machine's paths lead to a process's copy instead, and which below those do not.
//
// A folder is copied one level deep. It gets an empty stand-in for each entry, so that the kernel lists it rightly,
// while the paths of those entries still lead to the machine.
type copies map[string]bool

// has goes by the nearest path that it knows.
func (c copies) has(path string) bool {
	for len(c) > 0 && filepath.IsAbs(path) {
		if copied, known := c[path]; known || path == "/" {
			return copied
		}
		path = filepath.Dir(path)
	}
	return false
}

// change is what a system call is about to do at a path.
type change int

const (
	reads change = iota
	watches
	changesAttributes
	changesContent
	mayCreate
	changesEntry
	movesEntry
)

// copyBefore copies what a change would touch on the machine. What the process may not change is left where it is,
// and the system call then fails as it should.
func (p *process) copyBefore(change change, resolved string) error {
	if p.copies == nil || change == reads {
		return nil
	}
	mount, path := p.mountOf(resolved)
	if mount.From != "/" || slices.Contains(machinePaths, resolved) {
		return nil
	}
	if change >= changesEntry || change == mayCreate && !exists(p.outside(path)) {
		folder := filepath.Dir(path)
		if !p.mayWrite(folder) {
			return nil
		}
		if err := p.copy(folder, false); err != nil {
			return err
		}
	} else if change >= changesContent && !p.mayWrite(path) {
		return nil
	}
	return p.copy(path, change == movesEntry)
}

func (p *process) mayWrite(path string) bool { return unix.Access(p.outside(path), unix.W_OK) == nil }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// copy does nothing where there is no file.
func (p *process) copy(path string, whole bool) error {
	info, err := os.Lstat(p.outside(path))
	if err != nil {
		return nil //nolint:nilerr // the system call finds that out itself
	}
	target := filepath.Join(p.Dir, p.Copies, path)
	if !p.copies.has(path) {
		if err := p.copyOne(path, target, info); err != nil {
			return err
		}
		p.copies[path] = true
	}
	if !whole || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(target)
	for _, entry := range entries {
		err = errors.Join(err, p.copy(filepath.Join(path, entry.Name()), true))
	}
	return err
}

func (p *process) copyOne(path, target string, info fs.FileInfo) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	if !info.IsDir() {
		_ = os.Remove(target) // its stand-in, if it has one
		return errors.Join(copyEntry(path, target, info), keepAttributes(target, info))
	}
	entries, err := os.ReadDir(path)
	if err := errors.Join(err, os.MkdirAll(target, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if p.copies[inner] {
			continue
		}
		p.copies[inner] = false
		if err := standIn(filepath.Join(target, entry.Name()), entry.Type()); err != nil {
			return err
		}
	}
	return keepAttributes(target, info)
}

func standIn(path string, kind fs.FileMode) error {
	switch kind {
	case fs.ModeDir:
		return os.MkdirAll(path, 0o700)
	case fs.ModeSymlink:
		return os.Symlink(".", path)
	}
	return os.WriteFile(path, nil, 0o600)
}

// keepAttributes leaves a folder open to its owner, who must be able to add copies and to remove it.
func keepAttributes(path string, info fs.FileInfo) error {
	mode := info.Mode()
	switch {
	case mode.Type() == fs.ModeSymlink:
		return nil
	case mode.IsDir():
		mode |= 0o700
	}
	return errors.Join(os.Chmod(path, mode), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// KeepChanges writes to the machine what a process and its children have made or changed in their Copies, which
// are in the folder dir. It removes nothing.
func (c *Conductor) KeepChanges(name, dir string) error {
	copied := c.copies[name]
	if len(copied) == 0 {
		return nil
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !copied.has(filepath.Join("/", path)) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return keepChange(filepath.Join(dir, path), filepath.Join("/", path), info)
	})
}

func keepChange(source, target string, info fs.FileInfo) error {
	switch {
	case info.Mode().Type() == fs.ModeSocket:
		return nil
	case !exists(target):
		return copyEntry(source, target, info)
	case !info.Mode().IsRegular():
		return nil
	}
	changed, err := os.ReadFile(source)
	if before, _ := os.ReadFile(target); err != nil || bytes.Equal(before, changed) {
		return err
	}
	return os.WriteFile(target, changed, info.Mode().Perm())
}
