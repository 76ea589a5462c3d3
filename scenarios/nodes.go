package scenarios

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// NodeGroup is one node, or several alike.
type NodeGroup struct {
	// Name is the node's, or with a count the start of each node's.
	Name string `json:"name"`
	// Count numbers the nodes from name-0. Without it there is one node, called exactly name.
	Count *int `json:"count,omitempty"`
	// Labels are added to those that a kubelet sets.
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are there from the start.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// Allocatable is merged over 4 cpu, 16Gi of memory, 100Gi of ephemeral-storage and 110 pods.
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
}

// Names lists the group's nodes.
func (g NodeGroup) Names() []string {
	if g.Count == nil {
		return []string{g.Name}
	}
	var names []string
	for i := range *g.Count {
		names = append(names, fmt.Sprintf("%s-%d", g.Name, i))
	}
	return names
}

// DefaultAllocatable is what a node offers unless it says otherwise.
func DefaultAllocatable() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("4"),
		corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
}

func nodesWithDefaults(groups []NodeGroup) []NodeGroup {
	if groups == nil {
		groups = []NodeGroup{{Name: "node", Count: new(3)}}
	}
	var filled []NodeGroup
	for _, group := range groups {
		allocatable := DefaultAllocatable()
		maps.Copy(allocatable, group.Allocatable)
		group.Allocatable = allocatable
		filled = append(filled, group)
	}
	return filled
}
