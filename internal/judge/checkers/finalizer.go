package checkers

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var noStuckFinalizer = checker{
	name: "no-stuck-finalizer", rule: "a deleted object loses its finalizers", atRest: true, check: findStuckFinalizer,
}

func findStuckFinalizer(h *record) string {
	alive := h.alive()
	for _, v := range alive {
		deletion := metaOf(v).DeletionTimestamp
		if deletion == nil || len(metaOf(v).Finalizers) == 0 || isInUse(v, alive) {
			continue
		}
		// The timestamp is the end of the grace period.
		due := *v
		due.At = max(v.At, deletion.Sub(h.Origin))
		if h.areOld(&due) {
			return fmt.Sprintf("%s is deleted, and still has %s", v.Label(), strings.Join(metaOf(v).Finalizers, ", "))
		}
	}
	return ""
}

// isInUse says whether the object has a reason to stay: a container, a dependent, or an object that names it.
func isInUse(v *version, alive []*version) bool {
	if pod, _ := decode[struct{ Status struct{ Phase string } }](v); v.Kind == "Pod" && pod.Status.Phase == "Running" {
		return true
	}
	return slices.ContainsFunc(alive, func(other *version) bool {
		owned := slices.ContainsFunc(metaOf(other).OwnerReferences, func(r metav1.OwnerReference) bool { return string(r.UID) == v.UID })
		return owned || usesStorage(other, v) || usesInKueue(other, v)
	})
}

// usesStorage is true for a pod and its claim, and for a claim and its volume. Kubernetes keeps each for its user.
func usesStorage(user, v *version) bool {
	switch {
	case user.Kind == "Pod" && v.Kind == "PersistentVolumeClaim" && user.Namespace == v.Namespace:
		pod, _ := decode[corev1.Pod](user)
		return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == v.Name ||
				volume.Ephemeral != nil && user.Name+"-"+volume.Name == v.Name
		})
	case user.Kind == "PersistentVolumeClaim" && v.Kind == "PersistentVolume":
		claim, _ := decode[corev1.PersistentVolumeClaim](user)
		return claim.Spec.VolumeName == v.Name
	}
	return false
}
