package chaos_test

import (
	"context"
	"fmt"

	"log"

	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/chaos"
)

func ExampleStandalones() {
	all, err := sim.Load("library:kueue/podsready-webhook-outage")
	if err != nil {
		log.Fatal(err)
	}
	variants, err := chaos.Standalones(all, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, variant := range variants {
		fmt.Println(variant.Title)
	}
	// Output:
	// podsready-webhook-outage/released
	// podsready-webhook-outage/fix-removed
}

func ExampleRun() {
	all, err := sim.Load("library:job/all-succeed")
	if err != nil {
		log.Fatal(err)
	}
	summary, err := chaos.Run(context.Background(), all, sim.Options{}, chaos.Options{Seed: 1, Runs: 20, Out: "found"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(summary.Text("found"))
}
