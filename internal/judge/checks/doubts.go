package checks

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"

	"github.com/lockstep/lockstep/scenarios"
)

// Exercise says how far a check was put to the test. Most doubts are about one that holds for want of something.
type Exercise struct {
	// Doubt is a sign that it cannot work as it is written, and Unused says that nothing came its way.
	Doubt, Unused string
	// Absent are words of the status of Kind whose absence satisfies it.
	Kind   string
	Absent []builtin.Word
}

// Exercise is for a check that has held, as a never or otherwise.
func (w *Watch) Exercise(asNever bool) (e Exercise) {
	none := w.check.Count != nil && *w.check.Count == 0
	byAbsence := asNever != none
	if w.requests != nil {
		if byAbsence {
			e.Doubt = w.requests.doubt()
		}
		return e
	}
	if name := w.selector.unbound(); name != "" {
		return Exercise{Unused: fmt.Sprintf("no step remembered an object as %q", name)}
	}
	w.closeHarmlessGaps(asNever)
	// has() of a field that cannot exist is false for ever, and its negation true.
	e.Doubt = w.misfitInCEL()
	if unseen := w.Unseen(); unseen != "" {
		e.Doubt = cmp.Or(e.Doubt, unseen+"; let the API server serve it before the object changes again and before the run ends")
	}
	if !byAbsence {
		return e
	}
	scope := w.selector.scope()
	e.Doubt = cmp.Or(e.Doubt, w.selector.where.doubt(), w.claims.cel.doubt())
	e.Kind, e.Absent = scope.Kind.Kind, w.words()
	if w.everSelected {
		return e
	}
	e.Doubt = cmp.Or(e.Doubt, w.selector.slip())
	// Without claims, a check forbids the objects themselves.
	forbids := w.claims.isEmpty() && (w.check.Count == nil || *w.check.Count <= 1)
	// "None is unhealthy" has no word in it that could be wrong.
	isSweeping := reflect.DeepEqual(w.check, scenarios.Check{Selector: scenarios.Selector{Object: w.check.Object, Namespace: w.check.Namespace}, Healthy: new(false), Count: w.check.Count})
	if !forbids && (!isSweeping || scope.Name != "") && (asNever || len(w.world.namesOf(scope.Kind.Stored())) == 0 || scope.Name != "" && !slices.Contains(w.world.namesOf(scope.Kind.Stored()), scope.Name)) {
		e.Unused = "it selected no object; to forbid one, select it and assert nothing"
	}
	return e
}

// namesOf returns every name that an object of the kind has had, in any namespace.
func (w *World) namesOf(kind schema.GroupKind) (names []string) {
	for key := range w.latest {
		if key.Kind == kind {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// slip looks for a name in a selector that has selected nothing, and that is not what was meant.
func (s *selector) slip() string {
	scope := s.scope()
	kind := scope.Kind.Stored()
	if meant := spelling.Slip(scope.Name, s.world.namesOf(kind)); meant != "" {
		return fmt.Sprintf("there never was a %s %q; did you mean %q?", strings.ToLower(kind.Kind), scope.Name, meant)
	}
	if namespaces := s.world.namesOf(schema.GroupKind{Kind: "Namespace"}); scope.Namespace != "" && len(namespaces) > 0 && !slices.Contains(namespaces, scope.Namespace) {
		return fmt.Sprintf("there never was a namespace %q%s", scope.Namespace, spelling.Hint(scope.Namespace, namespaces))
	}
	if owners := s.world.namesOf(s.owner.kind.Stored()); s.owner.name != "" && !slices.Contains(owners, s.owner.name) {
		return fmt.Sprintf("there never was the owner %s%s", s.OwnedBy, spelling.Hint(s.owner.name, owners))
	}
	known := s.world.labels[kind]
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		if meant := spelling.Slip(key, slices.Sorted(maps.Keys(known))); meant != "" {
			return fmt.Sprintf("nothing had the label %q; did you mean %q?", key, meant)
		}
		if meant := spelling.Slip(s.Labels[key], sets.List(known[key])); meant != "" {
			return fmt.Sprintf("nothing had the label %s=%s; did you mean %q?", key, s.Labels[key], meant)
		}
	}
	return ""
}

func (w *Watch) readings() []expr.Reading {
	return slices.Concat(w.selector.where.readings(), w.claims.cel.readings())
}

// misfitInCEL looks for a field that the kind lacks, and for a comparison with a word that the field cannot hold.
func (w *Watch) misfitInCEL() string {
	for _, reading := range w.readings() {
		try := func(all builtin.Schemas) *builtin.Mismatch { return all.Path(reading.Path, reading.Equals...) }
		if found := try(w.schemas()); found != nil {
			return "its CEL reads " + found.Error() + w.inOtherVersion(try)
		}
	}
	return ""
}

// words returns those that the check looks for in a status.
func (w *Watch) words() (words []builtin.Word) {
	if want := w.claims.condition; want.kind != "" {
		words = append(words, builtin.Word{Key: "type", Text: want.kind, AnyCase: true})
	}
	add := func(key, text string) {
		if text != "" && slices.Contains(builtin.WordKeys, key) {
			words = append(words, builtin.Word{Key: key, Text: text})
		}
	}
	add("reason", w.claims.condition.reason)
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case string:
			add(key, value)
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				visit(name, value[name])
			}
		}
	}
	subset, _ := w.claims.match.(map[string]any)
	visit("", subset["status"])
	for _, reading := range w.readings() {
		for _, text := range reading.Equals {
			if len(reading.Path) > 1 && reading.Path[0] == "status" {
				add(reading.Path[len(reading.Path)-1], text)
			}
		}
	}
	return words
}
