package schema

import (
	"encoding/json"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/scenarios"
)

const durationPattern = `(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)`

// specialForm describes a type whose spelling in a file is not that of its Go kind. For others it is nil.
func specialForm(t reflect.Type) *node {
	switch reflect.Zero(t).Interface().(type) {
	case json.RawMessage:
		return &node{AnyOf: []*node{{Type: "object"}, {Type: "array"}}}
	case metav1.Duration:
		return &node{Type: "string", Pattern: "^" + durationPattern + "$"}
	case scenarios.Lifetime:
		return &node{Type: "string", Pattern: "^(forever|" + durationPattern + ")$"}
	case metav1.Time:
		return &node{Type: "string"}
	case resource.Quantity:
		return &node{AnyOf: []*node{{Type: "string"}, {Type: "number"}}}
	case scenarios.Apply:
		one := []*node{{Type: "string"}, {Type: "object", Required: []string{"apiVersion", "kind"}}}
		return &node{AnyOf: append(one, &node{Type: "array", Items: &node{AnyOf: one}})}
	case scenarios.Per:
		return enum(scenarios.PerOverall, scenarios.PerPod, scenarios.PerIndex)
	case scenarios.Pull:
		return enum(scenarios.PullFail)
	case scenarios.NodeState:
		return enum(scenarios.NodeDown, scenarios.NodeNotReady, scenarios.NodePoweredOff, scenarios.NodeUp, scenarios.NodeGone)
	case faults.Effect:
		return enum(faults.Effects()...)
	case metav1.ConditionStatus:
		// An unquoted True is a boolean to an editor.
		return &node{AnyOf: []*node{enum(metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown), {Type: "boolean"}}}
	case metav1.DeletionPropagation:
		return enum(metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
	case corev1.TaintEffect:
		return enum(corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
	return nil
}

// shortForm describes the one word that a file may write instead of a struct. For others it is nil.
func shortForm(t reflect.Type) *node {
	switch reflect.Zero(t).Interface().(type) {
	case scenarios.OnTerm:
		return enum("ignore")
	case scenarios.Condition, scenarios.ProcessChange, faults.Heal:
		return &node{Type: "string"}
	}
	return nil
}

func enum[S ~string](values ...S) *node {
	n := &node{}
	for _, value := range values {
		n.Enum = append(n.Enum, string(value))
	}
	return n
}
