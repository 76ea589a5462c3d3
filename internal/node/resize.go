package node

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// specNamed returns nil if the pod has no such container or init container.
func specNamed(pod *corev1.Pod, name string) *corev1.Container {
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		if i := slices.IndexFunc(list, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			return &list[i]
		}
	}
	return nil
}

func (m *machine) wantsResize() bool {
	return !m.stopping && slices.ContainsFunc(m.containers, func(c *container) bool {
		return !equality.Semantic.DeepEqual(c.spec.Resources, specNamed(m.allocated, c.spec.Name).Resources)
	})
}

// resize grants a pod the resources that it now asks for, if the node has them.
func (k *Kubelets) resize(w *worker) {
	m := w.machine
	if !m.wantsResize() && m.unresized == nil {
		return
	}
	node := k.described(w.node.object, w.node)
	others := slices.DeleteFunc(w.node.activePods(m.now), func(pod *corev1.Pod) bool { return pod.UID == m.pod.UID })
	if m.unresized = resizeObstacle(m.pod, node, others); m.unresized == nil {
		for _, c := range m.containers {
			if c.stage == running && restartsToResize(specNamed(m.allocated, c.spec.Name), c.spec) {
				c.crashBackOff = 0
				c.stop(m.now, m.grace())
			}
		}
		m.allocated = m.pod
	}
	if !m.finished {
		m.settle()
	}
	w.poke()
}

// retryResizes follows whatever may have made room on a node.
func (k *Kubelets) retryResizes(n *node) {
	if !n.connected() {
		return
	}
	deferred := slices.DeleteFunc(slices.Collect(maps.Keys(n.workers)), func(w *worker) bool { return w.machine == nil || w.machine.unresized == nil })
	for _, w := range slices.SortedFunc(slices.Values(deferred), oldestFirst) {
		w.machine.advance(k.clock.Now())
		k.resize(w)
	}
}

func resizeObstacle(pod *corev1.Pod, node *corev1.Node, others []*corev1.Pod) *corev1.PodCondition {
	wanted := requests(pod)
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceCPU} {
		if requested, capacity := amount(wanted, name), amount(node.Status.Allocatable, name); requested > capacity {
			message := fmt.Sprintf("Node didn't have enough capacity: %s, requested: %d, capacity: %d", name, requested, capacity)
			return &corev1.PodCondition{Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible, Message: message}
		}
	}
	if reason, message := shortage(pod, node, others); reason != "" {
		return &corev1.PodCondition{Status: corev1.ConditionTrue, Reason: corev1.PodReasonDeferred, Message: message}
	}
	return nil
}

func restartsToResize(from, to *corev1.Container) bool {
	return slices.ContainsFunc(to.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		differs := func(a, b corev1.ResourceList) bool {
			return amount(a, policy.ResourceName) != amount(b, policy.ResourceName)
		}
		return policy.RestartPolicy == corev1.RestartContainer &&
			(differs(from.Resources.Requests, to.Resources.Requests) || differs(from.Resources.Limits, to.Resources.Limits))
	})
}
