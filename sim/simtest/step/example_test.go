package step_test

import (
	"encoding/json"
	"fmt"
	"time"

	"log"

	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim/simtest/step"
)

func Example() {
	for _, s := range []scenarios.Step{step.Restart("kueue"), step.Await("ready", step.Condition("pods", "Ready"), time.Minute)} {
		written, err := json.Marshal(s)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(written))
	}
	// Output:
	// {"restart":{"process":"kueue"}}
	// {"name":"ready","await":{"object":"pods","condition":"Ready","within":"1m0s"}}
}
