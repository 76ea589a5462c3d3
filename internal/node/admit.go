package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

const reasonNodeAffinity = "NodeAffinity"

// admit returns the status of a pod that the node cannot take, or nil. Only a pod that bypassed the scheduler, or
// raced with it, is ever rejected.
func admit(pod *corev1.Pod, node *corev1.Node, active []*corev1.Pod, now time.Time) *corev1.PodStatus {
	if terminal(pod.Status.Phase) || pod.DeletionTimestamp != nil {
		return nil
	}
	reason, message := shortage(pod, node, active)
	if reason == "" {
		reason, message = mismatch(pod, node)
	}
	if reason == "" && slices.ContainsFunc(active, func(other *corev1.Pod) bool { return sharesHostPort(pod, other) }) {
		reason, message = "NodePorts", "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports"
	}
	if name := forbiddenSysctl(pod); reason == "" && name != "" {
		reason, message = "SysctlForbidden", fmt.Sprintf("forbidden sysctl: %q not allowlisted", name)
	}
	if reason == "" {
		return nil
	}
	return &corev1.PodStatus{
		ObservedGeneration: pod.Generation,
		Phase:              corev1.PodFailed,
		Reason:             reason,
		Message:            "Pod was rejected: " + message,
		StartTime:          new(stamp(now)),
	}
}

// safeSysctls are all that a kubelet allows by default.
var safeSysctls = []string{
	"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies", "net.ipv4.ping_group_range",
	"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_fin_timeout",
	"net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem",
}

func forbiddenSysctl(pod *corev1.Pod) string {
	for _, sysctl := range ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{}).Sysctls {
		if !slices.Contains(safeSysctls, strings.ReplaceAll(sysctl.Name, "/", ".")) {
			return sysctl.Name
		}
	}
	return ""
}

// unmodelledIn lists what an admitted pod asks for in vain.
func unmodelledIn(pod *corev1.Pod) (notes []string) {
	if len(pod.Spec.ResourceClaims) > 0 {
		notes = append(notes, "devices are not modelled: a pod starts without its resource claims being prepared")
	}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		security := securityOf(pod, &spec)
		if ptr.Deref(security.SeccompProfile, corev1.SeccompProfile{}).LocalhostProfile != nil ||
			ptr.Deref(security.AppArmorProfile, corev1.AppArmorProfile{}).LocalhostProfile != nil {
			notes = append(notes, "a node's seccomp and AppArmor profiles are not modelled: container "+spec.Name+" starts without its own")
		}
		if slices.ContainsFunc(spec.RestartPolicyRules, func(rule corev1.ContainerRestartRule) bool {
			return rule.Action != corev1.ContainerRestartRuleActionRestart
		}) {
			notes = append(notes, "RestartAllContainers is not modelled: that rule of container "+spec.Name+" is passed over")
		}
	}
	return notes
}

func requests(pod *corev1.Pod) corev1.ResourceList {
	list := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	list[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return list
}

func amount(list corev1.ResourceList, name corev1.ResourceName) int64 {
	quantity := list[name]
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func shortage(pod *corev1.Pod, node *corev1.Node, active []*corev1.Pod) (reason, message string) {
	used := map[corev1.ResourceName]int64{}
	for _, other := range active {
		held := requests(other)
		for name := range held {
			used[name] += amount(held, name)
		}
	}
	wanted := requests(pod)
	first := []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory}
	for _, name := range slices.Concat(first, slices.Sorted(maps.Keys(wanted))) {
		// An extended resource that the node does not list may belong to the whole cluster.
		if _, listed := node.Status.Allocatable[name]; !listed && strings.Contains(string(name), "/") {
			continue
		}
		requested, capacity := amount(wanted, name), amount(node.Status.Allocatable, name)
		if requested > 0 && requested > capacity-used[name] {
			return "OutOf" + string(name), fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d",
				name, requested, used[name], capacity)
		}
	}
	return "", ""
}

func mismatch(pod *corev1.Pod, node *corev1.Node) (reason, message string) {
	// A selector that cannot be parsed matches nothing.
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches {
		return reasonNodeAffinity, "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector"
	}
	for _, taint := range node.Spec.Taints {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, true) }
		if taint.Effect == corev1.TaintEffectNoExecute && !slices.ContainsFunc(pod.Spec.Tolerations, tolerates) {
			return "TaintToleration", "Predicate TaintToleration failed: node(s) had taints that the pod didn't tolerate"
		}
	}
	return "", ""
}

// hostPorts leaves out those of init containers that end.
func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, port := range c.Ports {
			if port.HostPort > 0 && (i >= len(pod.Spec.InitContainers) || isSidecar(&c)) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func sharesHostPort(a, b *corev1.Pod) bool {
	everyAddress := func(port corev1.ContainerPort) bool { return port.HostIP == "" || port.HostIP == "0.0.0.0" }
	return slices.ContainsFunc(hostPorts(a), func(one corev1.ContainerPort) bool {
		return slices.ContainsFunc(hostPorts(b), func(other corev1.ContainerPort) bool {
			return one.HostPort == other.HostPort && one.Protocol == other.Protocol &&
				(one.HostIP == other.HostIP || everyAddress(one) || everyAddress(other))
		})
	})
}

func isSidecar(initContainer *corev1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}
