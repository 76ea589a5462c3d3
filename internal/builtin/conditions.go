// Package builtin holds what is true of every Kubernetes cluster, for code that has no cluster to ask, and how
// the name of a kind is read.
package builtin

import (
	"encoding/json"
	"slices"
)

// Condition is a status condition.
type Condition struct{ Type, Status, Reason, Message, LastTransitionTime string }

// Conditions are those of one object.
type Conditions []Condition

// ConditionsOf reads an object's JSON. A custom resource may give them any shape, and what does not fit is skipped.
func ConditionsOf(content []byte) Conditions {
	var object struct {
		Status struct{ Conditions Conditions }
	}
	_ = json.Unmarshal(content, &object)
	return object.Status.Conditions
}

// IsTrue reports whether the condition of that type is there, and True.
func (c Conditions) IsTrue(conditionType string) bool {
	return slices.ContainsFunc(c, func(one Condition) bool { return one.Type == conditionType && one.Status == "True" })
}
