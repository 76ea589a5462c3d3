package scenarios

import (
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/component-helpers/storage/volume"
)

// cleanManifest takes out what another cluster has put into an object. The API server would refuse some of
// it, and the rest points at things that exist only there.
func cleanManifest(object *unstructured.Unstructured) {
	pasted := object.GetUID() != "" || object.GetResourceVersion() != ""
	remove(object, "metadata", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink")
	lastApplied := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	remove(object, "metadata.annotations", corev1.LastAppliedConfigAnnotation)
	cleanStatus(object, pasted)
	kind := object.GroupVersionKind().GroupKind().String()
	if kind == "Job.batch" {
		cleanJob(object, pasted)
	}
	if !pasted {
		return
	}
	// The garbage collector would delete an object whose owners are not here.
	removePastedOwners(object)
	switch kind {
	case "Pod":
		remove(object, "spec", "nodeName")
		removeFinalizers(object, batchv1.JobTrackingFinalizer)
	case "Service":
		cleanService(object, lastApplied)
	case "PersistentVolumeClaim":
		if object.GetAnnotations()[volume.AnnBoundByController] != "" {
			remove(object, "spec", "volumeName")
		}
		remove(object, "metadata.annotations", volume.AnnBindCompleted, volume.AnnBoundByController, volume.AnnSelectedNode,
			volume.AnnStorageProvisioner, volume.AnnBetaStorageProvisioner, volume.AnnMigratedTo, "volume.kubernetes.io/storage-resizer")
	case "PersistentVolume":
		remove(object, "spec.claimRef", "uid", "resourceVersion")
		removeFinalizers(object, "external-provisioner.volume.kubernetes.io/", "external-attacher/")
	case "Deployment.apps":
		remove(object, "metadata.annotations", "deployment.kubernetes.io/revision")
	}
}

// removeFinalizers takes off those that begin so, which nobody here would.
func removeFinalizers(object *unstructured.Unstructured, prefixes ...string) {
	all := object.GetFinalizers()
	kept := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	switch len(kept) {
	case len(all):
	case 0:
		object.SetFinalizers(nil)
	default:
		object.SetFinalizers(kept)
	}
}

// cleanService keeps the node ports that its author chose.
func cleanService(service *unstructured.Unstructured, lastApplied string) {
	if ip, _, _ := unstructured.NestedString(service.Object, "spec", "clusterIP"); ip != corev1.ClusterIPNone {
		remove(service, "spec", "clusterIP", "clusterIPs")
	}
	if families, _, _ := unstructured.NestedStringSlice(service.Object, "spec", "ipFamilies"); slices.Contains(families, string(corev1.IPv6Protocol)) {
		remove(service, "spec", "ipFamilies", "ipFamilyPolicy")
	}
	removeFinalizers(service, "service.kubernetes.io/load-balancer-cleanup", "service.k8s.aws/", "gke.networking.io/")
	remove(service, "spec", "healthCheckNodePort")
	ports, _, _ := unstructured.NestedFieldNoCopy(service.Object, "spec", "ports")
	list, _ := ports.([]any)
	for _, port := range list {
		if fields, isMap := port.(map[string]any); isMap && !strings.Contains(lastApplied, fmt.Sprintf(`"nodePort":%v`, fields["nodePort"])) {
			delete(fields, "nodePort")
		}
	}
}

// removePastedOwners keeps those with a computed UID, which the scenario's author has written.
func removePastedOwners(object *unstructured.Unstructured) {
	metadata, _ := object.Object["metadata"].(map[string]any)
	owners, _ := metadata["ownerReferences"].([]any)
	owners = slices.DeleteFunc(owners, func(owner any) bool {
		fields, _ := owner.(map[string]any)
		return !isComputed(owner) && !isComputed(fields["uid"])
	})
	if len(owners) > 0 {
		metadata["ownerReferences"] = owners
	} else if !isComputed(metadata["ownerReferences"]) {
		remove(object, "metadata", "ownerReferences")
	}
}

func cleanStatus(object *unstructured.Unstructured, pasted bool) {
	kind := object.GroupVersionKind().GroupKind()
	custom := !scheme.Scheme.IsGroupRegistered(kind.Group) && kind.Kind != "CustomResourceDefinition" && kind.Kind != "APIService"
	status, _ := object.Object["status"].(map[string]any)
	switch {
	case kind.String() == "Node" && status != nil:
		// The status is the only place where a Node says how large it is.
		remove(object, "status", slices.DeleteFunc(sortedKeys(status), func(name string) bool {
			return name == "capacity" || name == "allocatable"
		})...)
	case custom && !pasted && len(status) > 0:
		// Without a status subresource, a status is as much the user's to write as a spec.
	default:
		delete(object.Object, "status")
	}
}

// cleanJob removes the selector that the API server generated from the Job's old UID, and would now refuse.
func cleanJob(job *unstructured.Unstructured, pasted bool) {
	const legacyUID, legacyName = "controller-uid", "job-name"
	manual, _, _ := unstructured.NestedBool(job.Object, "spec", "manualSelector")
	selector, _, _ := unstructured.NestedStringMap(job.Object, "spec", "selector", "matchLabels")
	if manual || !pasted && selector[batchv1.ControllerUidLabel] == "" && selector[legacyUID] == "" {
		return
	}
	remove(job, "spec", "selector")
	remove(job, "spec.template.metadata", "creationTimestamp")
	remove(job, "metadata.annotations", batchv1.JobTrackingFinalizer)
	for _, labels := range []string{"metadata.labels", "spec.template.metadata.labels"} {
		remove(job, labels, batchv1.ControllerUidLabel, batchv1.JobNameLabel, legacyUID, legacyName)
	}
}

// remove deletes keys from the map at a dotted path, and then each map on the path that this has emptied.
func remove(object *unstructured.Unstructured, path string, keys ...string) {
	steps := strings.Split(path, ".")
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, steps...)
	fields, _ := value.(map[string]any)
	before := len(fields)
	for _, name := range keys {
		delete(fields, name)
	}
	if before == 0 || len(fields) > 0 {
		return
	}
	if last := len(steps) - 1; last > 0 {
		remove(object, strings.Join(steps[:last], "."), steps[last])
	} else {
		delete(object.Object, path)
	}
}
