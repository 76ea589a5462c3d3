package filetree

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"syscall"
)

// Files is what one container sees: a writable root of its own, and mounts. It is safe for concurrent use.
type Files struct {
	root      *Inode
	readOnly  bool
	isProgram func(folder, name string) bool // nil in the view of a Tree

	mu     sync.Mutex
	mounts map[string]mount // replaced, never changed
}

type mount struct {
	inode    *Inode
	readOnly bool
}

// NewFiles returns an empty root. Where isProgram says so, it shows ProgramFile unless something else is there.
func NewFiles(isProgram func(folder, name string) bool) *Files {
	return &Files{root: NewTree().root, isProgram: isProgram}
}

// Mount shows tree at a path. subPath may be empty, a file, or a folder, which is made if it is missing.
func (f *Files) Mount(at string, tree *Tree, subPath string, readOnly bool) error {
	source, err := tree.view().Find(subPath, true)
	if errors.Is(err, fs.ErrNotExist) {
		// As the kubelet does, it gets the volume's own permissions.
		if source.Inode, err = tree.view().MakeFolders(subPath); err == nil {
			source.Inode.SetPerm(tree.root.Perm())
		}
	}
	if err != nil {
		return PathError("mount", subPath, err)
	}
	at = path.Clean("/" + at)
	// Inside a read-only mount this fails, and Locate makes up the way to the mount point.
	if _, err := f.MakeFolders(path.Dir(at)); err != nil && !errors.Is(err, syscall.EROFS) {
		return PathError("mount", at, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	mounts := map[string]mount{}
	maps.Copy(mounts, f.mounts)
	mounts[at] = mount{inode: source.Inode, readOnly: readOnly}
	f.mounts = mounts
	return nil
}

// ReadFile returns a file's content.
func (f *Files) ReadFile(name string) ([]byte, error) {
	at, err := f.Find(name, true)
	if err == nil && at.Inode.Mode.IsDir() {
		err = syscall.EISDIR
	}
	if err != nil {
		return nil, PathError("read", name, err)
	}
	defer at.Inode.lock()()
	return slices.Clone(at.Inode.data), nil
}

// WriteFile writes a file and makes its parents.
func (f *Files) WriteFile(name string, data []byte) error {
	if _, err := f.MakeFolders(path.Dir(name)); err != nil {
		return PathError("write", name, err)
	}
	file, err := f.Writable(name)
	if err == nil && file.Mode.IsRegular() {
		err = file.Replace(data)
	}
	return PathError("write", name, err)
}

// Disk returns the one that holds all but the mounts.
func (f *Files) Disk() *Disk { return f.root.disk }

// Seal makes all but the mounts read-only. It must come before any concurrent use.
func (f *Files) Seal() { f.readOnly = true }

// Root is what lies below no mount.
func (f *Files) Root() *Tree { return &Tree{root: f.root} }

func (f *Files) mountTable() map[string]mount {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.mounts
}

// Stat describes what a path leads to.
func (f *Files) Stat(name string, followLink bool) (fs.FileInfo, error) {
	at, err := f.Find(name, followLink)
	if err != nil {
		return nil, PathError("stat", name, err)
	}
	return at.Inode.Info(path.Base(name)), nil
}

// List returns the sorted names in a folder.
func (f *Files) List(dir Place) []string {
	names := dir.Inode.names()
	for at := range f.mountTable() {
		if at != "/" && path.Dir(at) == dir.Path {
			names = append(names, path.Base(at))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Writable returns the file to write to, which it makes if there is none.
func (f *Files) Writable(name string) (*Inode, error) {
	at, err := f.Locate(name, true)
	switch {
	case err != nil:
		return nil, err
	case at.Inode == nil:
		return at.Create(FileMode, "")
	case at.Inode.Mode.IsDir():
		return nil, syscall.EISDIR
	case at.ReadOnly && at.Inode.Mode != DeviceMode:
		return nil, syscall.EROFS
	}
	return at.Inode, nil
}

// MakeFolders returns a folder, which it makes with its parents if need be.
func (f *Files) MakeFolders(name string) (*Inode, error) {
	at, err := f.Locate(name, true)
	if parent := path.Dir(path.Clean(name)); errors.Is(err, fs.ErrNotExist) && parent != name {
		if _, err = f.MakeFolders(parent); err == nil {
			at, err = f.Locate(name, true)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case at.Inode == nil:
		return at.Create(FolderMode, "")
	case !at.Inode.Mode.IsDir():
		return nil, syscall.ENOTDIR
	}
	return at.Inode, nil
}
