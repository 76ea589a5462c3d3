package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"
)

// checkRequest finds what no request can match. Whether a resource exists, only a cluster knows.
func (p *planner) checkRequest(at place, matcher faults.RequestMatcher) {
	at.filled("from", "verb", "resource", "namespace", "name", "fieldManager", "site", "where", "code")
	p.checkCaller(at.key("from"), matcher.From)
	checkResource(at.key("resource"), matcher.Resource)
	checkWord(at.key("namespace"), matcher.Namespace)
	checkWord(at.key("name"), matcher.Name)
	checkWord(at.key("fieldManager"), matcher.FieldManager)
	if matcher.Where == "" || at.full() {
		return
	}
	where, err := expr.CompileRequest(matcher.Where)
	if err != nil {
		return // the matcher's own validation has said so
	}
	checkComparisons(at.key("where"), where)
	conjunctions := expr.Conjunctions(where)
	for i, comparisons := range conjunctions {
		if i > 0 {
			comparisons = append(comparisons, conjunctions[0]...)
		}
		if why := contradiction(matcher, comparisons); why != "" {
			at.key("where").failf("a comparison can never be true: %s", why)
			return
		}
	}
}

func (p *planner) checkCaller(at place, from string) {
	name, _, _ := strings.Cut(from, "/")
	if from != "" && !slices.Contains(otherCallers, name) && !slices.Contains(builtin.Callers, from) {
		p.later(func(s *scope) { s.checkCaller(at, from) })
	}
}

func checkResource(at place, resource string) {
	qualified, _, _ := strings.Cut(resource, "/")
	word, _, _ := strings.Cut(qualified, ".")
	if kind, known := builtin.Named(qualified); known && word != kind.Resource && word == strings.ToLower(word) {
		at.failf("a resource is a plural; did you mean %q?", kind.Resource+resource[len(word):])
	}
}

// contradiction says why comparisons cannot all hold of a request that the matcher selects, or returns "".
func contradiction(matcher faults.RequestMatcher, comparisons []expr.Reading) string {
	allows := func(variable, value string) bool {
		return !slices.ContainsFunc(comparisons, func(c expr.Reading) bool {
			return c.Path[0] == variable && slices.Contains(c.Equals, value) == c.Negated
		})
	}
	qualified, wantedSubresource, _ := strings.Cut(matcher.Resource, "/")
	wantedPlural, _, _ := strings.Cut(qualified, ".")
	possible := func(resource string) bool {
		plural, subresource, _ := strings.Cut(resource, "/")
		selected := matcher.Resource == "" || (wantedPlural == "*" || wantedPlural == plural) && (wantedSubresource == "*" || wantedSubresource == subresource)
		return selected && allows("subresource", subresource) && !strings.Contains(plural, ".")
	}
	isVerb := func(verb string) bool {
		// What is not about a resource has its HTTP method as its verb.
		return verb == matcher.Verb || matcher.Verb == "" && (slices.Contains(faults.Verbs(), verb) || matcher.Resource == "" && slices.Contains([]string{"post", "put", "head", "options"}, verb))
	}
	for _, c := range comparisons {
		switch variable := c.Path[0]; {
		case c.Negated:
		case variable == "resource" && !slices.ContainsFunc(c.Equals, possible):
			return `in CEL, resource has no group and ends in the subresource, as in resource == "jobs/status"`
		case variable == "subresource" && matcher.Resource != "" && wantedSubresource != "*" && !slices.Contains(c.Equals, wantedSubresource):
			return fmt.Sprintf("resource is %q; %s/* selects every subresource", matcher.Resource, qualified)
		case variable == "verb" && !slices.ContainsFunc(c.Equals, isVerb):
			return fmt.Sprintf("the verb is never %q%s", c.Equals[0], spelling.Hint(c.Equals[0], faults.Verbs()))
		}
	}
	return ""
}
