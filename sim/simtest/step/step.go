// Package step has short forms of the common steps, for scenarios that are built in Go. Each returns a
// plain [scenarios.Step], so they mix with steps that are written out.
package step

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/scenarios"
)

// Apply creates or updates objects, as they are now. One whose type is not in client-go's scheme must have
// its apiVersion and kind set. Apply panics if an object cannot be written as JSON.
func Apply(objects ...runtime.Object) scenarios.Step {
	manifests := make(scenarios.Apply, len(objects))
	for i, object := range objects {
		if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil && object.GetObjectKind().GroupVersionKind().Empty() {
			object = object.DeepCopyObject()
			object.GetObjectKind().SetGroupVersionKind(kinds[0])
		}
		var err error
		if manifests[i].Object, err = json.Marshal(object); err != nil {
			panic(fmt.Sprintf("step.Apply of a %T: %v", object, err))
		}
	}
	return scenarios.Step{Apply: &manifests}
}

// ApplyFile creates or updates the objects in a file or a folder of manifests.
func ApplyFile(path string) scenarios.Step {
	return scenarios.Step{Apply: &scenarios.Apply{{Path: path}}}
}

// Delete deletes an object, such as "job/train", or all of a type.
func Delete(object string) scenarios.Step {
	return scenarios.Step{Delete: &scenarios.Delete{Selector: scenarios.Selector{Object: object}}}
}

// Restart kills a process, starts it, and waits until it is ready.
func Restart(process string) scenarios.Step {
	return scenarios.Step{Restart: &scenarios.ProcessChange{Process: process}}
}

// Inject starts a fault.
func Inject(fault faults.Fault) scenarios.Step { return scenarios.Step{Inject: &fault} }

// AwaitFault waits until a fault has fired.
func AwaitFault(name string) scenarios.Step {
	return scenarios.Step{Await: &scenarios.Await{Fault: name}}
}

// Heal ends a fault.
func Heal(name string) scenarios.Step { return scenarios.Step{Heal: &faults.Heal{Name: name}} }

// Sleep lets time pass.
func Sleep(duration time.Duration) scenarios.Step {
	return scenarios.Step{Sleep: &metav1.Duration{Duration: duration}}
}

// Expect checks now.
func Expect(check scenarios.Check) scenarios.Step { return scenarios.Step{Expect: &check} }

// Await waits until the check is true. Reports and matchers know its timing by the name.
func Await(name string, check scenarios.Check, within time.Duration) scenarios.Step {
	return scenarios.Step{Name: name, Await: &scenarios.Await{Check: check, Within: &metav1.Duration{Duration: within}}}
}

// Keep checks for a while.
func Keep(check scenarios.Check, duration time.Duration) scenarios.Step {
	return scenarios.Step{Keep: &scenarios.Keep{Check: check, For: metav1.Duration{Duration: duration}}}
}

// Condition is the check that an object, or all of a type, has a condition such as "Ready" or "Ready=False".
func Condition(object, condition string) scenarios.Check {
	return scenarios.Check{Selector: scenarios.Selector{Object: object}, Condition: condition}
}

// Match is the check that an object, or all of a type, has some fields, given as YAML or JSON such as
// "status: {ready: 2}". It panics if that cannot be read.
func Match(object, fields string) scenarios.Check {
	subset, err := yaml.YAMLToJSONStrict([]byte(fields))
	if err != nil {
		panic(fmt.Sprintf("step.Match of %s: %v", object, err))
	}
	return scenarios.Check{Selector: scenarios.Selector{Object: object}, Match: subset}
}

// CEL is the check that an expression on self holds of an object, or of all of a type.
func CEL(object, expression string) scenarios.Check {
	return scenarios.Check{Selector: scenarios.Selector{Object: object}, CEL: expression}
}
