package simtest_test

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/simtest"
)

func ExampleMeet() {
	// In a test, the result is that of Runner.Play.
	result := sim.Result{Verdict: trace.Passed, Awaits: []reports.Await{{Name: "ready", Seconds: 4, AtSeconds: 4}}}
	fmt.Println(simtest.Meet("ready").Within(5 * time.Second).Match(result))
	fmt.Println(simtest.Meet("ready").Within(time.Second).Match(result))
	// Output:
	// true <nil>
	// false <nil>
}
