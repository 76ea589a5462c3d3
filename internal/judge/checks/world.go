// Package checks evaluates a scenario's selectors and claims on every version of every object.
//
// A [World] is the cluster as of one version. A [Watch] keeps one check up to date as that world moves on,
// and evaluates only the objects that a version can affect.
package checks

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
)

// World is the cluster as checks see it. It is not safe for concurrent use.
type World struct {
	kinds  *Kinds
	server Server
	// followed are the kinds whose content checks read, and preferred has the versions of custom ones.
	followed  []Kind
	preferred map[schema.GroupResource]string
	// now is when the latest version or request was seen.
	now   time.Time
	state observe.State
	// lineage has every object that ever existed, so that ownership outlasts the owner.
	lineage map[types.UID]*relative
	// latest is the last object to have had each name.
	latest     map[observe.Key]types.UID
	lastChange map[observe.Key]time.Time
	// labels has every value that each key has had on a kind, and crds the last version of each CRD.
	labels     map[schema.GroupKind]map[string]sets.Set[string]
	crds       map[string]*observe.Object
	crdSchemas map[*observe.Object]map[string]*builtin.Schema
	// changed has the kinds with a version since the start, and older those that had objects then.
	changed, older map[schema.GroupKind]bool

	// compiler knows every name that the run will remember an object as, and bindings has those so far.
	compiler func(string) (*expr.Expression, error)
	bindings map[string]Target
	watches  []*Watch
	notes    []string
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
func NewWorld(kinds *Kinds, server Server, existing []*observe.Version, names []string) *World {
	w := &World{
		kinds:      kinds,
		server:     server,
		preferred:  map[schema.GroupResource]string{},
		lineage:    map[types.UID]*relative{},
		latest:     map[observe.Key]types.UID{},
		changed:    map[schema.GroupKind]bool{},
		compiler:   expr.Compiler(append([]string{expr.Self, expr.OldSelf}, names...)...),
		labels:     map[schema.GroupKind]map[string]sets.Set[string]{},
		lastChange: map[observe.Key]time.Time{},
		crds:       map[string]*observe.Object{},
		crdSchemas: map[*observe.Object]map[string]*builtin.Schema{},
		bindings:   map[string]Target{},
	}
	for _, v := range existing {
		w.Apply(v)
	}
	w.older, w.changed = w.changed, map[schema.GroupKind]bool{}
	return w
}

// Get returns an object as it is stored, or nil.
func (w *World) Get(key observe.Key) *observe.Version {
	return w.state.Get(key)
}

// ChangedSince reports whether an object that a request may have written has had a version since a time.
func (w *World) ChangedSince(request *faults.Request, since time.Time) bool {
	for version, resource := range allResources(w.kinds.groups) {
		if version.Group != request.Group || resource.Name != request.Resource {
			continue
		}
		for key, at := range w.lastChange {
			// The name of a create may be a prefix, and a collection has none.
			if key.Kind == observe.StoredKind(version.WithKind(resource.Kind).GroupKind()) && key.Namespace == request.Namespace && strings.HasPrefix(key.Name, request.Name) && !at.Before(since) {
				return true
			}
		}
	}
	return false
}

// Apply moves the world, and every open watch, on by one version.
func (w *World) Apply(v *observe.Version) {
	w.now, w.changed[v.Kind.GroupKind()] = v.At, true
	w.state.Apply(v)
	w.server.Pass(v)
	w.learn(v)
	isNew := w.latest[v.Key()] != v.UID
	w.latest[v.Key()], w.lastChange[v.Key()] = v.UID, v.At
	var heirs []*observe.Version
	if w.relate(v) || isNew {
		heirs = w.descendants(v.UID)
	}
	for _, watch := range w.watches {
		watch.apply(v, isNew, heirs)
	}
}

// ApplyRequest counts a request.
func (w *World) ApplyRequest(call Call, at time.Time) {
	w.now = at
	for _, watch := range w.watches {
		if watch.requests != nil {
			watch.requests.add(call)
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

// Remembered returns the content of each remembered object that an expression uses, and whether one is a Secret.
func (w *World) Remembered(e *expr.Expression) (vars expr.Vars, hasSecret bool) {
	vars = expr.Vars{}
	for name, bound := range w.bindings {
		if e.Uses(name) {
			vars[name], hasSecret = bound.Content(), hasSecret || isSecret(bound.Object)
		}
	}
	return vars, hasSecret
}

// Kinds describes those that changed or were named, in the order of their priority.
func (w *World) Kinds() (kinds []trace.Kind) {
	wanted := maps.Clone(w.changed)
	for _, kind := range w.kinds.named {
		wanted[kind.GroupKind()] = true
	}
	for version, r := range allResources(w.kinds.groups) {
		if kind := version.WithKind(r.Kind).GroupKind(); wanted[kind] {
			delete(wanted, kind)
			names := namesOf(kind.Group, r)
			names.Older = w.older[observe.StoredKind(kind)]
			kinds = append(kinds, names)
		}
	}
	return kinds
}

// Notes lists what the reader of the checks made so far should know.
func (w *World) Notes() []string { return w.notes }

// learn keeps what tells a misspelt check from one that is right.
func (w *World) learn(v *observe.Version) {
	kind := v.Kind.GroupKind()
	if kind == observe.CRDKind {
		w.crds[v.Name] = v.Object
		delete(w.preferred, schema.ParseGroupResource(v.Name))
		w.redefine(v)
	}
	if w.labels[kind] == nil {
		w.labels[kind] = map[string]sets.Set[string]{}
	}
	for key, value := range v.Labels {
		if w.labels[kind][key] == nil {
			w.labels[kind][key] = sets.New[string]()
		}
		w.labels[kind][key].Insert(value)
	}
}

// Note adds to the notes.
func (w *World) Note(text string) {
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
	latest, everSeen := w.latest[observe.Key{Kind: owner.Stored(), Namespace: namespace, Name: name}]
	return !everSeen || latest == reference.UID
}
