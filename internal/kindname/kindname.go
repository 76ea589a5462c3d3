// Package kindname reads the names of kinds, such as "job", "jobs.batch" or "po", in a run that has ended.
package kindname

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/reports/trace"
)

// Find returns the first of a run's kinds that has the name.
func Find(kinds []trace.Kind, name string) (trace.Kind, bool) {
	word, qualifier, _ := strings.Cut(strings.ToLower(name), ".")
	_, afterVersion, _ := strings.Cut(qualifier, ".")
	for _, kind := range kinds {
		named := word == strings.ToLower(kind.Kind) || word == kind.Resource || slices.Contains(kind.ShortNames, word)
		if named && (strings.HasPrefix(kind.Group+".", qualifier+".") || qualifier == "" || afterVersion == kind.Group && strings.Contains(qualifier, ".")) {
			return kind, true
		}
	}
	return trace.Kind{}, false
}

// Guess is for a trace that lists no kinds.
func Guess(kind string) trace.Kind {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return trace.Kind{Kind: kind, Resource: plural.Resource}
}
