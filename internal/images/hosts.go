package images

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Hosts returns the workloads among a controller's manifests that are the most likely to run it. Kubebuilder and
// the Operator SDK call its container "manager". Beyond that, a Deployment is likelier than an agent on each node,
// and both are likelier than a Job.
func Hosts(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	ofKind := func(kinds ...string) func(*unstructured.Unstructured) bool {
		return func(object *unstructured.Unstructured) bool { return slices.Contains(kinds, object.GetKind()) }
	}
	isDeployed := ofKind("Deployment", "StatefulSet")
	hasManager := func(object *unstructured.Unstructured) bool {
		return isDeployed(object) && slices.ContainsFunc(Containers(object), func(c Container) bool { return c["name"] == "manager" })
	}
	for _, isLikely := range []func(*unstructured.Unstructured) bool{hasManager, isDeployed, ofKind("DaemonSet", "ReplicaSet", "Pod"), ofKind("Job", "CronJob")} {
		hosts := slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return podSpec(object) == nil || !isLikely(object) })
		if len(hosts) > 0 {
			return hosts
		}
	}
	return nil
}
