package sim_test

import (
	"context"
	"fmt"

	"log"

	"github.com/lockstep/lockstep/sim"
)

func ExampleRun() {
	all, err := sim.Load("library:job/all-succeed")
	if err != nil {
		log.Fatal(err)
	}
	results, err := sim.Run(context.Background(), all, sim.Options{Seed: 1, Seeds: 2})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Seed, result.Verdict)
	}
	// Output:
	// 1 passed
	// 2 passed
}
