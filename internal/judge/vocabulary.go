package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/reports/trace"
)

// vocabulary has the words in the statuses of a run, by kind and key.
type vocabulary map[kindKey]map[string]bool

type kindKey struct{ kind, key string }

var statusWord = regexp.MustCompile(`"(` + strings.Join(builtin.WordKeys, "|") + `)":"([^"\\]+)"`)

func vocabularyOf(events []trace.Event) vocabulary {
	v := vocabulary{}
	for _, version := range history.Of(events).Versions {
		content := history.As[struct{ Status json.RawMessage }](version)
		for _, found := range statusWord.FindAllSubmatch(content.Status, -1) {
			for _, kind := range []string{version.Kind, ""} {
				where := kindKey{kind, string(found[1])}
				if v[where] == nil {
					v[where] = map[string]bool{}
				}
				v[where][string(found[2])] = true
			}
		}
	}
	return v
}

// words returns what the run or Kubernetes has under a key in the status of a kind or, given "", of any.
func (v vocabulary) words(kind, key string) []string {
	return slices.Concat(slices.Sorted(maps.Keys(v[kindKey{kind, key}])), builtin.Words(kind, key))
}

// nearMiss says which of the words looks like a slip for one that the run or Kubernetes knows, or returns "".
func (v vocabulary) nearMiss(kind string, words []builtin.Word) string {
	for _, word := range words {
		known := v.words(kind, word.Key)
		if builtin.Words(kind, word.Key) == nil {
			// A custom kind tends to borrow words, and may put them under another key or in another tense.
			// A word of another key does not excuse a slip for one of its own.
			for _, key := range slices.Concat([]string{word.Key}, builtin.WordKeys) {
				if slipFor(word, known) != "" && key != word.Key {
					break
				}
				known = append(known, slices.DeleteFunc(v.words("", key), func(other string) bool { return word.Text == other+"d" || word.Text == other+"ed" })...)
			}
		}
		key := word.Key
		if word.AnyCase {
			key = "condition"
		}
		if meant := slipFor(word, known); meant != "" {
			return fmt.Sprintf("nothing had the %s %q; did you mean %q? If not, compare it in cel, with matches()", key, word.Text, meant)
		}
	}
	return ""
}

func slipFor(word builtin.Word, known []string) string {
	if slices.ContainsFunc(known, func(other string) bool {
		return other == word.Text || word.AnyCase && strings.EqualFold(other, word.Text)
	}) {
		return ""
	}
	if meant := spelling.Within(1, word.Text, known); meant != "" || len(word.Text) < 8 {
		return meant
	}
	// Two edits also make opposites, such as Unschedulable, but those begin otherwise.
	return spelling.Within(2, word.Text, slices.DeleteFunc(slices.Clone(known), func(other string) bool { return !strings.EqualFold(other[:1], word.Text[:1]) }))
}
