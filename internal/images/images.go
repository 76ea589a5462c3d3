// Package images knows which containers run a Controller's programs, and what those programs are called.
package images

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Mapping has the main package for each pattern. In a pattern, * is any text.
type Mapping map[string]string

// Name returns an image without its tag and its digest.
func Name(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		return name[:colon]
	}
	return name
}

// Package returns the main package that runs for an image.
func (m Mapping) Package(image string) (pkg string, mapped bool) {
	pattern, mapped := m.Pattern(image)
	return m[pattern], mapped
}

// Pattern returns the longest that an image fits.
func (m Mapping) Pattern(image string) (pattern string, mapped bool) {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, pattern := range slices.SortedFunc(maps.Keys(m), longestFirst) {
		if Matches(pattern, Name(image)) {
			return pattern, true
		}
	}
	return "", false
}

// Packages returns each main package once, sorted.
func (m Mapping) Packages() []string { return slices.Compact(slices.Sorted(maps.Values(m))) }

// Matches reports whether s fits a pattern in which * is any text.
func Matches(pattern, s string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == s
	}
	quoted := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	matched, _ := regexp.MatchString("(?s)^"+quoted+"$", s) // what cannot be compiled matches nothing
	return matched
}
