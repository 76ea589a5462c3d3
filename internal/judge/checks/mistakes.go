package checks

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"
)

// Mistake returns what is provably wrong with the check, as bad input. Whole says that the run played every
// step, and so has every kind that it will have.
func (w *Watch) Mistake(ctx context.Context, whole bool) error {
	switch {
	case w.requests != nil && !w.requests.hasMatched():
		return w.world.kinds.CheckMatcher(ctx, w.check.Request.RequestMatcher, whole)
	case w.requests != nil || w.selector.unbound() != "":
		return nil
	}
	if found := w.schemas().Match(w.claims.match); found != nil {
		return badinput.Errorf("match.%v%s", found, w.inOtherVersion(func(all builtin.Schemas) *builtin.Mismatch { return all.Match(w.claims.match) }))
	}
	if found := w.schemas().Condition(w.claims.condition.kind, w.claims.condition.reason); found != nil {
		return badinput.Errorf("%v", found)
	}
	return nil
}

// schemas are those of the versions in which the check has seen objects, or else would.
func (w *Watch) schemas() (asked builtin.Schemas) {
	all, versions := w.schemasByVersion(), w.versions
	if len(versions) == 0 {
		versions = []string{w.selector.scope().Kind.Version}
	}
	for _, version := range versions {
		asked = append(asked, all[version])
	}
	return asked
}

// schemasByVersion is empty, which allows anything, for a kind that is neither client-go's nor a CRD's.
func (w *Watch) schemasByVersion() map[string]*builtin.Schema {
	kind := w.selector.scope().Kind
	if w.otherKind {
		return nil
	}
	if known, found := builtin.Lookup(kind.GroupKind()); found {
		return known.Schemas()
	}
	if crd := w.world.crds[kind.Resource.GroupResource().String()]; crd != nil {
		if w.world.crdSchemas[crd] == nil {
			w.world.crdSchemas[crd] = builtin.SchemasOfCRD(crd.Content())
		}
		return w.world.crdSchemas[crd]
	}
	return nil
}

// inOtherVersion suggests a version that is served, and in which there is no mismatch.
func (w *Watch) inOtherVersion(try func(builtin.Schemas) *builtin.Mismatch) string {
	all, asked := w.schemasByVersion(), w.selector.scope().Kind.Resource
	for _, version := range slices.Sorted(maps.Keys(all)) {
		name := strings.Join([]string{asked.Resource, version, asked.Group}, ".")
		if _, served := w.world.kinds.lookUp(name); served && try(builtin.Schemas{all[version]}) == nil {
			return fmt.Sprintf(" (that is in %s; %s has it)", asked.Version, name)
		}
	}
	return ""
}

// CheckMatcher returns bad input if a matcher that has matched nothing names a resource which does not exist.
func (k *Kinds) CheckMatcher(ctx context.Context, matcher faults.RequestMatcher, whole bool) error {
	resources := []string{matcher.Resource}
	if where, err := expr.CompileRequest(matcher.Where); err == nil {
		for _, reading := range expr.Conjunctions(where)[0] {
			if reading.Path[0] == "resource" && !reading.Negated {
				resources = append(resources, reading.Equals...)
			}
		}
	}
	for _, resource := range resources {
		if k.serves(resource) || k.refresh(ctx) != nil || k.serves(resource) {
			continue
		}
		// A controller may yet have brought the resource, had the run gone on.
		if hint := spelling.Hint(resource, k.servedNames()); whole || hint != "" {
			return badinput.Errorf("the cluster has no resource %q%s", resource, hint)
		}
	}
	return nil
}

// servedNames spells each resource and subresource with and without its group.
func (k *Kinds) servedNames() (names []string) {
	for _, group := range k.groups {
		for _, version := range group.Group.Versions {
			for _, resource := range group.VersionedResources[version.Version] {
				plural, _, _ := strings.Cut(resource.Name, "/")
				qualified := schema.GroupResource{Group: group.Group.Name, Resource: plural}.String()
				names = append(names, resource.Name, qualified+resource.Name[len(plural):])
			}
		}
	}
	return names
}

func (k *Kinds) serves(resource string) bool {
	return resource == "" || resource == faults.PodCalls || slices.ContainsFunc(k.servedNames(), func(name string) bool {
		matches, _ := path.Match(strings.TrimSuffix(resource, "/*"), name) // its only special character is the star
		return matches
	})
}
