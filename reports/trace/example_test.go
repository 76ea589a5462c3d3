package trace_test

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/reports/trace"
)

func ExampleRead() {
	events, err := trace.Read(strings.NewReader(`{"header": {"version": 1, "scenario": "outage"}}
		{"at": 1000000000, "request": {"from": "kueue/0", "verb": "patch", "resource": "workloads/status", "code": 500}}`))
	fmt.Println(errors.Is(err, trace.ErrCutShort))
	fmt.Println(events[1].At, events[1].Request.Caller(), events[1].Request.Succeeded())
	// Output:
	// true
	// 1s kueue false
}
