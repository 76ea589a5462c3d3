package yamlfile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is a field of a struct that a file may set.
type Field struct {
	reflect.StructField
	Key string
	// Optional is set when the JSON tag has omitempty or omitzero.
	Optional bool
}

// Fields lists what a file may set in a struct, with the fields of embedded structs in their place.
func Fields(structType reflect.Type) []Field { return slices.Clone(fieldsOf(structType)) }

var knownFields sync.Map

func fieldsOf(structType reflect.Type) []Field {
	if known, found := knownFields.Load(structType); found {
		return known.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(structType) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && key != "" && key != "-" && field.Tag.Get("yamlfile") == "" {
			fields = append(fields, Field{StructField: field, Key: key, Optional: strings.Contains(options, "omit")})
		}
	}
	knownFields.Store(structType, fields)
	return fields
}
