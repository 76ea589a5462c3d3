// Package filetree keeps files in memory: the content of volumes, and what a container sees through its mounts.
package filetree

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Tree is a folder in memory, such as a volume or a node's disk. It is safe for concurrent use.
// With all its sub-trees it holds 32 MiB; past that, writes fail with ENOSPC.
type Tree struct{ root *Inode }

// NewTree returns an empty tree.
func NewTree() *Tree { return &Tree{root: new(Disk).newInode(fs.ModeDir | 0o777)} }

// Sub returns the folder dir, which it makes if need be. It shares its content with t.
func (t *Tree) Sub(dir string) (*Tree, error) {
	folder, err := t.view().MakeFolders(dir)
	if err != nil {
		return nil, PathError("mkdir", dir, err)
	}
	return &Tree{root: folder}, nil
}

// Disk returns the one that holds it.
func (t *Tree) Disk() *Disk { return t.root.disk }

// ReadFile returns a file's content.
func (t *Tree) ReadFile(name string) ([]byte, error) { return t.view().ReadFile(name) }

// Stat describes a file or folder.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.view().Stat(name, true) }

// WriteFile writes a file and makes its parents.
func (t *Tree) WriteFile(name string, data []byte) error { return t.view().WriteFile(name, data) }

// File is what a projection has.
type File struct {
	Data []byte
	Perm fs.FileMode
}

// Project replaces all content in one step. As in Kubernetes, a mount of a subPath keeps what it had.
// Files that do not fit are left out.
func (t *Tree) Project(files map[string]File) {
	d := t.root.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	for name := range t.root.children {
		t.root.detach(name).release()
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = t.root.plant(components(path.Clean("/"+name)), files[name])
	}
	d.notify()
}

// Add puts files in, in place of any with their names. Those that do not fit are left out.
func (t *Tree) Add(files map[string]File) {
	d := t.root.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = t.root.plant(components(path.Clean("/"+name)), files[name])
	}
	d.notify()
}

// Files returns a copy of the regular files, by their paths.
func (t *Tree) Files() map[string][]byte {
	t.root.disk.mu.Lock()
	defer t.root.disk.mu.Unlock()
	files := map[string][]byte{}
	var collect func(name string, n *Inode)
	collect = func(name string, n *Inode) {
		if n.Mode.IsRegular() {
			files[name] = slices.Clone(n.data)
		}
		for inner, child := range n.children {
			collect(path.Join(name, inner), child)
		}
	}
	collect("", t.root)
	return files
}

// CopyTo puts a copy of all that t has into an empty tree.
func (t *Tree) CopyTo(empty *Tree) {
	defer t.root.lock()()
	defer empty.root.lock()()
	var copyBelow func(from, to *Inode)
	copyBelow = func(from, to *Inode) {
		for _, name := range slices.Sorted(maps.Keys(from.children)) {
			source := from.children[name]
			// It fitted into a tree before.
			made, _ := to.ensureLocked(name, source.Mode, source.Target)
			made.perm, made.owner = source.perm, source.owner
			_ = made.writeLocked(source.data, 0)
			copyBelow(source, made)
		}
	}
	copyBelow(t.root, empty.root)
	empty.root.disk.incomplete = t.root.disk.incomplete
}

// plant makes a file below n. The disk is locked.
func (n *Inode) plant(names []string, file File) (err error) {
	if len(names) == 0 {
		return syscall.EISDIR
	}
	for _, name := range names[:len(names)-1] {
		if n, err = n.ensureLocked(name, FolderMode, ""); err != nil {
			return err
		}
	}
	if last := names[len(names)-1]; n.children[last] != nil && n.children[last].Mode.IsRegular() {
		n.detach(last).release()
	}
	if n, err = n.ensureLocked(names[len(names)-1], FileMode, ""); err != nil {
		return err
	}
	n.perm = file.Perm
	return n.writeLocked(file.Data, 0)
}

// view makes t a root, which no ".." or link can leave.
func (t *Tree) view() *Files { return &Files{root: t.root} }

func components(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

// PathError adds the operation and the path to err, unless that is nil.
func PathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
