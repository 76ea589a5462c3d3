package history

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Change is a field that differs. A value is nil where the field is absent.
type Change struct {
	Path     string
	From, To any
}

// FirstChange compares untyped JSON, and returns nil if it is the same. Ignore, unless nil, picks changes that do not count.
func FirstChange(was, is map[string]any, ignore func(Change) bool) *Change {
	return firstChange("", was, is, ignore)
}

func firstChange(path string, before, after any, ignore func(Change) bool) *Change {
	switch was := before.(type) {
	case map[string]any:
		is, _ := after.(map[string]any)
		both := map[string]any{}
		maps.Copy(both, was)
		maps.Copy(both, is)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			if change := firstChange(path+"."+key, was[key], is[key], ignore); change != nil {
				return change
			}
		}
		return nil
	case []any:
		is, _ := after.([]any)
		if len(was) != len(is) {
			break
		}
		for i := range was {
			if change := firstChange(fmt.Sprintf("%s[%d]", path, i), was[i], is[i], ignore); change != nil {
				return change
			}
		}
		return nil
	}
	change := Change{strings.TrimPrefix(path, "."), before, after}
	if reflect.DeepEqual(before, after) || ignore != nil && ignore(change) {
		return nil
	}
	return &change
}
