package checks

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// isSubset reports whether the JSON value got has all that want has. An absent value is nil. It equals
// 0, "" and false, because the API server omits those.
func isSubset(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := got.(map[string]any)
		if !isMap && got != nil {
			return false
		}
		for name, value := range want {
			if !isSubset(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		elements, isList := got.([]any)
		if !isList && got != nil {
			return false
		}
		// As a subset, an empty list would match anything, which nobody who writes one means.
		if len(want) == 0 {
			return len(elements) == 0
		}
		for _, item := range want {
			if !slices.ContainsFunc(elements, func(element any) bool { return isSubset(item, element) }) {
				return false
			}
		}
		return true
	case nil:
		return got == nil
	case string:
		return got == want || got == nil && want == ""
	case bool:
		return got == want || got == nil && !want
	case int64:
		if whole, ok := got.(int64); ok {
			return whole == want
		}
		return isNumber(float64(want), got)
	case float64:
		return isNumber(want, got)
	}
	return false
}

func isNumber(want float64, got any) bool {
	switch got := got.(type) {
	case nil:
		return want == 0
	case int64:
		return float64(got) == want
	case float64:
		return got == want
	case string:
		// A manifest's "cpu: 0.5" is stored as "500m".
		stored, err := resource.ParseQuantity(got)
		if err != nil {
			return false
		}
		wanted, err := resource.ParseQuantity(fmt.Sprint(want))
		return err == nil && stored.Cmp(wanted) == 0
	}
	return false
}

// differences says, field by field, why want is not a subset of got. show renders the values of got.
func differences(path string, want, got any, show func(any) string) []string {
	if isSubset(want, got) {
		return nil
	}
	if inner := differencesInList(path, want, got, show); inner != nil {
		return inner
	}
	wanted, wantsMap := want.(map[string]any)
	fields, isMap := got.(map[string]any)
	if !wantsMap || !isMap && got != nil {
		return []string{fmt.Sprintf("%s is %s", path, show(got))}
	}
	var found []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		found = append(found, differences(strings.TrimPrefix(path+"."+name, "."), wanted[name], fields[name], show)...)
	}
	return found
}

// differencesInList holds each item that is missing against the element most like it. It is nil if that says nothing.
func differencesInList(path string, want, got any, show func(any) string) (found []string) {
	items, _ := want.([]any)
	elements, _ := got.([]any)
	for _, item := range items {
		fields, isMap := item.(map[string]any)
		if slices.ContainsFunc(elements, func(element any) bool { return isSubset(item, element) }) {
			continue
		}
		var nearest []string
		for i, element := range elements {
			candidate, _ := element.(map[string]any)
			isOther := func(key string) bool { return fields[key] != nil && !isSubset(fields[key], candidate[key]) }
			if !isMap || isOther("name") || isOther("type") {
				continue
			}
			if own := differences(fmt.Sprintf("%s[%d]", path, i), item, element, show); nearest == nil || len(own) < len(nearest) {
				nearest = own
			}
		}
		if nearest == nil && len(elements) > 0 && len(show(got)) >= maxValueLength {
			nearest = []string{fmt.Sprintf("none of the %d in %s matches %s", len(elements), path, show(item))}
		}
		found = append(found, nearest...)
	}
	return found
}

func showValue(value any) string {
	if value == nil {
		return "absent"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return Shorten(text.String(), maxValueLength)
}

func hideValue(value any) string {
	if value == nil {
		return "absent"
	}
	return "different"
}
