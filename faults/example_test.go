package faults_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
)

func ExampleSet() {
	set := faults.NewSet(nil, clock.RealClock{})
	err := set.Inject(faults.Fault{Name: "once", Request: &faults.RequestMatcher{Resource: "pods"}, Do: faults.Refuse, Times: new(1)})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		hit := set.TakeRequest(set.NextCall(), &faults.Request{From: "widget/0", Verb: "create", Resource: "pods"})
		fmt.Println(hit.Apply(context.Background(), faults.Transport{Send: func() error { return nil }}))
	}
	// Output:
	// the call was dropped before it reached the server
	// <nil>
}
