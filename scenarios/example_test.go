package scenarios_test

import (
	"fmt"

	"log"

	"github.com/lockstep/lockstep/scenarios"
)

func ExampleScenario_Runs() {
	scenario := scenarios.Scenario{
		Name:     "nodes-are-ready",
		Steps:    []scenarios.Step{{Expect: &scenarios.Check{Selector: scenarios.Selector{Object: "nodes"}, Condition: "Ready"}}},
		Variants: []scenarios.Variant{{Name: "current"}, {Name: "older", Kubernetes: "v1.34.3"}},
	}
	runs, err := scenario.Runs()
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range runs {
		fmt.Println(run.Variant, run.Nodes[0].Names())
	}
	// Output:
	// current [node-0 node-1 node-2]
	// older [node-0 node-1 node-2]
}
