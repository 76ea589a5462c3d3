package faults

import (
	"slices"
	"strconv"
)

// SawVersion takes the resourceVersion of an answer to a write. A [Stale] fault goes back to the latest.
func (s *Set) SawVersion(resourceVersion string) {
	revision, _ := strconv.ParseInt(resourceVersion, 10, 64) // another server's counts as none
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revision = max(s.revision, revision)
}

// AwaitsFirstList reports whether a [Stale] fault is ready for the first list of a watcher.
func (s *Set) AwaitsFirstList(watcher Watcher) bool {
	s.lock()
	defer s.mu.Unlock()
	return !watcher.isSpared() && s.revision > 0 && slices.ContainsFunc(s.injected, func(in *injection) bool {
		return in.Do == Stale && in.live() && len(in.Watch.differences(nil, &watcher)) == 0
	})
}

// TakeFirstList offers the [Stale] faults a list that takes any resourceVersion, as that of an informer which starts
// does. It returns the version at which to answer, or "". The watch that follows is frozen.
func (s *Set) TakeFirstList(id int, watcher Watcher) (resourceVersion string) {
	s.lock()
	defer s.mu.Unlock()
	if watcher.isSpared() || s.revision == 0 {
		return ""
	}
	in := s.offer(&watcher, func(in *injection) ([]difference, bool) {
		if in.Do != Stale {
			return nil, false
		}
		return in.Watch.differences(nil, &watcher), true
	})
	if in == nil {
		return ""
	}
	s.fire(in, id)
	s.frozen[watcher] = in
	return strconv.FormatInt(in.revision, 10)
}
