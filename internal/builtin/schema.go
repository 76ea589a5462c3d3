package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/lockstep/lockstep/internal/spelling"
)

// Schema says which fields a value can have. A nil Schema allows anything.
type Schema struct {
	shape  shape
	fields map[string]*Schema
	// items describes the items of a list, or the values of a map.
	items *Schema
	// values says what a scalar can be.
	values values
}

type shape string

const (
	object     shape = "a map of fields"
	dictionary shape = "a map"
	list       shape = "a list"
	scalar     shape = "a single value"
)

// Mismatch is a part of a match, or of an expression, that no object can have.
type Mismatch struct{ Path, Problem string }

func (m *Mismatch) Error() string { return m.Path + ": " + m.Problem }

// Schemas are those of the versions of one kind. What fits any of them fits.
type Schemas []*Schema

// AnyVersion returns all the schemas, that of the preferred version first.
func AnyVersion(byVersion map[string]*Schema) (all Schemas) {
	for _, name := range slices.SortedFunc(maps.Keys(byVersion), func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) }) {
		all = append(all, byVersion[name])
	}
	return all
}

// Match returns the first part of a subset of an object that does not fit, or nil.
func (all Schemas) Match(subset any) *Mismatch {
	return all.any(func(s *Schema) *Mismatch { return s.match("", subset) })
}

// Condition is Match for the type of a status condition, in any case, and its reason. Either may be "".
func (all Schemas) Condition(conditionType, reason string) *Mismatch {
	return all.any(func(s *Schema) *Mismatch {
		condition := s.child("status").child("conditions")
		if condition == nil || condition.shape != list {
			return nil
		}
		return cmp.Or(
			condition.items.child("type").ignoringCase().match("condition", conditionType),
			condition.items.child("reason").match("reason", reason))
	})
}

// child returns nil for a field that is not described.
func (s *Schema) child(name string) *Schema {
	if s == nil {
		return nil
	}
	return s.fields[name]
}

// Path is Match for the way to one field, and the words that it is compared with. The step "[]" leads to any item.
func (all Schemas) Path(steps []string, words ...string) *Mismatch {
	return all.any(func(s *Schema) (found *Mismatch) {
		path := ""
		for _, step := range steps {
			switch {
			case s == nil || step == "[]" && s.shape != list:
				return nil
			case step == "[]":
				s, path = s.items, path+step
			default:
				path = join(path, step)
				if s, found = s.field(path, step); found != nil {
					return found
				}
			}
		}
		for _, word := range words {
			if s != nil && s.values.isText {
				found = cmp.Or(found, s.match(path, word))
			}
		}
		return found
	})
}

func (all Schemas) any(try func(*Schema) *Mismatch) (first *Mismatch) {
	for _, s := range all {
		found := try(s)
		if found == nil {
			return nil
		}
		first = cmp.Or(first, found)
	}
	return first
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func (s *Schema) field(path, name string) (*Schema, *Mismatch) {
	child, known := s.fields[name]
	switch {
	case s.shape == dictionary:
		return s.items, nil
	case s.shape != object:
		return nil, &Mismatch{path, "there is no such field in " + string(s.shape)}
	case !known:
		return nil, &Mismatch{path, spelling.Unknown("field", name, slices.Sorted(maps.Keys(s.fields)))}
	}
	return child, nil
}

func (s *Schema) match(path string, value any) *Mismatch {
	if s == nil || value == nil {
		return nil
	}
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	if isList != (s.shape == list) || isMap != (s.shape == object || s.shape == dictionary) {
		return &Mismatch{path, "must be " + string(s.shape)}
	}
	if problem := s.values.refuse(value); problem != "" {
		return &Mismatch{path, problem}
	}
	for i, item := range items {
		if found := s.items.match(fmt.Sprintf("%s[%d]", path, i), item); found != nil {
			return found
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		child, found := s.field(join(path, name), name)
		if found = cmp.Or(found, child.match(join(path, name), fields[name])); found != nil {
			return found
		}
	}
	return nil
}

// ofTypes reads the JSON form of Go types. Some refer to themselves.
type ofTypes map[reflect.Type]*Schema

func (known ofTypes) schema(t reflect.Type) *Schema {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if s, seen := known[t]; seen || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
		return s
	}
	s := &Schema{shape: scalar, values: valuesOfType(t)}
	known[t] = s
	switch kind := t.Kind(); {
	case kind == reflect.Struct:
		s.shape, s.fields = object, map[string]*Schema{}
		known.addFields(s, t)
		if strings.HasSuffix(t.Name(), "Condition") && s.fields["type"] != nil {
			s.fields["type"] = &Schema{shape: scalar, values: conditionTypes}
		}
	case kind == reflect.Map:
		s.shape, s.items = dictionary, known.schema(t.Elem())
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		s.shape, s.items = list, known.schema(t.Elem())
	}
	return s
}

func (known ofTypes) addFields(s *Schema, t reflect.Type) {
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			known.addFields(s, field.Type)
		} else if name != "" && name != "-" {
			s.fields[name] = known.schema(field.Type)
		}
	}
}

// SchemasOfCRD returns that of each version. It reads a CustomResourceDefinition in v1, or in v1beta1, in which it is stored.
func SchemasOfCRD(crd map[string]any) map[string]*Schema {
	all := map[string]*Schema{}
	spec, _ := crd["spec"].(map[string]any)
	versions, _ := spec["versions"].([]any)
	for _, version := range versions {
		fields, _ := version.(map[string]any)
		validation, own := fields["schema"].(map[string]any)
		if !own {
			validation, _ = spec["validation"].(map[string]any)
		}
		name, _ := fields["name"].(string)
		all[name] = ofOpenAPI(validation["openAPIV3Schema"], true)
	}
	return all
}

func ofOpenAPI(described any, isResource bool) *Schema {
	node, _ := described.(map[string]any)
	properties, _ := node["properties"].(map[string]any)
	switch {
	case node["x-kubernetes-preserve-unknown-fields"] == true || node["type"] == nil:
		return nil
	case node["type"] == "array":
		return &Schema{shape: list, items: ofOpenAPI(node["items"], false)}
	case node["type"] != "object":
		return &Schema{shape: scalar, values: valuesOfOpenAPI(node)}
	case node["additionalProperties"] != nil:
		return &Schema{shape: dictionary, items: ofOpenAPI(node["additionalProperties"], false)}
	}
	s := &Schema{shape: object, fields: map[string]*Schema{}}
	for name, property := range properties {
		s.fields[name] = ofOpenAPI(property, false)
	}
	if isResource || node["x-kubernetes-embedded-resource"] == true {
		ofTypes{}.addFields(s, reflect.TypeFor[metav1.PartialObjectMetadata]())
	}
	return s
}
