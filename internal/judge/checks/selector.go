package checks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	defaultNamespace = metav1.NamespaceDefault
	lacksLabels      = "lacks the labels"
)

// reference is the value of "object" or "ownedBy": a kind with an optional name, or a remembered object.
type reference struct {
	kind       Kind
	name       string
	remembered string
}

func (w *World) parseReference(ctx context.Context, text string) (reference, error) {
	if name, ok := strings.CutPrefix(text, "$"); ok {
		return reference{remembered: name}, nil
	}
	resource, name, _ := strings.Cut(text, "/")
	kind, err := w.kinds.Named(ctx, resource)
	return reference{kind: kind, name: name}, err
}

// selector is a compiled [scenarios.Selector]. Its limit is the Watch's to apply.
type selector struct {
	scenarios.Selector
	world         *World
	object, owner reference
	where         *expression
}

func (w *World) newSelector(ctx context.Context, spec scenarios.Selector) (s *selector, err error) {
	s = &selector{Selector: spec, world: w}
	if s.object, err = w.parseReference(ctx, spec.Object); err != nil {
		return nil, err
	}
	if spec.OwnedBy != "" {
		if s.owner, err = w.parseReference(ctx, spec.OwnedBy); err != nil {
			return nil, fmt.Errorf("ownedBy: %w", err)
		}
	}
	s.where, err = w.compile("where", spec.Where)
	return s, err
}

// unbound returns a name that the selector needs, and under which nothing is remembered yet.
func (s *selector) unbound() string {
	for _, name := range []string{s.object.remembered, s.owner.remembered} {
		if _, bound := s.world.bindings[name]; name != "" && !bound {
			return name
		}
	}
	return ""
}

// Scope is the part of the API that a selector looks at.
type Scope struct {
	Kind Kind
	// Namespace is empty for all, and for a kind without namespaces. Name is empty for any.
	Namespace, Name string
}

func (s *selector) scope() Scope {
	if bound, ok := s.world.bindings[s.object.remembered]; ok {
		return Scope{Kind: s.world.asServed(bound.API), Namespace: bound.Namespace, Name: bound.Name}
	}
	scope := Scope{Kind: s.world.asServed(s.object.kind), Name: s.object.name}
	if scope.Kind.Namespaced && s.Namespace != scenarios.AllNamespaces {
		var ownersNamespace string
		if owner, ok := s.world.bindings[s.owner.remembered]; ok {
			ownersNamespace = owner.Namespace
		}
		scope.Namespace = cmp.Or(s.Namespace, ownersNamespace, defaultNamespace)
	}
	return scope
}

// whyNotAsStored says what keeps an object of the selector's kind from being selected, as far as any form of it
// tells, and is "" if nothing does. The cheap tests come first.
func (s *selector) whyNotAsStored(v *observe.Version) string {
	scope := s.scope()
	switch {
	case scope.Name != "" && v.Name != scope.Name:
		return "has another name"
	case scope.Namespace != "" && v.Namespace != scope.Namespace:
		return "is in another namespace"
	case s.object.remembered != "" && v.UID != s.world.bindings[s.object.remembered].UID:
		return "is a new object with the same name"
	case v.Kind == scope.Kind.GroupVersionKind && !s.hasLabels(v.Object):
		return lacksLabels
	case s.OwnedBy != "" && !s.isOwned(v.Object):
		return "is not owned by " + s.OwnedBy
	}
	return ""
}

// whyNotByContent is the rest of the selector, for the object as it is served.
func (s *selector) whyNotByContent(v *observe.Version) string {
	switch {
	case !s.hasLabels(v.Object):
		return lacksLabels
	case s.where != nil:
		return s.where.whyNot(v)
	}
	return ""
}

func (s *selector) hasLabels(object *observe.Object) bool {
	for key, want := range s.Labels {
		if got, ok := object.Labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}

func (s *selector) isOwned(object *observe.Object) bool {
	return s.world.hasOwner(object, func(reference metav1.OwnerReference) bool {
		if s.owner.remembered != "" {
			return reference.UID == s.world.bindings[s.owner.remembered].UID
		}
		return s.world.refersTo(reference, object.Namespace, s.owner.kind, s.owner.name)
	})
}

// namesOwner reports whether ownedBy spells out this object's kind and name.
func (s *selector) namesOwner(object *observe.Object) bool {
	return s.owner.name == object.Name && s.owner.kind.Stored() == object.Key().Kind
}
