package build

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"
)

// Cached is a program in the cache.
type Cached struct {
	Name string
	// Source is the package and version, or the folder, that it was built from.
	Source      string
	Fingerprint string
	Path        string
	Bytes       int64
	LastUsed    time.Time
}

// List returns the programs in a cache, by name and source. An empty cacheDir means the default one.
func List(cacheDir string) ([]Cached, error) {
	c, err := findCache(cacheDir)
	if err != nil {
		return nil, err
	}
	keys, err := c.keys(programsFolder)
	var entries []Cached
	for _, key := range keys {
		if entry, whole := c.entry(key); whole {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Cached) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source, b.Source), b.LastUsed.Compare(a.LastUsed))
	})
	return entries, err
}

// Clean removes what has not been used for the given time, or everything for zero, and returns the programs
// that it removed. It leaves builds in progress alone, and Go's own caches too.
func Clean(cacheDir string, unusedFor time.Duration) ([]Cached, error) {
	c, err := findCache(cacheDir)
	if err != nil {
		return nil, err
	}
	var removed []Cached
	for _, folder := range []string{programsFolder, manifestsFolder, workFolder} {
		keys, err := c.keys(folder)
		if err != nil {
			return removed, err
		}
		for _, key := range keys {
			entry, whole := c.entry(key)
			if unusedFor > 0 && time.Since(c.lastUse(folder, key)) < unusedFor {
				continue
			}
			switch err := c.remove(folder, key); {
			case errors.Is(err, errLocked):
			case err != nil:
				return removed, err
			case whole && folder == programsFolder:
				removed = append(removed, entry)
			}
		}
	}
	return removed, nil
}

// dropSuperseded removes the earlier builds of a source that changes, or each edit would leave one behind.
// Those used lately stay, as another run may be about to start them.
func (c cache) dropSuperseded(newest record) {
	const grace = 24 * time.Hour
	keys, _ := c.keys(programsFolder)
	for _, key := range keys {
		entry, whole := c.entry(key)
		if whole && entry.Name == newest.Name && entry.Source == newest.Source && time.Since(entry.LastUsed) > grace {
			_ = c.remove(programsFolder, key) // tidying is no reason to fail a build
		}
	}
}

func (c cache) entry(key string) (Cached, bool) {
	r, found := c.record(key)
	path := c.path(programsFolder, key, executableFile)
	info, err := os.Stat(path)
	if err != nil || !found {
		return Cached{}, false
	}
	return Cached{
		Name: r.Name, Source: r.Source, Fingerprint: r.Fingerprint,
		Path: path, Bytes: info.Size(), LastUsed: c.lastUse(programsFolder, key),
	}, true
}

func (c cache) lastUse(folder, key string) time.Time {
	for _, path := range []string{c.path(folder, key, recordFile), c.path(folder, key)} {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func (c cache) remove(folder, key string) error {
	unlock, err := c.tryLock(key)
	if err != nil {
		return err
	}
	defer unlock()
	return os.RemoveAll(c.path(folder, key))
}
