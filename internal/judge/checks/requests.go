package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/scenarios"
)

// Call is a request, and what is known of its answer.
type Call struct {
	*faults.Request
	Code int
	// Early says that the answer is still to come. The call then comes again with it, as a Repeat.
	Early, Repeat bool
}

// requestCount counts the requests that a selector picks. It keeps none of them.
type requestCount struct {
	spec   *scenarios.RequestSelector
	filter *faults.RequestFilter
	// wide leaves out the patterns and the where, plain only the where, and inverse turns that round.
	wide, plain, inverse *faults.RequestFilter

	skipped, selected int
	latest            string
	// otherCodes counts those that differ only in their answer.
	otherCodes map[int]int
	// seen has the namespaces, names and field managers of what wide selects, while nothing is selected.
	seen [3]sets.Set[string]
	// whereFailed and bodyRead say that the where has had no value, and that it has had one which took the body.
	whereFailed, bodyRead bool
}

func newRequestCount(spec *scenarios.RequestSelector) (r *requestCount, err error) {
	r = &requestCount{spec: spec, otherCodes: map[int]int{}, seen: [3]sets.Set[string]{{}, {}, {}}}
	if r.filter, err = spec.Compile(); err != nil {
		return nil, badinput.Errorf("request.%v", err)
	}
	// These are valid if the whole is.
	r.wide, _ = faults.RequestMatcher{From: spec.From, Verb: spec.Verb, Resource: spec.Resource}.Compile()
	if other := spec.RequestMatcher; other.Where != "" {
		other.Where = "!(" + other.Where + "\n)"
		r.inverse, _ = other.Compile()
		other.Where = ""
		r.plain, _ = other.Compile()
	}
	return r, nil
}

func (r *requestCount) add(call Call) {
	// Without a code to go by, a call counts when it is first heard of.
	if r.spec.Code == 0 && call.Repeat || r.spec.Code != 0 && call.Early {
		return
	}
	switch {
	case !r.filter.Matches(call.Request):
		r.learnFrom(call.Request)
	case r.spec.Code != 0 && call.Code != r.spec.Code:
		r.otherCodes[call.Code]++
	case r.skipped < r.spec.Skip:
		r.skipped++
	default:
		r.selected++
		r.latest = Shorten(call.String(), maxValueLength) + ", " + answered(call.Code)
	}
}

func (r *requestCount) hasMatched() bool { return r.skipped+r.selected > 0 || len(r.otherCodes) > 0 }

func (r *requestCount) learnFrom(missed *faults.Request) {
	const mostSeen = 1000
	if r.hasMatched() || !r.wide.Matches(missed) {
		return
	}
	for i, value := range []string{missed.Namespace, missed.Name, missed.FieldManager} {
		if len(r.seen[i]) < mostSeen {
			r.seen[i].Insert(value)
		}
	}
	if r.inverse == nil || r.bodyRead || !r.plain.Matches(missed) {
		return
	}
	// An expression that is false without the body has not shown that it can read one.
	bodiless := *missed
	bodiless.Body = nil
	isFalse := r.inverse.Matches(missed)
	r.whereFailed, r.bodyRead = r.whereFailed || !isFalse, isFalse && !r.inverse.Matches(&bodiless)
}

// doubt says why having selected nothing may mean nothing, or returns "".
func (r *requestCount) doubt() string {
	if r.hasMatched() {
		return ""
	}
	if r.whereFailed && !r.bodyRead {
		return fmt.Sprintf("`%s` could never be evaluated (is a field missing?); guard one that may be absent with has()", Shorten(shownWhere(r.spec.RequestMatcher), maxValueLength))
	}
	for i, pattern := range []string{r.spec.Namespace, r.spec.Name, r.spec.FieldManager} {
		if meant := spelling.Slip(pattern, sets.List(r.seen[i])); meant != "" && !strings.ContainsAny(pattern, "*?[") {
			return fmt.Sprintf("no request had the %s %q; did you mean %q?", []string{"namespace", "name", "field manager"}[i], pattern, meant)
		}
	}
	return ""
}

func (r *requestCount) found() string {
	heading := "no such request"
	if r.skipped > 0 {
		heading = fmt.Sprintf("only the %d that skip leaves out", r.skipped)
	}
	if r.selected > 0 {
		heading = fmt.Sprintf("%d so far; the latest: %s", r.selected, r.latest)
	}
	return listed(heading, slices.Sorted(maps.Keys(r.otherCodes)), func(code int) string {
		return fmt.Sprintf("%d %s instead", r.otherCodes[code], answered(code))
	})
}

func answered(code int) string {
	if code == 0 {
		return "left without an answer"
	}
	return fmt.Sprint("answered with ", code)
}
