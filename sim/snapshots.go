package sim

import (
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/play/host"
)

// snapshots keeps those that are in use, and the latest others of the cluster that was used last.
type snapshots struct {
	// most is how many may stay, unless more are in use.
	most int
	mu   sync.Mutex
	// kept has the one that was used last at its end.
	kept []*snapshot
}

type snapshot struct {
	cluster string
	key     host.Key
	users   int

	// mu is held while the snapshot is made.
	mu sync.Mutex
	// forks is nil until that has succeeded.
	forks *host.Snapshot
	// unforkable says that there can be none.
	unforkable bool
	discard    func()
}

// acquire returns the entry at the end of a path of keys, which stays until release is called. Those on the way
// count as used too, and the boot and the set-up most of all, since they cost most to make again.
func (s *snapshots) acquire(cluster string, path []host.Key) (entry *snapshot, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := path[len(path)-1]
	if s.find(cluster, last) < 0 {
		s.kept = append(s.kept, &snapshot{cluster: cluster, key: last, discard: func() {}})
	}
	entry = s.kept[s.find(cluster, last)]
	for _, key := range slices.Concat(path, path[:min(len(path), int(host.Registered)+1)]) {
		if i := s.find(cluster, key); i >= 0 {
			used := s.kept[i]
			s.kept = append(slices.Delete(s.kept, i, i+1), used)
		}
	}
	defer s.prune(cluster)
	entry.users++
	return entry, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		entry.users--
	}
}

func (s *snapshots) prune(cluster string) {
	surplus := len(s.kept) - s.most
	s.kept = slices.DeleteFunc(s.kept, func(entry *snapshot) bool {
		stale := entry.users == 0 && (entry.cluster != cluster || surplus > 0)
		if stale {
			entry.discard()
			surplus--
		}
		return stale
	})
}

func (s *snapshots) find(cluster string, key host.Key) int {
	return slices.IndexFunc(s.kept, func(entry *snapshot) bool { return entry.cluster == cluster && entry.key == key })
}

func (s *snapshots) has(cluster string, key host.Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(cluster, key) >= 0
}

func (s *snapshots) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.kept {
		entry.discard()
	}
	s.kept = nil
}
