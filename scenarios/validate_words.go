package scenarios

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"
)

// A word that nothing can equal would satisfy a never for ever, so these refuse it.

// wordKeys are the fields that hold a name or a word, and not free text.
var wordKeys = append([]string{"name", "namespace", "status", "state", "fieldManager"}, builtin.WordKeys...)

func checkWord(at place, word string) bool {
	problem := spelling.Stray(word)
	if problem != "" {
		at.failf("%s", problem)
	}
	return problem == ""
}

// checkConditionType also refuses what reads as an operator, and would be taken for a part of the type.
func checkConditionType(at place, conditionType string) bool {
	if strings.ContainsAny(conditionType, "!<>~,|&:") || strings.HasPrefix(strings.ToLower(conditionType), "not ") {
		at.failf("%q is not a condition's type; write one type and its status, such as Ready=False, or use cel", conditionType)
		return false
	}
	return checkWord(at, conditionType)
}

// checkWordsIn goes through a part of a match that stands under key, and reports whether all is well.
func checkWordsIn(at place, key string, value any) bool {
	switch value := value.(type) {
	case string:
		if spelling.InCurlyQuotes(value) {
			at.failf(`its curly quotes are a part of the text; use plain ones (") or, if they are meant, cel with matches()`)
			return false
		}
		return !slices.Contains(wordKeys, key) || checkWord(at, value)
	case []any:
		for i, item := range value {
			if !checkWordsIn(at.item(i), key, item) {
				return false
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if !checkWord(at, name) || !checkWordsIn(at.key(name), keyOfWord(key, name), value[name]) {
				return false
			}
		}
	}
	return true
}

// keyOfWord is "" for an entry of a map that holds free text, whatever it is called.
func keyOfWord(parent, key string) string {
	if slices.Contains([]string{"data", "stringData", "annotations"}, parent) {
		return ""
	}
	return key
}

// checkComparisons is for an expression, which may be nil.
func checkComparisons(at place, compiled *expr.Expression) {
	if compiled == nil {
		return
	}
	for _, reading := range expr.Readings(compiled) {
		key := ""
		for i, step := range reading.Path {
			key = keyOfWord(reading.Path[max(i-1, 0)], step)
		}
		for _, text := range reading.Equals {
			checkWordsIn(at, key, text)
		}
	}
}
