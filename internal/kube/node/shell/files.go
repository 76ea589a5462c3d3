package shell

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
	root        *inode
	hasPrograms bool

	mu     sync.Mutex
	mounts map[string]mount // replaced, never changed
}

type mount struct {
	inode    *inode
	readOnly bool
}

var programFolders = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// NewFiles returns a fresh root with the usual folders and devices.
func NewFiles() *Files {
	f := &Files{root: NewTree().root, hasPrograms: true}
	for _, dir := range slices.Concat(programFolders, []string{"/tmp", "/var/tmp", "/var/log", "/var/run", "/run", "/etc", "/root", "/home", "/mnt", "/dev/shm"}) {
		_, _ = f.makeFolders(dir) // An empty disk has room.
	}
	dev := f.root.child("dev")
	for _, name := range []string{"null", "zero", "random", "urandom", "stdin", "stdout", "stderr"} {
		_, _ = dev.ensure(name, deviceMode, name)
	}
	return f
}

// Mount shows tree at a path. subPath may be empty, a file, or a folder, which is made if it is missing.
func (f *Files) Mount(at string, tree *Tree, subPath string, readOnly bool) error {
	source, err := tree.view().find(subPath, true)
	if errors.Is(err, fs.ErrNotExist) {
		source.inode, err = tree.view().makeFolders(subPath)
	}
	if err != nil {
		return pathError("mount", subPath, err)
	}
	at = path.Clean("/" + at)
	// Inside a read-only mount this fails, and locate makes up the way to the mount point.
	if _, err := f.makeFolders(path.Dir(at)); err != nil && !errors.Is(err, syscall.EROFS) {
		return pathError("mount", at, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	mounts := map[string]mount{}
	maps.Copy(mounts, f.mounts)
	mounts[at] = mount{inode: source.inode, readOnly: readOnly}
	f.mounts = mounts
	return nil
}

// ReadFile returns a file's content.
func (f *Files) ReadFile(name string) ([]byte, error) {
	at, err := f.find(name, true)
	if err == nil && at.inode.mode.IsDir() {
		err = syscall.EISDIR
	}
	if err != nil {
		return nil, pathError("read", name, err)
	}
	defer at.inode.lock()()
	return slices.Clone(at.inode.data), nil
}

// WriteFile writes a file and makes its parents.
func (f *Files) WriteFile(name string, data []byte) error {
	if _, err := f.makeFolders(path.Dir(name)); err != nil {
		return pathError("write", name, err)
	}
	file, err := f.writable(name)
	if err == nil && file.mode.IsRegular() {
		err = file.replace(data)
	}
	return pathError("write", name, err)
}

// Mounted reports whether the path lies in a mount.
func (f *Files) Mounted(name string) bool {
	at, _ := f.locate(name, true)
	return at.mounted
}

func (f *Files) mountTable() map[string]mount {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.mounts
}

func (f *Files) stat(name string, followLink bool) (fs.FileInfo, error) {
	at, err := f.find(name, followLink)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return at.inode.info(path.Base(name)), nil
}

// list returns the sorted names in a folder.
func (f *Files) list(dir place) []string {
	names := dir.inode.names()
	for at := range f.mountTable() {
		if at != "/" && path.Dir(at) == dir.path {
			names = append(names, path.Base(at))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// writable returns the file to write to, which it makes if there is none.
func (f *Files) writable(name string) (*inode, error) {
	at, err := f.locate(name, true)
	switch {
	case err != nil:
		return nil, err
	case at.inode == nil:
		return at.create(fileMode, "")
	case at.inode.mode.IsDir():
		return nil, syscall.EISDIR
	case at.readOnly:
		return nil, syscall.EROFS
	}
	return at.inode, nil
}

func (f *Files) makeFolders(name string) (*inode, error) {
	at, err := f.locate(name, true)
	if parent := path.Dir(path.Clean(name)); errors.Is(err, fs.ErrNotExist) && parent != name {
		if _, err = f.makeFolders(parent); err == nil {
			at, err = f.locate(name, true)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case at.inode == nil:
		return at.create(folderMode, "")
	case !at.inode.mode.IsDir():
		return nil, syscall.ENOTDIR
	}
	return at.inode, nil
}
