package lockstep

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

var libraryFolders = []string{"job", "kruise", "kubernetes", "kueue"}

// Library returns the scenarios that ship with Lockstep, and the files that they name, in the folders job,
// kruise, kubernetes and kueue.
func Library() fs.FS { return library{} }

// library is the scenarios folder without the Go packages that share it.
type library struct{}

func (library) Open(name string) (fs.File, error) {
	folder, _, _ := strings.Cut(name, "/")
	if !fs.ValidPath(name) || name != "." && !slices.Contains(libraryFolders, folder) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return files.Open(path.Join("scenarios", name))
}

func (library) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := fs.Stat(library{}, name); err != nil {
		return nil, err
	}
	entries, err := files.ReadDir(path.Join("scenarios", name))
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return name == "." && !slices.Contains(libraryFolders, entry.Name())
	}), err
}
