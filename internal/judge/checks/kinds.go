package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/spelling"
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
	mapper   meta.RESTMapper
	byName   map[string]Kind
	byKind   map[schema.GroupVersionKind]Kind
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
	k.mapper = restmapper.NewShortcutExpander(restmapper.NewDiscoveryRESTMapper(k.groups), discovered{groups: k.groups}, nil)
	k.byName, k.byKind = map[string]Kind{}, map[schema.GroupVersionKind]Kind{}
	return nil
}

// Named resolves a name such as "po", "job" or "workloads.kueue.x-k8s.io".
func (k *Kinds) Named(ctx context.Context, name string) (Kind, error) {
	if kind, ok := k.byName[name]; ok {
		return kind, nil
	}
	kind, err := k.refreshingOnMiss(ctx, func() (Kind, error) { return k.lookUp(strings.ToLower(name)) })
	switch {
	case meta.IsNoMatchError(err):
		return Kind{}, badinput.Errorf("the cluster has no kind %q%s", name, spelling.Hint(name, k.resourceNames()))
	case meta.IsAmbiguousError(err):
		return Kind{}, badinput.Errorf("%q is ambiguous: %v", name, err)
	case err != nil:
		return Kind{}, err
	}
	k.byName[name] = kind
	return kind, nil
}

// Of resolves the apiVersion and kind of a manifest.
func (k *Kinds) Of(ctx context.Context, gvk schema.GroupVersionKind) (Kind, error) {
	if kind, ok := k.byKind[gvk]; ok {
		return kind, nil
	}
	kind, err := k.refreshingOnMiss(ctx, func() (Kind, error) { return k.mapped(gvk, true) })
	if meta.IsNoMatchError(err) {
		return Kind{}, badinput.Errorf("the cluster has no kind %q in %s%s", gvk.Kind, gvk.GroupVersion(), k.suggestKind(gvk))
	} else if err != nil {
		return Kind{}, err
	}
	k.byKind[gvk] = kind
	return kind, nil
}

func (k *Kinds) refreshingOnMiss(ctx context.Context, find func() (Kind, error)) (Kind, error) {
	if kind, err := find(); !meta.IsNoMatchError(err) {
		return kind, err
	}
	if err := k.refresh(ctx); err != nil {
		return Kind{}, err
	}
	return find()
}

// lookUp tries resource.version.group before resource.group.
func (k *Kinds) lookUp(name string) (Kind, error) {
	versioned, grouped := schema.ParseResourceArg(name)
	if versioned != nil {
		if gvk, err := k.mapper.KindFor(*versioned); err == nil {
			return k.mapped(gvk, true)
		}
	}
	gvk, err := k.mapper.KindFor(grouped.WithVersion(""))
	if err != nil {
		return Kind{}, err
	}
	return k.mapped(gvk, false)
}

func (k *Kinds) mapped(gvk schema.GroupVersionKind, pinned bool) (Kind, error) {
	mapping, err := k.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return Kind{}, err
	}
	return Kind{
		GroupVersionKind: gvk, Resource: mapping.Resource,
		Namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace, pinned: pinned,
	}, nil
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

// allResources yields the resources, without subresources, in the order of their priority.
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

// discovered answers the one question that client-go's short-name expander asks, without a request.
type discovered struct {
	discovery.DiscoveryInterface
	groups []*restmapper.APIGroupResources
}

func (d discovered) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	var lists []*metav1.APIResourceList
	for _, group := range d.groups {
		for _, version := range group.Group.Versions {
			lists = append(lists, &metav1.APIResourceList{
				GroupVersion: version.GroupVersion, APIResources: group.VersionedResources[version.Version],
			})
		}
	}
	return nil, lists, nil
}
