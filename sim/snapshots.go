package sim

import (
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/play/host"
)

// snapshots keeps the booted clusters that are in use, and the one that was used last.
type snapshots struct {
	mu   sync.Mutex
	kept []*snapshot
}

type snapshot struct {
	key   string
	users int

	// mu is held during the boot.
	mu sync.Mutex
	// forks is nil until a boot has succeeded.
	forks *host.Snapshot
	// unforkable says that runs must boot cold.
	unforkable bool
	discard    func()
}

// acquire returns the cluster's entry, which stays until release is called.
func (s *snapshots) acquire(key string) (entry *snapshot, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = slices.DeleteFunc(s.kept, func(other *snapshot) bool {
		if other.key == key {
			entry = other
		}
		stale := other.key != key && other.users == 0
		if stale {
			other.discard()
		}
		return stale
	})
	if entry == nil {
		entry = &snapshot{key: key, discard: func() {}}
		s.kept = append(s.kept, entry)
	}
	entry.users++
	return entry, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		entry.users--
	}
}

func (s *snapshots) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.kept {
		entry.discard()
	}
	s.kept = nil
}
