package builtin

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/reports/trace"
)

// Served is a kind in one version. Without a version it stands for any.
type Served struct {
	trace.Kind
	Version string
}

var versionName = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// Resolve reads a name such as "job", "po", "jobs.batch" or "jobs.v1.batch" as kubectl does. It returns the index of the
// kind that is meant, or -1, and whether the name gives its version. The kinds are in the order of their priority.
func Resolve(all []Served, name string) (index int, versioned bool) {
	full, grouped := schema.ParseResourceArg(strings.ToLower(name))
	if full != nil {
		if index := inVersion(all, *full); index >= 0 {
			return index, true
		}
	}
	return called(all, grouped), false
}

func inVersion(all []Served, name schema.GroupVersionResource) int {
	if i := called(all, name.GroupResource()); i >= 0 && !all[i].hasFullName(name.Resource) {
		// kubectl passes over the version after a short name, unless the group is cut short too.
		if name.Group == "" || name.Group == all[i].Group {
			return i
		}
		name.Resource = all[i].Resource
		name.Group = all[i].Group
	}
	return slices.IndexFunc(all, func(s Served) bool {
		hasVersion := s.Version == name.Version || s.Version == "" && versionName.MatchString(name.Version)
		return s.hasFullName(name.Resource) && hasVersion && (name.Group == "" || s.Group == name.Group)
	})
}

func (s Served) hasFullName(word string) bool {
	return word != "" && (word == s.Resource || word == s.Singular || strings.EqualFold(word, s.Kind.Kind))
}

// called takes the beginning of a group for the whole, and a short name only if no kind has the word as a full one.
func called(all []Served, name schema.GroupResource) int {
	inGroup := func(s Served) bool { return strings.HasPrefix(s.Group, name.Group) }
	if index := slices.IndexFunc(all, func(s Served) bool { return inGroup(s) && s.hasFullName(name.Resource) }); index >= 0 {
		return index
	}
	return slices.IndexFunc(all, func(s Served) bool { return inGroup(s) && slices.Contains(s.ShortNames, name.Resource) })
}

// Find is [Resolve] for the kinds of a run that has ended.
func Find(kinds []trace.Kind, name string) (trace.Kind, bool) {
	all := make([]Served, len(kinds))
	for i, kind := range kinds {
		all[i].Kind = kind
	}
	index, _ := Resolve(all, name)
	if index < 0 {
		return trace.Kind{}, false
	}
	return kinds[index], true
}

// Guess is for a trace that lists no kinds.
func Guess(kind string) trace.Kind {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return trace.Kind{Kind: kind, Resource: plural.Resource}
}
