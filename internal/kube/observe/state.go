package observe

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// State holds the latest version of each object that exists. The zero value is empty. It is not safe for
// concurrent use.
type State struct {
	kinds map[schema.GroupKind]map[Key]*Version
}

// Apply moves the state on by one version.
func (s *State) Apply(v *Version) {
	key := v.Key()
	if v.Deleted {
		delete(s.kinds[key.Kind], key)
		return
	}
	if s.kinds == nil {
		s.kinds = map[schema.GroupKind]map[Key]*Version{}
	}
	if s.kinds[key.Kind] == nil {
		s.kinds[key.Kind] = map[Key]*Version{}
	}
	s.kinds[key.Kind][key] = v
}

// Get returns an object, or nil.
func (s *State) Get(key Key) *Version {
	return s.kinds[key.Kind][key]
}

// List returns the objects of a kind, oldest first.
func (s *State) List(kind schema.GroupKind) []*Version {
	return slices.SortedFunc(maps.Values(s.kinds[kind]), OldestFirst)
}

func (s *State) all() []*Version {
	var all []*Version
	for _, objects := range s.kinds {
		all = slices.AppendSeq(all, maps.Values(objects))
	}
	slices.SortFunc(all, OldestFirst)
	return all
}

// OldestFirst orders objects by creation. The API server creates one object in a revision, so there are no ties.
func OldestFirst(a, b *Version) int {
	return cmp.Compare(a.Created, b.Created)
}
