package sim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/scenarios"
)

// LibraryPrefix begins a path in the scenarios that ship inside the binary.
const LibraryPrefix = "library:"

// Load is [scenarios.Load], and also takes library:, library:FOLDER and library:FOLDER/SCENARIO.
func Load(paths ...string) ([]scenarios.Scenario, error) {
	paths = slices.Clone(paths)
	for i, given := range paths {
		name, inLibrary := strings.CutPrefix(given, LibraryPrefix)
		if !inLibrary {
			continue
		}
		file, err := findInLibrary(name)
		if err != nil {
			return nil, badinput.Mark(err)
		}
		dir, err := unpackLibrary()
		if err != nil {
			return nil, fmt.Errorf("unpacking the library: %w", err)
		}
		paths[i] = filepath.Join(dir, file)
	}
	all, err := scenarios.Load(paths...)
	return all, badinput.Mark(err)
}

func findInLibrary(name string) (file string, err error) {
	name = strings.TrimSuffix(path.Clean(name), ".yaml")
	switch known := LibraryNames(); {
	case name != "." && !slices.Contains(known, name):
		hint := cmp.Or(spelling.Hint(name, known), "; lockstep list shows what it has")
		return "", fmt.Errorf("the library has no %q%s", name, hint)
	case strings.Contains(name, "/"):
		return name + ".yaml", nil
	}
	return name, nil
}

// LibraryNames returns all that may follow [LibraryPrefix].
func LibraryNames() []string {
	names, _ := fs.Glob(lockstep.Library(), "*") // only a malformed pattern fails
	files, _ := fs.Glob(lockstep.Library(), "*/*.yaml")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".yaml"))
	}
	return names
}

// unpackLibrary puts the library into the cache, since patches are applied from files and a replay command
// names one. The folder is named after the content, so that several versions of Lockstep can share a cache.
func unpackLibrary() (string, error) {
	cache, err := build.CacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	err = fs.WalkDir(lockstep.Library(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(lockstep.Library(), name)
		fmt.Fprintf(digest, "%s %d %s", name, len(content), content)
		return err
	})
	dir := filepath.Join(cache, "library", fmt.Sprintf("%.6x", digest.Sum(nil)))
	if err != nil || isFolder(dir) {
		return dir, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	whole := filepath.Join(partial, "library")
	if err := os.CopyFS(whole, lockstep.Library()); err != nil {
		return "", err
	}
	// Another invocation may have been quicker.
	if err := os.Rename(whole, dir); err != nil && !isFolder(dir) {
		return "", err
	}
	return dir, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
