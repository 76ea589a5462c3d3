package checks

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

// Server gives stored versions as the API server serves them. Its methods are those of a served.Reader.
type Server interface {
	Follow(resource schema.GroupVersionResource, stored schema.GroupKind)
	Read(stored *observe.Object, resource schema.GroupVersionResource) (*observe.Object, error)
	Pass(*observe.Version)
	Redefine(schema.GroupResource)
}

// readsContent reports whether a check looks at more of an object than what identifies it and its owners.
func readsContent(check scenarios.Check) bool {
	return check.Where != "" || check.As != "" || check.Condition != "" || check.Reason != "" || len(check.Match) > 0 || check.CEL != ""
}

// Anticipate has the objects that a check will read gathered from now on, so that it has them also if the
// API server is down by its turn. A kind that is not known yet is left until then.
func (w *World) Anticipate(check scenarios.Check) {
	name, _, _ := strings.Cut(check.Object, "/")
	if !readsContent(check) || name == "" {
		return
	}
	if kind, found := w.kinds.lookUp(name); found {
		w.follow(kind)
	}
}

func (w *World) follow(kind Kind) {
	if !slices.Contains(w.followed, kind) {
		w.followed = append(w.followed, kind)
	}
	w.server.Follow(w.asServed(kind).Resource, kind.Stored())
}

// Gather reads ahead of an outage all that checks may want during it: the objects that exist, and the versions
// that the world has still to see. With onlyConverted it leaves out those that need no conversion.
func (w *World) Gather(coming []*observe.Version, onlyConverted bool) {
	for _, kind := range w.followed {
		kind = w.asServed(kind)
		for _, v := range slices.Concat(w.state.List(kind.Stored()), coming) {
			if v.Deleted || v.Key().Kind != kind.Stored() || onlyConverted && v.Kind == kind.GroupVersionKind {
				continue
			}
			if _, err := w.server.Read(v.Object, kind.Resource); err != nil {
				// The check that needs it reports this.
				break
			}
		}
	}
}

// asServed gives a custom kind that was named without a version the one that kubectl would choose now.
func (w *World) asServed(kind Kind) Kind {
	if kind.pinned {
		return kind
	}
	resource := kind.Resource.GroupResource()
	preferred, known := w.preferred[resource]
	if !known {
		preferred = preferredVersion(w.crds[resource.String()])
		w.preferred[resource] = preferred
	}
	if preferred != "" {
		kind.Version, kind.Resource.Version = preferred, preferred
	}
	return kind
}

// preferredVersion is the first in the API server's discovery, and "" without a CRD.
func preferredVersion(crd *observe.Object) (preferred string) {
	if crd == nil {
		return ""
	}
	spec, _ := crd.Content()["spec"].(map[string]any)
	versions, _ := spec["versions"].([]any)
	for _, item := range versions {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if fields["served"] == true && (preferred == "" || version.CompareKubeAwareVersionStrings(name, preferred) > 0) {
			preferred = name
		}
	}
	return preferred
}

// redefine takes a version of a CRD. A new spec changes how objects are served, with no new version of theirs.
func (w *World) redefine(crd *observe.Version) {
	resource := schema.ParseGroupResource(crd.Name)
	if !crd.Deleted && crd.Previous != nil && crd.Previous.Generation != crd.Generation && crd.DeletionTimestamp == nil {
		w.server.Redefine(resource)
		for _, watch := range w.watches {
			if watch.selector != nil && watch.selector.scope().Kind.Resource.GroupResource() == resource {
				watch.rescan()
			}
		}
	}
	for _, kind := range w.followed {
		if kind.Resource.GroupResource() == resource {
			w.follow(kind)
		}
	}
}

// serve returns a version as it is served as a kind. The one before it is left out unless withPrevious is set.
func (w *World) serve(v *observe.Version, kind Kind, withPrevious bool) (served *observe.Version, err error) {
	w.follow(kind)
	served = &observe.Version{At: v.At}
	if served.Object, err = w.server.Read(v.Object, kind.Resource); err == nil && withPrevious && v.Previous != nil {
		served.Previous, err = w.server.Read(v.Previous, kind.Resource)
	}
	return served, err
}

// Reread tries again what the open watches could not read.
func (w *World) Reread() {
	for _, watch := range w.watches {
		watch.reread(true)
	}
}
