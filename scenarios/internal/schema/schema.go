// Package schema generates the JSON Schema of scenario and Controller files, from the Go types and their
// comments.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"reflect"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/yamlfile"
	"github.com/lockstep/lockstep/scenarios"
)

// node is the part of JSON Schema, draft 7, that the formats need.
type node struct {
	Schema               string           `json:"$schema,omitempty"`
	Title                string           `json:"title,omitempty"`
	Description          string           `json:"description,omitempty"`
	Ref                  string           `json:"$ref,omitempty"`
	Type                 string           `json:"type,omitempty"`
	Enum                 []string         `json:"enum,omitempty"`
	Pattern              string           `json:"pattern,omitempty"`
	Items                *node            `json:"items,omitempty"`
	Required             []string         `json:"required,omitempty"`
	Properties           map[string]*node `json:"properties,omitempty"`
	PatternProperties    map[string]*node `json:"patternProperties,omitempty"`
	AdditionalProperties any              `json:"additionalProperties,omitempty"` // false or a *node
	AnyOf                []*node          `json:"anyOf,omitempty"`
	If                   *node            `json:"if,omitempty"`
	Then                 *node            `json:"then,omitempty"`
	Else                 *node            `json:"else,omitempty"`
	Definitions          map[string]*node `json:"definitions,omitempty"`
}

// Generate returns the schema. It reads comments from the source under the module's root folder.
func Generate(root string) ([]byte, error) {
	comments, err := readComments(root, "scenarios", "faults", "internal/reconcilers")
	if err != nil {
		return nil, err
	}
	g := generator{comments: comments, definitions: map[string]*node{}}
	schema := node{
		Schema: "http://json-schema.org/draft-07/schema#",
		Title:  "Lockstep scenario or Controller",
		If: &node{
			Required:   []string{"kind"},
			Properties: map[string]*node{"kind": {Enum: []string{reconcilers.Kind}}},
		},
		Then:        g.document(reflect.TypeFor[reconcilers.Controller](), reconcilers.Kind),
		Else:        g.document(reflect.TypeFor[scenarios.Scenario](), scenarios.Kind),
		Definitions: g.definitions,
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(schema)
	return text.Bytes(), err
}

type generator struct {
	comments    map[string]string
	definitions map[string]*node
}

func (g generator) document(t reflect.Type, kind string) *node {
	reference := g.describe(t)
	definition := g.definitions[t.Name()]
	definition.Properties["apiVersion"] = &node{Enum: []string{scenarios.APIVersion}}
	definition.Properties["kind"] = &node{Enum: []string{kind}}
	definition.PatternProperties = map[string]*node{"^x-": {Description: "Ignored: a place for YAML anchors."}}
	if definition.Required[0] != "apiVersion" {
		definition.Required = append([]string{"apiVersion", "kind"}, definition.Required...)
	}
	return reference
}

func (g generator) describe(t reflect.Type) *node {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if special := specialForm(t); special != nil {
		return special
	}
	switch t.Kind() {
	case reflect.Struct:
		if short := shortForm(t); short != nil {
			return &node{AnyOf: []*node{short, g.define(t)}}
		}
		return g.define(t)
	case reflect.Slice:
		return &node{Type: "array", Items: g.describe(t.Elem())}
	case reflect.Map:
		return &node{Type: "object", AdditionalProperties: g.describe(t.Elem())}
	case reflect.String:
		return &node{Type: "string"}
	case reflect.Bool:
		return &node{Type: "boolean"}
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint64:
		return &node{Type: "integer"}
	case reflect.Float64:
		return &node{Type: "number"}
	case reflect.Interface:
		return &node{}
	default:
		panic(fmt.Sprintf("the schema has no form for %s", t))
	}
}

func (g generator) define(t reflect.Type) *node {
	reference := &node{Ref: "#/definitions/" + t.Name()}
	if g.definitions[t.Name()] != nil {
		return reference
	}
	definition := &node{Type: "object", Properties: map[string]*node{}, AdditionalProperties: false}
	g.definitions[t.Name()] = definition
	for _, field := range yamlfile.Fields(t) {
		owner := t
		if depth := len(field.Index) - 1; depth > 0 {
			owner = t.FieldByIndex(field.Index[:depth]).Type
		}
		property := g.describe(field.Type)
		if property.Ref != "" {
			// Draft 7 ignores whatever stands beside a reference.
			property = &node{AnyOf: []*node{property}}
		}
		property.Description = asKey(g.comments[path.Base(owner.PkgPath())+"."+owner.Name()+"."+field.Name], field)
		definition.Properties[field.Key] = property
		if !field.Optional {
			definition.Required = append(definition.Required, field.Key)
		}
	}
	return reference
}
