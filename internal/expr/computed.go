package expr

import (
	"maps"
	"slices"
)

// ComputedKey is the only key of a map that stands for the value of an expression, in a manifest or a patch.
const ComputedKey = "$cel"

// Computed reports whether untyped JSON is such a map. The source is "" if it holds anything but text.
func Computed(value any) (source string, isComputed bool) {
	fields, _ := value.(map[string]any)
	held, hasKey := fields[ComputedKey]
	source, _ = held.(string)
	return source, hasKey && len(fields) == 1
}

// Fill replaces each computed value in untyped JSON, in place, and returns the whole. What compute returns is
// not searched again.
func Fill(value any, compute func(source string) (any, error)) (_ any, err error) {
	if source, isComputed := Computed(value); isComputed {
		return compute(source)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key], err = Fill(value[key], compute); err != nil {
				return nil, err
			}
		}
	case []any:
		for i := range value {
			if value[i], err = Fill(value[i], compute); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}
