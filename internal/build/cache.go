package build

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/machine/hooks"
)

// The folders of the cache. An entry in any of them is named by a key, and is written under that key's lock.
const (
	programsFolder  = "programs"  // finished programs, which never change
	manifestsFolder = "manifests" // the rendered manifests of modules
	workFolder      = "work"      // what a build needs while it runs
	locksFolder     = "locks"
)

const (
	executableFile = "program"
	// recordFile is written last, so an entry that has it is whole. Its time is that of the last use.
	recordFile = "program.json"
	// recipe is part of every key. Raise it when the same inputs should give another result.
	recipe = "1"
	// keyLength is in hexadecimal digits.
	keyLength = 32
)

type cache struct{ dir string }

// record describes a finished program.
type record struct {
	Name        string `json:"name"`
	Source      string `json:"source"`
	Fingerprint string `json:"fingerprint"`
}

func findCache(dir string) (cache, error) {
	if dir == "" {
		dir = os.Getenv("LOCKSTEP_CACHE")
	}
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return cache{}, fmt.Errorf("there is no folder for the build cache (%w); set LOCKSTEP_CACHE", err)
		}
		dir = filepath.Join(user, "lockstep")
	}
	dir, err := filepath.Abs(dir)
	return cache{dir}, err
}

// CacheDir returns where a [Builder] with default options keeps its cache. It needs no Go toolchain.
func CacheDir() (string, error) {
	c, err := findCache("")
	return c.dir, err
}

func (c cache) create() error {
	for _, folder := range []string{programsFolder, manifestsFolder, workFolder, locksFolder} {
		if err := os.MkdirAll(c.path(folder), 0o755); err != nil {
			return fmt.Errorf("cannot create the build cache (%w); LOCKSTEP_CACHE moves it", err)
		}
	}
	return nil
}

func (c cache) path(parts ...string) string {
	return filepath.Join(c.dir, filepath.Join(parts...))
}

func (c cache) record(key string) (record, bool) {
	var r record
	data, err := os.ReadFile(c.path(programsFolder, key, recordFile))
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

// program returns a finished program, and marks it as used.
func (c cache) program(key string) (Program, bool) {
	r, found := c.record(key)
	path := c.path(programsFolder, key, executableFile)
	if _, err := os.Stat(path); err != nil || !found {
		return Program{}, false
	}
	_ = os.Chtimes(c.path(programsFolder, key, recordFile), time.Time{}, time.Now()) // a read-only cache still serves
	return Program{Path: path, Fingerprint: r.Fingerprint, Hooked: hooks.Supported}, true
}

// store enters an executable under key, in place of whatever an interrupted build left there.
func (c cache) store(key, executable string, r record) (Program, error) {
	dir := c.path(programsFolder, key)
	if err := emptyDir(dir); err != nil {
		return Program{}, err
	}
	path := filepath.Join(dir, executableFile)
	if err := linkOrCopy(executable, path); err != nil {
		return Program{}, err
	}
	return Program{Path: path, Fingerprint: r.Fingerprint, Hooked: hooks.Supported}, writeJSON(filepath.Join(dir, recordFile), r)
}

// writeJSON lets no reader see half a file.
func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

func emptyDir(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o755)
}

// keyOf digests a list of strings. No two lists share a key, however their items are cut.
func keyOf(parts ...string) string {
	hash := sha256.New()
	for _, part := range append([]string{recipe}, parts...) {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))[:keyLength]
}

func digestFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil))[:keyLength], nil
}

// keys returns the keys in one of the cache's folders, and passes over anything that Lockstep did not put there.
func (c cache) keys(folder string) ([]string, error) {
	entries, err := os.ReadDir(c.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var keys []string
	for _, entry := range entries {
		if _, err := hex.DecodeString(entry.Name()); err == nil && len(entry.Name()) == keyLength {
			keys = append(keys, entry.Name())
		}
	}
	return keys, err
}
