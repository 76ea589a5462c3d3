package reconcilers_test

import (
	"fmt"

	"log"

	"github.com/lockstep/lockstep/reconcilers"
)

func ExampleController_Adjust() {
	kueue, err := reconcilers.Lookup("kueue")
	if err != nil {
		log.Fatal(err)
	}
	older, err := kueue.Adjust("v0.17.0", nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(older.Source.Module, older.Source.Version)
	// Output: sigs.k8s.io/kueue v0.17.0
}
