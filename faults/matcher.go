package faults

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/builtin"
)

// RequestMatcher selects API requests. A field that is left out matches everything.
type RequestMatcher struct {
	// From is a process ("kueue"), one of several programs ("cert-manager/webhook"), a replica ("kueue/0"),
	// "kubelet", or a controller inside kube-controller-manager ("job-controller"), as its client or the
	// --controllers flag names it.
	From string `json:"from,omitempty"`
	Verb string `json:"verb,omitempty"`
	// Resource is a plural with an optional group and subresource: "jobs", "jobs.batch/status". "jobs/*"
	// is jobs with any subresource or none.
	Resource string `json:"resource,omitempty"`
	// Namespace, Name and FieldManager are patterns, as for [path.Match].
	Namespace    string `json:"namespace,omitempty"`
	Name         string `json:"name,omitempty"`
	FieldManager string `json:"fieldManager,omitempty"`
	// Site is the end of the call site: a file, as in "reconcile.go" or "controller/reconcile.go", and optionally a
	// line, as in "reconcile.go:255".
	Site string `json:"site,omitempty"`
	// Where is CEL over the fields of [Request], spelled as in JSON. There, resource ends in the subresource,
	// as in "jobs/status".
	Where string `json:"where,omitempty"`
}

// WatchMatcher selects watches. A field that is left out matches everything.
type WatchMatcher struct {
	// From is a process or a replica.
	From string `json:"from,omitempty"`
	// Resource is a plural with an optional group.
	Resource string `json:"resource,omitempty"`
	// MetadataOnly selects only the watches of metadata, such as the garbage collector's, or if it is
	// false only those of whole objects.
	MetadataOnly *bool `json:"metadataOnly,omitempty"`
}

// Verbs lists what [RequestMatcher.Verb] can be.
func Verbs() []string {
	return []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
}

// Validate reports the first mistake, as a [*KeyError].
func (m RequestMatcher) Validate() error {
	_, err := m.Compile()
	return err
}

// Validate reports the first mistake, as a [*KeyError].
func (m WatchMatcher) Validate() error {
	if m.From == Scenario {
		return keyErrorf("from", "no watch fault touches the scenario's own watches")
	}
	if err := validateFrom(m.From); err != nil {
		return err
	}
	if strings.Contains(m.Resource, "/") {
		return keyErrorf("resource", "a watch has no subresource: leave out the end of %q", m.Resource)
	}
	return validateResource(m.Resource)
}

// RequestFilter is a compiled [RequestMatcher]. It is safe for concurrent use.
type RequestFilter struct {
	matcher RequestMatcher
	where   *where
}

// Compile validates the matcher and prepares its CEL.
func (m RequestMatcher) Compile() (*RequestFilter, error) {
	if err := validateFrom(m.From); err != nil {
		return nil, err
	}
	if err := validateVerb(m.Verb); err != nil {
		return nil, err
	}
	if err := validateResource(m.Resource); err != nil {
		return nil, err
	}
	for _, field := range [][2]string{{"namespace", m.Namespace}, {"name", m.Name}, {"fieldManager", m.FieldManager}} {
		if _, err := path.Match(field[1], ""); err != nil {
			return nil, keyErrorf(field[0], "%q is not a name or a pattern like job-*", field[1])
		}
	}
	if m.Site != "" && !siteSpelling.MatchString(m.Site) {
		return nil, keyErrorf("site", "%q is not a Go file with an optional line, like reconcile.go or reconcile.go:255", m.Site)
	}
	filter := &RequestFilter{matcher: m}
	if m.Where != "" {
		var err error
		if filter.where, err = compileWhere(m.Where); err != nil {
			return nil, &KeyError{Key: "where", Err: err}
		}
	}
	return filter, nil
}

// Matches reports whether the filter selects r. It decodes the body only if every other field matches
// and the CEL reads it.
func (f *RequestFilter) Matches(r *Request) bool {
	var buffer [maxDifferences]difference
	return len(f.differences(buffer[:0], r)) == 0
}

// difference is a key of a matcher that a call does not meet.
type difference struct{ key, want, got string }

const maxDifferences = 7

