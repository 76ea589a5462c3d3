package checks

import (
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	maxValueLength = 300
	// maxListed is how many objects a message shows.
	maxListed = 5
)

// Shorten makes a text one printable line of at most length characters.
func Shorten(s string, length int) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return text.Clip(strings.Join(words, " "), length)
}

// Name spells an object as a scenario would, with its namespace unless that is the default.
func Name(object *observe.Object) string {
	name := strings.ToLower(object.Kind.Kind) + "/" + object.Name
	if object.Namespace != "" && object.Namespace != defaultNamespace {
		name += " in " + object.Namespace
	}
	return name
}

// phrase is words, of which the empty ones are left out.
type phrase []string

func (p *phrase) add(prefix, text string) {
	if text != "" {
		*p = append(*p, prefix+text)
	}
}

// DescribeSelector words a selector, as in "pods owned by job/train".
func DescribeSelector(s scenarios.Selector) string {
	var p phrase
	if s.Limit > 0 {
		p.add("the oldest ", fmt.Sprint(s.Limit, " of"))
	}
	p.add("", s.Object)
	if s.Namespace == scenarios.AllNamespaces {
		p.add("in ", "all namespaces")
	} else {
		p.add("in ", s.Namespace)
	}
	p.add("labelled ", labels.Set(s.Labels).String())
	p.add("owned by ", s.OwnedBy)
	p.add("where ", Shorten(s.Where, maxValueLength))
	return strings.Join(p, " ")
}

// DescribeRequests words a selector of requests, as in "requests from kueue to patch workloads".
func DescribeRequests(r *scenarios.RequestSelector) string {
	p := phrase{"requests"}
	p.add("from ", r.From)
	p.add("to ", strings.TrimSpace(r.Verb+" "+r.Resource))
	p.add("named ", r.Name)
	p.add("in ", r.Namespace)
	p.add("as field manager ", r.FieldManager)
	p.add("at ", r.Site)
	p.add("where ", Shorten(shownWhere(r.RequestMatcher), maxValueLength))
	if r.Code != 0 {
		p.add("answered with ", fmt.Sprint(r.Code))
	}
	if r.Skip != 0 {
		p.add("after the first ", fmt.Sprint(r.Skip))
	}
	return strings.Join(p, " ")
}

func describeSubject(c scenarios.Check) string {
	if c.Request != nil {
		return DescribeRequests(c.Request)
	}
	return DescribeSelector(c.Selector)
}

func describeClaims(c scenarios.Check) string {
	var p phrase
	p.add("", c.Condition)
	p.add("reason ", c.Reason)
	if c.Healthy != nil {
		p.add("", map[bool]string{true: "a healthy status", false: "an unhealthy status"}[*c.Healthy])
	}
	p.add("", Shorten(string(c.Match), maxValueLength))
	p.add("", Shorten(c.CEL, maxValueLength))
	return strings.Join(p, ", ")
}

// Describe words a check, as in "workloads owned by job/train: PodsReady".
func Describe(c scenarios.Check) string {
	subject, claims := describeSubject(c), describeClaims(c)
	switch {
	case c.Count == nil && claims == "":
		return subject + ": at least one"
	case c.Count == nil:
		return subject + ": " + claims
	}
	count := fmt.Sprint("exactly ", *c.Count)
	if *c.Count == 0 {
		count = "none"
	}
	if claims != "" {
		count += " with " + claims
	}
	return subject + ": " + count
}

// DescribeNever words what a never demands.
func DescribeNever(c scenarios.Check) string {
	subject, claims := describeSubject(c), describeClaims(c)
	var count string
	switch {
	case c.Count == nil:
		count = "never any"
	case *c.Count == 0:
		count = "always at least one"
	default:
		count = fmt.Sprint("never as many as ", *c.Count)
	}
	if claims != "" {
		count += " with " + claims
	}
	return subject + ": " + count
}

// listed puts the first few items on lines of their own, below a heading.
func listed[T any](heading string, items []T, show func(T) string) string {
	lines := []string{heading}
	for _, item := range items[:min(len(items), maxListed)] {
		lines = append(lines, show(item))
	}
	if more := len(items) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
