// Package checks evaluates a scenario's selectors and claims on every version of every object.
//
// A [World] is the cluster as of one version. A [Watch] keeps one check up to date as that world moves on,
// and evaluates only the objects that a version can affect.
package checks

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
)

// World is the cluster as checks see it. It is not safe for concurrent use.
type World struct {
	kinds *Kinds
	// now is when the latest version or request was seen.
	now   time.Time
	state observe.State
	// lineage has every object that ever existed, so that ownership outlasts the owner.
	lineage map[types.UID]*relative
	// latest is the last object to have had each name.
	latest map[observe.Key]types.UID
	// changed has the kinds with a version since the start, and older those that had objects then.
	changed, older map[schema.GroupKind]bool

	// names are all that the run will remember objects as, and bindings those that it has so far.
	names    []string
	bindings map[string]Target
	watches  []*Watch
	// expressions and notes are the makings of Warnings.
	expressions []*expression
	notes       []string
}

// Target is a selected object, with what it takes to address it.
type Target struct {
	*observe.Version
	API Kind
}

// relative is an object's place in the graph of owner references.
type relative struct {
	key        observe.Key
	owners     []metav1.OwnerReference
	dependents map[types.UID]struct{}
}

// NewWorld returns a world that holds the given objects, and in which others may be remembered under names.
func NewWorld(kinds *Kinds, existing []*observe.Version, names []string) *World {
	w := &World{
		kinds:    kinds,
		lineage:  map[types.UID]*relative{},
		latest:   map[observe.Key]types.UID{},
		changed:  map[schema.GroupKind]bool{},
		names:    names,
		bindings: map[string]Target{},
	}
	for _, v := range existing {
		w.Apply(v)
	}
	w.older, w.changed = w.changed, map[schema.GroupKind]bool{}
	return w
}

// Get returns an object, or nil.
func (w *World) Get(key observe.Key) *observe.Version {
	return w.state.Get(key)
}

// Apply moves the world, and every open watch, on by one version.
func (w *World) Apply(v *observe.Version) {
	w.now, w.changed[v.Kind.GroupKind()] = v.At, true
	w.state.Apply(v)
	isNew := w.latest[v.Key()] != v.UID
	w.latest[v.Key()] = v.UID
	var heirs []*observe.Version
	if w.relate(v) || isNew {
		heirs = w.descendants(v.UID)
	}
	for _, watch := range w.watches {
		watch.apply(v, isNew, heirs)
	}
}

// ApplyRequest counts a request that was answered with a code.
func (w *World) ApplyRequest(request *faults.Request, code int, at time.Time) {
	w.now = at
	for _, watch := range w.watches {
		if watch.requests != nil {
			watch.requests.add(request, code)
			watch.judge()
		}
	}
}

// Bind remembers an object, as it is now, under a name.
func (w *World) Bind(name string, object Target) {
	w.bindings[name] = object
	for _, watch := range w.watches {
		if watch.uses(name) {
			watch.rescan()
		}
	}
}

// Kinds describes those that changed or were named, in the order of their priority.
func (w *World) Kinds() (kinds []trace.Kind) {
	wanted := maps.Clone(w.changed)
	for _, kind := range w.kinds.byName {
		wanted[kind.GroupKind()] = true
	}
	for version, r := range allResources(w.kinds.groups) {
		if kind := version.WithKind(r.Kind).GroupKind(); wanted[kind] {
			delete(wanted, kind)
			kinds = append(kinds, trace.Kind{Group: kind.Group, Kind: r.Kind, Resource: r.Name, ShortNames: r.ShortNames, Older: w.older[kind]})
		}
	}
	return kinds
}

// Warnings lists the reasons to doubt the checks made so far.
func (w *World) Warnings() []string {
	warnings := slices.Clone(w.notes)
	for _, e := range w.expressions {
		if doubt := e.doubt(); doubt != "" {
			warnings = append(warnings, doubt)
		}
	}
	return warnings
}

func (w *World) note(text string) {
	if !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

// relate records an object's owners, and reports whether they changed.
func (w *World) relate(v *observe.Version) bool {
	self := w.relative(v.UID)
	self.key = v.Key()
	sameOwner := func(a, b metav1.OwnerReference) bool { return a.UID == b.UID && a.Name == b.Name && a.Kind == b.Kind }
	if slices.EqualFunc(self.owners, v.OwnerReferences, sameOwner) {
		return false
	}
	for _, owner := range self.owners {
		delete(w.relative(owner.UID).dependents, v.UID)
	}
	self.owners = v.OwnerReferences
	for _, reference := range self.owners {
		owner := w.relative(reference.UID)
		if owner.dependents == nil {
			owner.dependents = map[types.UID]struct{}{}
		}
		owner.dependents[v.UID] = struct{}{}
	}
	return true
}

func (w *World) relative(uid types.UID) *relative {
	if w.lineage[uid] == nil {
		w.lineage[uid] = &relative{}
	}
	return w.lineage[uid]
}

// descendants returns the existing objects that uid owns, directly or not, oldest first.
func (w *World) descendants(uid types.UID) []*observe.Version {
	if len(w.lineage[uid].dependents) == 0 {
		return nil
	}
	var found []*observe.Version
	seen := map[types.UID]bool{uid: true}
	for queue := []types.UID{uid}; len(queue) > 0; queue = queue[1:] {
		for dependent := range maps.Keys(w.lineage[queue[0]].dependents) {
			if seen[dependent] {
				continue
			}
			seen[dependent] = true
			queue = append(queue, dependent)
			if v := w.state.Get(w.lineage[dependent].key); v != nil && v.UID == dependent {
				found = append(found, v)
			}
		}
	}
	slices.SortFunc(found, observe.OldestFirst)
	return found
}

// hasOwner reports whether wanted accepts a reference on the way up from an object.
//
// Ownership is transitive: a Deployment owns the pods of its ReplicaSets. It passes through owners that are
// gone, or "the pods of this Job are gone" would come true the moment that the Job was deleted.
func (w *World) hasOwner(object *observe.Object, wanted func(metav1.OwnerReference) bool) bool {
	// References may form a cycle. The chains are short, so a list serves as the set.
	seen := []types.UID{object.UID}
	for queue := slices.Clip(object.OwnerReferences); len(queue) > 0; queue = queue[1:] {
		reference := queue[0]
		if wanted(reference) {
			return true
		}
		if owner := w.lineage[reference.UID]; owner != nil && !slices.Contains(seen, reference.UID) {
			seen = append(seen, reference.UID)
			queue = append(queue, owner.owners...)
		}
	}
	return false
}

// refersTo reports whether a reference, held in a namespace, is to the named owner. When a name has been
// used more than once it means the latest object, so a recreated Job does not inherit the old one's pods.
func (w *World) refersTo(reference metav1.OwnerReference, namespace string, owner Kind, name string) bool {
	if reference.Kind != owner.Kind || name != "" && reference.Name != name {
		return false
	}
	if schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).Group != owner.Group {
		return false
	}
	if !owner.Namespaced {
		namespace = ""
	}
	latest, everSeen := w.latest[observe.Key{Kind: owner.GroupKind(), Namespace: namespace, Name: name}]
	return !everSeen || latest == reference.UID
}