func (f *RequestFilter) differences(found []difference, r *Request) []difference {
	m := &f.matcher
	if !matchesFrom(m.From, r.From) && builtin.ClientOf(m.From) != r.Controller {
		got := r.From
		if r.Controller != "" {
			got = r.Controller
		}
		found = append(found, difference{"from", m.From, got})
	}
	if m.Verb != "" && m.Verb != r.Verb {
		found = append(found, difference{"verb", m.Verb, r.Verb})
	}
	if r.isPodCall() && m.Resource != PodCalls {
		found = append(found, difference{"resource", m.Resource, PodCalls})
	} else {
		found = resourceDifference(found, m.Resource, r.Group, r.Resource, r.Subresource)
	}
	if !matchesSite(m.Site, r.Site) {
		found = append(found, difference{"site", m.Site, path.Base(r.Site)})
	}
	for _, d := range [...]difference{
		{"namespace", m.Namespace, r.Namespace}, {"name", m.Name, r.Name}, {"fieldManager", m.FieldManager, r.FieldManager},
	} {
		if !matchesPattern(d.want, d.got) {
			found = append(found, d)
		}
	}
	if len(found) == 0 && f.where != nil {
		if got := f.where.eval(r); got != whereTrue {
			found = append(found, difference{"where", whereTrue, got})
		}
	}
	return found
}

func (m *WatchMatcher) differences(found []difference, w *Watcher) []difference {
	if !matchesFrom(m.From, w.From) {
		found = append(found, difference{"from", m.From, w.From})
	}
	found = resourceDifference(found, m.Resource, w.Group, w.Resource, "")
	if m.MetadataOnly != nil && *m.MetadataOnly != w.MetadataOnly {
		found = append(found, difference{"metadataOnly", strconv.FormatBool(*m.MetadataOnly), strconv.FormatBool(w.MetadataOnly)})
	}
	return found
}

func (f *Fault) webhookDifferences(found []difference, c *WebhookCall) []difference {
	key, want := onWebhook, f.Webhook
	if f.Conversion != "" {
		key, want = onConversion, f.Conversion
	}
	got := c.Name
	if strings.Contains(want, "/") {
		got = c.Controller + "/" + c.Name
	}
	if got != want {
		found = append(found, difference{string(key), want, got})
	}
	return found
}

func matchesFrom(want, from string) bool {
	rest, begins := strings.CutPrefix(from, want)
	// A process that has no replicas, such as "kubelet", is its own replica 0.
	return want == "" || begins && (rest == "" || rest[0] == '/') || !strings.Contains(from, "/") && strings.TrimSuffix(want, "/0") == from
}

var siteSpelling = regexp.MustCompile(`^[^:]+\.go(:[1-9][0-9]*)?$`)

func matchesSite(want, site string) bool {
	if !strings.Contains(want, ":") {
		site, _, _ = strings.Cut(site, ":")
	}
	rest, ends := strings.CutSuffix(site, want)
	return want == "" || ends && (rest == "" || strings.HasSuffix(rest, "/"))
}

func matchesPattern(pattern, text string) bool {
	if pattern == "" || pattern == "*" {
		return true
	}
	matched, _ := path.Match(pattern, text)
	return matched
}

func resourceDifference(found []difference, want, group, resource, subresource string) []difference {
	if want == "" {
		return found
	}
	qualified, wantSubresource, _ := strings.Cut(want, "/")
	wantResource, wantGroup, hasGroup := strings.Cut(qualified, ".")
	if resource != "" && (wantResource == "*" || wantResource == resource) &&
		(!hasGroup || wantGroup == group) &&
		(wantSubresource == "*" || wantSubresource == subresource) {
		return found
	}
	if !hasGroup {
		group = ""
	}
	return append(found, difference{"resource", want, resourceText(group, resource, subresource)})
}

// withinProcess is a numbered replica, one of several programs, or a replica of that.
var withinProcess = regexp.MustCompile(`^[^/]+(/[0-9]*[a-z][a-z0-9-]*)?(/0|/[1-9][0-9]*)?$`)

func validateFrom(from string) error {
	if strings.Contains(from, "/") && (!withinProcess.MatchString(from) || strings.Contains(from+"/", "/leader/")) {
		return keyErrorf("from", "%q is not a process or a numbered replica, like kueue or kueue/0", from)
	}
	return nil
}

func validateVerb(verb string) error {
	if verb == "" || slices.Contains(Verbs(), verb) {
		return nil
	}
	hint := suggest(verb, Verbs())
	if meant, ok := map[string]string{"apply": "patch", "put": "update", "post": "create"}[strings.ToLower(verb)]; ok {
		hint = suggest(meant, Verbs())
	}
	return keyErrorf("verb", "unknown verb %q%s; use %s", verb, hint, list(Verbs()))
}

func validateResource(resource string) error {
	if resource == "" {
		return nil
	}
	qualified, subresource, hasSubresource := strings.Cut(resource, "/")
	plural, group, hasGroup := strings.Cut(qualified, ".")
	isName := func(part string) bool {
		return part != "" && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
	}
	if (plural == "*" || isName(plural)) && (!hasGroup || isName(group)) &&
		(!hasSubresource || subresource == "*" || isName(subresource)) {
		return nil
	}
	return keyErrorf("resource", "%q is not a lower-case plural, like jobs, jobs.batch or jobs/status", resource)
}
