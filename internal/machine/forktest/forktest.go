// Package forktest finds what the copy of a struct shares with its original. A fork that shared a map with another
// would change that one's run.
package forktest

import (
	"reflect"
	"strings"
	"unsafe"
)

// Shared gives a value to each map, slice and pointer in a zero T, at any depth of its structs, and returns the
// names of those fields that the clone then has in common with it.
func Shared[T any](clone func(*T) *T) []string {
	original := new(T)
	walk(reflect.ValueOf(original).Elem(), "", func(_ string, field reflect.Value) { fill(field) })
	addresses := map[string]unsafe.Pointer{}
	walk(reflect.ValueOf(original).Elem(), "", func(name string, field reflect.Value) { addresses[name] = field.UnsafePointer() })

	var shared []string
	walk(reflect.ValueOf(clone(original)).Elem(), "", func(name string, field reflect.Value) {
		if field.UnsafePointer() == addresses[name] {
			shared = append(shared, name)
		}
	})
	return shared
}

// walk leaves out the inside of other modules' structs, such as a time's zone.
func walk(value reflect.Value, prefix string, visit func(name string, field reflect.Value)) {
	for i := range value.NumField() {
		name := prefix + value.Type().Field(i).Name
		field := reflect.NewAt(value.Field(i).Type(), value.Field(i).Addr().UnsafePointer()).Elem()
		switch field.Kind() {
		case reflect.Map, reflect.Slice, reflect.Pointer:
			visit(name, field)
		case reflect.Struct:
			if strings.Contains(field.Type().PkgPath(), "/internal/") {
				walk(field, name+".", visit)
			}
		}
	}
}

func fill(field reflect.Value) {
	switch field.Kind() {
	case reflect.Map:
		field.Set(reflect.MakeMap(field.Type()))
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
	default:
		field.Set(reflect.New(field.Type().Elem()))
	}
}
