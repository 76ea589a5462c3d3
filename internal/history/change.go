package history

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Change is a field that differs. A value is nil where the field is absent.
type Change struct {
	Path     string
	From, To any
}

// FirstChange compares untyped JSON, and returns nil if it is the same. A time in a status only says when something
// was looked at, and does not count.
func FirstChange(was, is map[string]any) *Change { return firstChange("", was, is) }

func firstChange(path string, before, after any) *Change {
	switch was := before.(type) {
	case map[string]any:
		is, _ := after.(map[string]any)
		both := map[string]any{}
		maps.Copy(both, was)
		maps.Copy(both, is)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			if change := firstChange(path+"."+key, was[key], is[key]); change != nil {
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
			if change := firstChange(fmt.Sprintf("%s[%d]", path, i), was[i], is[i]); change != nil {
				return change
			}
		}
		return nil
	case string:
		if _, err := time.Parse(time.RFC3339, was); err == nil && strings.HasPrefix(path, ".status.") || path == ".metadata.resourceVersion" {
			return nil
		}
	}
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return &Change{strings.TrimPrefix(path, "."), before, after}
}
