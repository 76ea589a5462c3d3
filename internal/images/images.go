// Package images knows which containers run a Controller's programs, and what those programs are called.
package images

import (
	"cmp"
	"maps"
	"path"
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

// Package returns the main package that runs for an image. Of several patterns, the longest wins.
func (m Mapping) Package(image string) (pkg string, mapped bool) {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, pattern := range slices.SortedFunc(maps.Keys(m), longestFirst) {
		if Matches(pattern, Name(image)) {
			return m[pattern], true
		}
	}
	return "", false
}

// Packages returns each main package once, sorted.
func (m Mapping) Packages() []string { return slices.Compact(slices.Sorted(maps.Values(m))) }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Program returns what the processes of a main package are called: as their Controller or, if that has
// several, also after the package's folder, as in cert-manager/webhook.
func (m Mapping) Program(controller, pkg string) string {
	if len(m.Packages()) < 2 {
		return controller
	}
	folder := strings.Trim(notInName.ReplaceAllString(strings.ToLower(path.Base(pkg)), "-"), "-")
	// What follows a Controller's name must not look like a replica.
	if folder == "" || folder == "leader" || strings.Trim(folder, "0123456789") == "" {
		folder = strings.TrimSuffix("main-"+folder, "-")
	}
	return controller + "/" + folder
}

// Programs returns the names of all of a Controller's programs.
func (m Mapping) Programs(controller string) (names []string) {
	for _, pkg := range m.Packages() {
		names = append(names, m.Program(controller, pkg))
	}
	return names
}

// Matches reports whether s fits a pattern in which * is any text.
func Matches(pattern, s string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == s
	}
	quoted := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	matched, _ := regexp.MatchString("(?s)^"+quoted+"$", s) // what cannot be compiled matches nothing
	return matched
}
