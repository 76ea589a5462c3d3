package node

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Reasons and messages here are the real kubelet's, because controllers match on them.

var met = corev1.PodCondition{Status: corev1.ConditionTrue}

func unmet(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

func findCondition(conditions []corev1.PodCondition, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &conditions[i]
	}
	return nil
}

func (m *machine) conditions(phase corev1.PodPhase) []corev1.PodCondition {
	sandbox := unmet("", "")
	if m.sandbox && !m.finished {
		sandbox = met
	}
	containersReady := m.containersReady(phase)
	ready := containersReady
	if ready.Status == corev1.ConditionTrue {
		ready = readinessGates(m.pod)
	}
	conditions := []corev1.PodCondition{
		m.dated(corev1.PodReadyToStartContainers, sandbox),
		m.dated(corev1.PodInitialized, m.initialization(phase)),
		m.dated(corev1.PodReady, ready),
		m.dated(corev1.ContainersReady, containersReady),
		m.dated(corev1.PodScheduled, met),
	}
	if m.unresized != nil && !m.finished {
		conditions = append(conditions, m.dated(corev1.PodResizePending, *m.unresized))
	}
	return conditions
}

func (m *machine) dated(kind corev1.PodConditionType, condition corev1.PodCondition) corev1.PodCondition {
	condition.Type, condition.ObservedGeneration, condition.LastTransitionTime = kind, m.pod.Generation, stamp(m.now)
	if old := findCondition(m.status.Conditions, kind); old != nil && old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	return condition
}

func (m *machine) names(wanted func(*container) bool) []string {
	var names []string
	for _, c := range m.containers {
		if wanted(c) {
			names = append(names, c.spec.Name)
		}
	}
	return names
}

func (m *machine) initialization(phase corev1.PodPhase) corev1.PodCondition {
	if phase == corev1.PodSucceeded {
		return corev1.PodCondition{Status: corev1.ConditionTrue, Reason: "PodCompleted"}
	}
	incomplete := m.names(func(c *container) bool {
		return c.role == initializer && !c.succeeded() || c.role == sidecar && !c.hasStarted()
	})
	begun := slices.ContainsFunc(m.containers, func(c *container) bool { return c.role == regular && c.starts > 0 })
	if begun || len(incomplete) == 0 {
		return met
	}
	return unmet("ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete))
}

func (m *machine) containersReady(phase corev1.PodPhase) corev1.PodCondition {
	switch phase {
	case corev1.PodSucceeded:
		return unmet("PodCompleted", "")
	case corev1.PodFailed:
		return unmet("PodFailed", "")
	}
	if unready := m.names(func(c *container) bool { return c.role != initializer && !m.ready(c) }); len(unready) > 0 {
		return unmet("ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready))
	}
	return met
}

func readinessGates(pod *corev1.Pod) corev1.PodCondition {
	var closed []string
	for _, gate := range pod.Spec.ReadinessGates {
		switch condition := findCondition(pod.Status.Conditions, gate.ConditionType); {
		case condition == nil:
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case condition.Status != corev1.ConditionTrue:
			closed = append(closed, fmt.Sprintf(`the status of pod readiness gate %q is not "True", but %s`, gate.ConditionType, condition.Status))
		}
	}
	if len(closed) > 0 {
		return unmet("ReadinessGatesNotReady", strings.Join(closed, ", "))
	}
	return met
}
