package checks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/scenarios"
)

// requestCount counts the requests that a selector picks. It keeps none of them.
type requestCount struct {
	filter *faults.RequestFilter
	code   int

	selected int
	latest   string
	// otherCodes counts those that differ only in their answer.
	otherCodes map[int]int
}

func newRequestCount(spec *scenarios.RequestSelector) (*requestCount, error) {
	filter, err := spec.Compile()
	if err != nil {
		return nil, badinput.Errorf("request.%v", err)
	}
	return &requestCount{filter: filter, code: spec.Code, otherCodes: map[int]int{}}, nil
}

func (r *requestCount) add(request *faults.Request, code int) {
	switch {
	case !r.filter.Matches(request):
	case r.code != 0 && code != r.code:
		r.otherCodes[code]++
	default:
		r.selected++
		r.latest = Shorten(request.String(), maxValueLength) + ", " + answered(code)
	}
}

func (r *requestCount) found() string {
	heading := "no such request"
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
