// Package history indexes the objects of a trace and their versions, for the judge, the search and the reports.
package history

import (
	"cmp"
	"encoding/json"
	"sort"
	"strings"
	"time"

	"github.com/lockstep/lockstep/reports/trace"
)

// Index is every version of every object in a trace. It is not safe for concurrent use.
type Index struct {
	// Origin is the cluster's time at the first step, or zero.
	Origin time.Time
	// Versions are in the order in which they were stored, and Objects in that of their first versions.
	Versions []*Version
	Objects  []*Object
	byUID    map[string]*Object
}

// Object is the life of one UID. A name that is used again is another object's.
type Object struct {
	// Versions has at least one.
	Versions []*Version
}

// Version is an object as it was stored, or its deletion.
type Version struct {
	*trace.Object
	At time.Duration
	// Place is the index of its event.
	Place int
	Of    *Object
	// Previous is nil for the object's first.
	Previous *Version
	decoded  []any
}

// Of indexes a trace. Contents are decoded only when they are asked for.
func Of(events []trace.Event) *Index {
	x := &Index{byUID: map[string]*Object{}}
	for place, event := range events {
		if x.Origin.IsZero() {
			x.Origin = event.Origin
		}
		if event.Object != nil {
			x.add(&Version{Object: event.Object, At: event.At, Place: place})
		}
	}
	return x
}

func (x *Index) add(v *Version) {
	key := cmp.Or(v.UID, v.Namespace+"/"+v.Label())
	v.Of = x.byUID[key]
	if v.Of == nil {
		v.Of = &Object{}
		x.byUID[key] = v.Of
		x.Objects = append(x.Objects, v.Of)
	} else {
		v.Previous = v.Of.Last()
	}
	v.Of.Versions = append(v.Of.Versions, v)
	x.Versions = append(x.Versions, v)
}

// ByUID returns nil for an object that the trace does not show.
func (x *Index) ByUID(uid string) *Object { return x.byUID[uid] }

// Between returns the versions from one place up to just before another.
func (x *Index) Between(from, to int) []*Version {
	first := func(place int) int {
		return sort.Search(len(x.Versions), func(i int) bool { return x.Versions[i].Place >= place })
	}
	return x.Versions[first(from):first(max(from, to))]
}

// AliveAt returns each object that exists at a time as it is then, the oldest object first.
func (x *Index) AliveAt(at time.Duration) (alive []*Version) {
	for _, o := range x.Objects {
		if v := o.At(at.Seconds()); v != nil {
			alive = append(alive, v)
		}
	}
	return alive
}

// Last is the object as the trace leaves it.
func (o *Object) Last() *Version { return o.Versions[len(o.Versions)-1] }

// UpTo returns the versions until a moment, which is in seconds as in a report.
func (o *Object) UpTo(seconds float64) []*Version {
	return o.Versions[:sort.Search(len(o.Versions), func(i int) bool { return o.Versions[i].At.Seconds() > seconds })]
}

// At returns the object as it is at a moment, or nil if it does not exist then.
func (o *Object) At(seconds float64) *Version {
	versions := o.UpTo(seconds)
	if len(versions) == 0 || versions[len(versions)-1].Deleted {
		return nil
	}
	return versions[len(versions)-1]
}

// Is says whether the version is of that kind, in a group other than the core one.
func (v *Version) Is(group, kind string) bool {
	return v.Kind == kind && strings.HasPrefix(v.APIVersion, group+"/")
}

// As decodes a version once for each type. A custom resource may give a field any shape, so what does not fit is
// skipped and the rest is read. A deletion has no content.
func As[T any](v *Version) *T {
	for _, earlier := range v.decoded {
		if content, ok := earlier.(*T); ok {
			return content
		}
	}
	content := new(T)
	_ = json.Unmarshal(v.Content, content)
	v.decoded = append(v.decoded, content)
	return content
}
