package html

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/wording"
)

const (
	mostChanges  = 150
	longestValue = 600
)

// fieldChange is one field that a write changed. Old and New are JSON, and empty where the field is absent.
type fieldChange struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// decodeContent returns nil for an object that was deleted.
func decodeContent(content json.RawMessage) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

func changesBetween(before, after any) []fieldChange {
	changes := appendChanges(nil, "", before, after)
	if rest := len(changes) - mostChanges; rest > 0 {
		return append(changes[:mostChanges:mostChanges], fieldChange{Path: "… and " + wording.Count(rest, "more field")})
	}
	return changes
}

func appendChanges(changes []fieldChange, path string, before, after any) []fieldChange {
	if path == ".metadata.resourceVersion" || reflect.DeepEqual(before, after) {
		return changes
	}
	old, oldOpens := partsOf(before)
	now, nowOpens := partsOf(after)
	if !oldOpens || !nowOpens || len(old)+len(now) == 0 {
		return append(changes, fieldChange{Path: strings.TrimPrefix(path, "."), Old: show(before), New: show(after)})
	}
	all := map[string]any{}
	maps.Copy(all, old)
	maps.Copy(all, now)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		changes = appendChanges(changes, path+key, old[key], now[key])
	}
	return changes
}

// partsOf opens a map or a list into its parts, each under its piece of path. Nothing has no parts.
func partsOf(value any) (parts map[string]any, opens bool) {
	parts = map[string]any{}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range value {
			parts["."+key] = field
		}
	case []any:
		for i, item := range value {
			key := "[" + identity(item, i) + "]"
			if _, taken := parts[key]; taken {
				key = fmt.Sprintf("%s[%d]", key, i)
			}
			parts[key] = item
		}
	default:
		return nil, false
	}
	return parts, true
}

// identity names an item by its name or type where it has one, so that a list of conditions in another
// order shows no change.
func identity(item any, index int) string {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"name", "type"} {
		if name, _ := fields[key].(string); name != "" {
			return name
		}
	}
	return strconv.Itoa(index)
}

func show(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return text.Clip(strconv.Quote(value), longestValue)
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return text.Clip(string(encoded), longestValue)
}
