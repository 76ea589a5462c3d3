package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/scenarios"
)

// Every node claims the same platform, so that a run does not depend on its host.
const (
	nodeOS   = "linux"
	nodeArch = "amd64"
)

var healthy = []corev1.NodeCondition{
	{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
	{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
	{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
	{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"},
}

// reportNode writes the Node if it is not as its kubelet would describe it.
func (k *Kubelets) reportNode(ctx context.Context, n *node) error {
	k.mu.Lock()
	if !n.connected() {
		k.mu.Unlock()
		return nil
	}
	object, wanted := n.object, k.described(n.object, n)
	k.mu.Unlock()
	if equality.Semantic.DeepEqual(object, wanted) {
		return nil
	}
	patch, err := patchBetween(object, wanted)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, heartbeatPeriod)
	defer cancel()
	// A Node's status subresource takes labels too.
	_, err = k.client.CoreV1().Nodes().Patch(ctx, n.name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// described returns a copy of object that has its conditions and lacks nothing. There is no machine to measure, so whatever a
// scenario has said about labels, resources and addresses stands.
func (k *Kubelets) described(object *corev1.Node, n *node) *corev1.Node {
	object = object.DeepCopy()
	object.Labels = withDefaults(object.Labels, map[string]string{
		corev1.LabelHostname: object.Name, corev1.LabelOSStable: nodeOS, corev1.LabelArchStable: nodeArch,
	})
	object.Annotations = withDefaults(object.Annotations, map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"})
	status := &object.Status
	status.VolumesInUse = n.volumesInUse()
	status.Allocatable = withDefaults(withDefaults(status.Allocatable, status.Capacity), scenarios.DefaultAllocatable())
	status.Allocatable = withDefaults(status.Allocatable, corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("100Gi")})
	status.Capacity = withDefaults(status.Capacity, status.Allocatable)
	if len(status.Addresses) == 0 {
		status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: n.ip}, {Type: corev1.NodeHostName, Address: object.Name}}
	}
	status.DaemonEndpoints.KubeletEndpoint.Port = kubeletPort
	info := &status.NodeInfo
	info.BootID = fmt.Sprintf("%s-boot-%d", object.Name, n.boots)
	info.KubeletVersion = cmp.Or(info.KubeletVersion, k.version)
	info.OperatingSystem = cmp.Or(info.OperatingSystem, object.Labels[corev1.LabelOSStable])
	info.Architecture = cmp.Or(info.Architecture, object.Labels[corev1.LabelArchStable])

	now := stamp(k.clock.Now())
	for _, condition := range healthy {
		if n.notReady && condition.Type == corev1.NodeReady {
			condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, "KubeletNotReady", "PLEG is not healthy"
		}
		condition.LastHeartbeatTime, condition.LastTransitionTime = now, now
		i := slices.IndexFunc(status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == condition.Type })
		switch {
		case i < 0:
			status.Conditions = append(status.Conditions, condition)
		case status.Conditions[i].Status != condition.Status:
			status.Conditions[i] = condition
		case now.Sub(status.Conditions[i].LastHeartbeatTime.Time) >= reportPeriod:
			status.Conditions[i].LastHeartbeatTime = now
		}
	}
	return object
}

// volumesInUse keeps the attach-detach controller from taking them away.
func (n *node) volumesInUse() (names []corev1.UniqueVolumeName) {
	for w := range n.workers {
		if w.machine != nil && !w.machine.finished {
			names = append(names, w.attached...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func withDefaults[M ~map[K]V, K comparable, V any](values, defaults M) M {
	if values == nil {
		values = M{}
	}
	for key, value := range defaults {
		if _, set := values[key]; !set {
			values[key] = value
		}
	}
	return values
}

func (n *node) hostIP() string {
	for _, address := range n.object.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return n.ip
}
