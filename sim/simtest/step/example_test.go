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

func ExampleMatch() {
	for _, check := range []scenarios.Check{step.Match("job/train", "status: {ready: 2}"), step.CEL("pods", "has(self.spec.nodeName)")} {
		written, err := json.Marshal(check)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(written))
	}
	// Output:
	// {"object":"job/train","match":{"status":{"ready":2}}}
	// {"object":"pods","cel":"has(self.spec.nodeName)"}
}

func ExamplePods() {
	for _, rule := range []scenarios.PodRule{
		step.Pods(map[string]string{"app": "train"}, step.ExitAfter(time.Second, 1), step.Times(2)),
		step.Pods(map[string]string{"app": "lost"}, step.FailPull()),
		step.Pods(nil, step.StartAfter(5*time.Second), step.RunForever(), step.NeverReady()),
	} {
		written, err := json.Marshal(rule)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(written))
	}
	// Output:
	// {"labels":{"app":"train"},"times":2,"run":"1s","exit":1}
	// {"labels":{"app":"lost"},"pull":"fail"}
	// {"start":"5s","ready":false,"run":"forever"}
}
