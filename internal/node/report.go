package node

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
)

// podRequestTimeout is the API server's own limit on a request, for when it is not there to apply it.
const podRequestTimeout = time.Minute

// reportPod writes a pod's status, and finishes its deletion once that status is terminal. The watch's copy only
// tells whether there is anything to do.
func (k *Kubelets) reportPod(ctx context.Context, watched *corev1.Pod, latest func() *corev1.PodStatus) error {
	status := latest()
	if status == nil || sameStatus(watched.Status, merged(watched.Status, status)) && !removable(watched, status) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, podRequestTimeout)
	defer cancel()
	pods := k.client.CoreV1().Pods(watched.Namespace)
	pod, err := pods.Get(ctx, watched.Name, metav1.GetOptions{})
	if err != nil || pod.UID != watched.UID {
		return err
	}
	wanted, status := pod.DeepCopy(), latest()
	wanted.Status = merged(pod.Status, status)
	if !sameStatus(pod.Status, wanted.Status) {
		patch, err := patchBetween(pod, wanted)
		if err != nil {
			return err
		}
		if pod, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
	}
	if removable(pod, status) {
		err = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: ptr.To[int64](0),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	return err
}

// removable reports whether the pod waits for its kubelet. With no grace period left, only finalizers hold it.
func removable(pod *corev1.Pod, status *corev1.PodStatus) bool {
	return terminal(status.Phase) && pod.DeletionTimestamp != nil && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0
}

// merged lays what the kubelet owns over the stored status. Other writers' conditions and fields stay.
func merged(stored corev1.PodStatus, own *corev1.PodStatus) corev1.PodStatus {
	status := stored
	switch {
	case terminal(stored.Phase) && !terminal(own.Phase):
		// Someone else ended the pod, and the watch has yet to say so.
		return stored
	case !terminal(stored.Phase) && stored.Phase != own.Phase:
		status.Phase, status.Reason, status.Message = own.Phase, own.Reason, own.Message
	}
	status.ObservedGeneration = own.ObservedGeneration
	status.StartTime = cmp.Or(stored.StartTime, own.StartTime)
	status.HostIP, status.HostIPs, status.PodIP, status.PodIPs = own.HostIP, own.HostIPs, own.PodIP, own.PodIPs
	status.InitContainerStatuses, status.ContainerStatuses = own.InitContainerStatuses, own.ContainerStatuses
	others := slices.DeleteFunc(slices.Clone(stored.Conditions), func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodResizePending || findCondition(own.Conditions, c.Type) != nil
	})
	status.Conditions = slices.Concat(others, own.Conditions)
	return status
}

// sameStatus ignores the order of conditions.
func sameStatus(a, b corev1.PodStatus) bool {
	byType := func(a, b corev1.PodCondition) int { return cmp.Compare(a.Type, b.Type) }
	a.Conditions = slices.SortedFunc(slices.Values(a.Conditions), byType)
	b.Conditions = slices.SortedFunc(slices.Values(b.Conditions), byType)
	return equality.Semantic.DeepEqual(a, b)
}

// patchBetween returns a strategic merge patch. It names the UID and no resource version, so it cannot conflict with
// another writer, and cannot land on a successor of the same name.
func patchBetween(stored, wanted runtime.Object) ([]byte, error) {
	stored = stored.DeepCopyObject()
	stored.(metav1.Object).SetUID("")
	from, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(wanted)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateTwoWayMergePatch(from, to, wanted)
}
