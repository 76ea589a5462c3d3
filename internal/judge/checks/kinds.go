package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/reports/trace"
)

// Kind is a resolved resource name.
type Kind struct {
	schema.GroupVersionKind
	Resource   schema.GroupVersionResource
	Namespaced bool
	// pinned is set if the name included the version. Otherwise that is the preferred one.
	pinned bool
}

// Stored is the kind under which the world has the objects.
func (k Kind) Stored() schema.GroupKind { return observe.StoredKind(k.GroupKind()) }

// Discover asks the API server what it serves.
type Discover func(context.Context) ([]*restmapper.APIGroupResources, error)

// Kinds resolves resource names as kubectl does. It asks the API server again only for a name that it does
// not know, so checks go on working while the API server is down. It is not safe for concurrent use.
type Kinds struct {
	discover Discover
	declared []apiextensionsv1.CustomResourceDefinitionSpec
	groups   []*restmapper.APIGroupResources
	// names and served have an entry for each version of each resource, in the order of their priority.
	names  []builtin.Served
	served []Kind
	// named has what names have meant since the last refresh.
	named map[string]Kind
}

// NewKinds knows what the API server serves, and also the kinds of the given CRDs, which it will serve later.
func NewKinds(ctx context.Context, discover Discover, crds []apiextensionsv1.CustomResourceDefinitionSpec) (*Kinds, error) {
	k := &Kinds{discover: discover, declared: crds}
	return k, k.refresh(ctx)
}

func (k *Kinds) refresh(ctx context.Context) error {
	groups, err := k.discover(ctx)
	if err != nil {
		return fmt.Errorf("asking the API server for its kinds: %w", err)
	}
	k.groups = groups
	for _, crd := range k.declared {
		k.declare(crd)
	}
	k.names = nil
	k.served = nil
	k.named = map[string]Kind{}
	for version, r := range allResources(k.groups) {
		k.names = append(k.names, builtin.Served{Kind: namesOf(version.Group, r), Version: version.Version})
		k.served = append(k.served, Kind{GroupVersionKind: version.WithKind(r.Kind), Resource: version.WithResource(r.Name), Namespaced: r.Namespaced})
	}
	return nil
}

func namesOf(group string, r metav1.APIResource) trace.Kind {
	names := trace.Kind{Group: group, Kind: r.Kind, Resource: r.Name, ShortNames: r.ShortNames}
	if !strings.EqualFold(r.SingularName, r.Kind) {
		names.Singular = r.SingularName
	}
	return names
}

// Named resolves a name such as "po", "job" or "workloads.kueue.x-k8s.io".
func (k *Kinds) Named(ctx context.Context, name string) (Kind, error) {
	if kind, known := k.named[name]; known {
		return kind, nil
	}
	kind, found := k.lookUp(name)
	if !found {
		if err := k.refresh(ctx); err != nil {
			return Kind{}, err
		}
		kind, found = k.lookUp(name)
	}
	if !found {
		return Kind{}, badinput.Errorf("the cluster has no kind %q%s", name, spelling.Hint(name, k.resourceNames()))
	}
	k.named[name] = kind
	return kind, nil
}

// Of resolves the apiVersion and kind of a manifest.
func (k *Kinds) Of(ctx context.Context, gvk schema.GroupVersionKind) (Kind, error) {
	// As in client-go's mapper, the kind may also be in lower case. The API server then says what is wrong.
	fits := func(kind Kind) bool {
		return kind.GroupVersion() == gvk.GroupVersion() && (kind.Kind == gvk.Kind || strings.ToLower(kind.Kind) == gvk.Kind)
	}
	if !slices.ContainsFunc(k.served, fits) {
		if err := k.refresh(ctx); err != nil {
			return Kind{}, err
		}
	}
	index := slices.IndexFunc(k.served, fits)
	if index < 0 {
		return Kind{}, badinput.Errorf("the cluster has no kind %q in %s%s", gvk.Kind, gvk.GroupVersion(), k.suggestKind(gvk))
	}
	kind := k.served[index]
	kind.GroupVersionKind = gvk
	kind.pinned = true
	return kind, nil
}

func (k *Kinds) lookUp(name string) (Kind, bool) {
	index, versioned := builtin.Resolve(k.names, name)
	if index < 0 {
		return Kind{}, false
	}
	kind := k.served[index]
	kind.pinned = versioned
	return kind, true
}

// declare adds what the API server will serve for a CRD.
func (k *Kinds) declare(crd apiextensionsv1.CustomResourceDefinitionSpec) {
	resource := metav1.APIResource{
		Name: crd.Names.Plural, SingularName: crd.Names.Singular, ShortNames: crd.Names.ShortNames,
		Kind: crd.Names.Kind, Namespaced: crd.Scope == apiextensionsv1.NamespaceScoped,
	}
	for _, version := range crd.Versions {
		if version.Served {
			served := schema.GroupVersion{Group: crd.Group, Version: version.Name}
			k.add(served, resource)
			if version.Subresources != nil && version.Subresources.Status != nil {
				k.add(served, metav1.APIResource{Name: resource.Name + "/status", Kind: resource.Kind, Namespaced: resource.Namespaced})
			}
		}
	}
}

func (k *Kinds) add(version schema.GroupVersion, resource metav1.APIResource) {
	index := slices.IndexFunc(k.groups, func(g *restmapper.APIGroupResources) bool { return g.Group.Name == version.Group })
	listed := metav1.GroupVersionForDiscovery{GroupVersion: version.String(), Version: version.Version}
	if index < 0 {
		index = len(k.groups)
		k.groups = append(k.groups, &restmapper.APIGroupResources{
			Group:              metav1.APIGroup{Name: version.Group, PreferredVersion: listed},
			VersionedResources: map[string][]metav1.APIResource{},
		})
	}
	group := k.groups[index]
	if !slices.Contains(group.Group.Versions, listed) {
		group.Group.Versions = append(group.Group.Versions, listed)
	}
	served := group.VersionedResources[version.Version]
	if !slices.ContainsFunc(served, func(r metav1.APIResource) bool { return r.Name == resource.Name }) {
		group.VersionedResources[version.Version] = append(served, resource)
	}
}

func (k *Kinds) resourceNames() []string {
	var names []string
	for version, resource := range allResources(k.groups) {
		for _, name := range []string{resource.Name, strings.ToLower(resource.Kind)} {
			names = append(names, name, schema.GroupResource{Group: version.Group, Resource: name}.String())
		}
	}
	return names
}

func (k *Kinds) suggestKind(gvk schema.GroupVersionKind) string {
	var kinds, versions []string
	for version, resource := range allResources(k.groups) {
		kinds = append(kinds, resource.Kind)
		if resource.Kind == gvk.Kind {
			versions = append(versions, version.String())
		}
	}
	if len(versions) > 0 {
		return "; it has one in " + strings.Join(versions, " and ")
	}
	return spelling.Hint(gvk.Kind, kinds)
}

// allResources yields the resources, without subresources, in the order of their priority. An API server lists the
// core group first, and a group's preferred version first.
func allResources(groups []*restmapper.APIGroupResources) func(func(schema.GroupVersion, metav1.APIResource) bool) {
	return func(yield func(schema.GroupVersion, metav1.APIResource) bool) {
		for _, group := range groups {
			for _, version := range group.Group.Versions {
				gv := schema.GroupVersion{Group: group.Group.Name, Version: version.Version}
				for _, resource := range group.VersionedResources[version.Version] {
					if !strings.Contains(resource.Name, "/") && !yield(gv, resource) {
						return
					}
				}
			}
		}
	}
}
