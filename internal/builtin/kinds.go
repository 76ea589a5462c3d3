package builtin

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lockstep/lockstep/reports/trace"
)

// Kind is a kind that client-go knows.
type Kind struct {
	schema.GroupKind
	Resource string
	// Stable says that it has a version which every cluster serves.
	Stable bool
	// Schemas returns that of each version. It takes some work, and does it once.
	Schemas func() map[string]*Schema
}

var kinds = sync.OnceValue(func() []Kind {
	versions := map[schema.GroupKind][]schema.GroupVersionKind{}
	known := scheme.Scheme.AllKnownTypes()
	for gvk, t := range known {
		isSubresource := slices.Contains([]string{"Scale", "Eviction", "TokenRequest"}, gvk.Kind)
		if reflect.PointerTo(t).Implements(reflect.TypeFor[metav1.Object]()) && !isSubresource {
			versions[gvk.GroupKind()] = append(versions[gvk.GroupKind()], gvk)
		}
	}
	var all []Kind
	for kind, gvks := range versions {
		slices.SortFunc(gvks, func(a, b schema.GroupVersionKind) int {
			return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		// The rule holds for every built-in kind.
		resource, _ := meta.UnsafeGuessKindToResource(gvks[0])
		all = append(all, Kind{kind, resource.Resource, len(gvks[0].Version) == len("v1"), sync.OnceValue(func() map[string]*Schema {
			schemas := map[string]*Schema{}
			for _, gvk := range gvks {
				schemas[gvk.Version] = ofTypes{}.schema(known[gvk])
			}
			return schemas
		})})
	}
	slices.SortFunc(all, func(a, b Kind) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	return all
})

// Lookup finds a kind by its group and its name.
func Lookup(wanted schema.GroupKind) (Kind, bool) {
	if i := slices.IndexFunc(kinds(), func(k Kind) bool { return k.GroupKind == wanted }); i >= 0 {
		return kinds()[i], true
	}
	return Kind{}, false
}

// Named finds the kind that "job", "jobs" or "jobs.batch" means in any cluster. Short names need a cluster.
func Named(name string) (Kind, bool) {
	found, _ := Find(stableKinds(), name)
	return Lookup(schema.GroupKind{Group: found.Group, Kind: found.Kind})
}

var stableKinds = sync.OnceValue(func() (stable []trace.Kind) {
	for _, k := range kinds() {
		if k.Stable {
			stable = append(stable, trace.Kind{Group: k.Group, Kind: k.Kind, Resource: k.Resource})
		}
	}
	return stable
})
