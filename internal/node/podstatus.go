package node

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func terminal(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// stamp drops what the API would drop, so that a status equals itself when it is read back.
func stamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// report builds the fields of the pod's status that a kubelet owns.
func (m *machine) report() corev1.PodStatus {
	phase := m.phase()
	status := corev1.PodStatus{
		ObservedGeneration: m.pod.Generation,
		Phase:              phase,
		StartTime:          ptr.To(stamp(m.admitted)),
		HostIP:             m.addresses.host,
		HostIPs:            []corev1.HostIP{{IP: m.addresses.host}},
		Conditions:         m.conditions(phase),
	}
	switch {
	case m.finished:
		status.Reason, status.Message = m.reason, m.message
		if !terminal(phase) {
			status.Phase = corev1.PodFailed
		}
	case terminal(phase) && !terminal(m.pod.Status.Phase):
		// The conditions already tell, but the phase waits for the last container.
		status.Phase = cmp.Or(m.status.Phase, corev1.PodPending)
	}
	switch {
	case m.pod.Spec.HostNetwork:
		status.PodIP = m.addresses.host
	case m.sandbox:
		status.PodIP = m.addresses.pod
	}
	if status.PodIP != "" {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	for _, c := range m.containers {
		if c.role == regular {
			status.ContainerStatuses = append(status.ContainerStatuses, m.containerStatus(c))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, m.containerStatus(c))
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
	return status
}

// reportReadiness is all that is said of a pod while its containers are being stopped: the probes go on.
func (m *machine) reportReadiness() {
	status := m.status.DeepCopy()
	changed := false
	for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i, reported := range list {
			c := m.containers[slices.IndexFunc(m.containers, func(c *container) bool { return c.spec.Name == reported.Name })]
			if c.stage == running && reported.Ready != m.ready(c) {
				list[i].Ready, changed = m.ready(c), true
			}
		}
	}
	if !changed {
		return
	}
	current := m.conditions(m.phase())
	for _, kind := range []corev1.PodConditionType{corev1.PodReady, corev1.ContainersReady} {
		*findCondition(status.Conditions, kind) = *findCondition(current, kind)
	}
	m.status = *status
}

func (m *machine) phase() corev1.PodPhase {
	switch {
	case m.verdict != "":
		return m.verdict
	case slices.ContainsFunc(m.containers, failedToInitialize):
		return corev1.PodFailed
	case slices.ContainsFunc(m.containers, func(c *container) bool { return c.starts == 0 }):
		return corev1.PodPending
	case !m.finished:
		return corev1.PodRunning
	case slices.ContainsFunc(m.containers, func(c *container) bool { return c.role == regular && !c.succeeded() }):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

func (m *machine) ready(c *container) bool {
	if c.role == initializer {
		return c.succeeded()
	}
	return c.isReady()
}

func (m *machine) containerStatus(c *container) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name:    c.spec.Name,
		Image:   c.spec.Image,
		Ready:   m.ready(c),
		Started: ptr.To(c.hasStarted()),
	}
	if c.starts > 0 {
		status.RestartCount = c.starts - 1
		status.ContainerID = m.containerID(c, c.starts)
		status.Image = c.latest.image
		status.ImageID = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(c.latest.image)))
		status.Resources = &specNamed(m.allocated, c.spec.Name).Resources
		status.AllocatedResources = status.Resources.Requests
	}
	if c.starts > 1 {
		status.LastTerminationState = terminated(c.previous, m.containerID(c, c.starts-1))
	}
	switch {
	case c.stage == running:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: stamp(c.latest.started)}
	case c.waiting.Reason != "":
		status.State.Waiting = ptr.To(c.waiting)
		if c.starts > 0 {
			status.LastTerminationState = terminated(c.latest, status.ContainerID)
		}
	case c.starts > 0:
		status.State = terminated(c.latest, status.ContainerID)
	case m.finished && m.presumedLost(c):
		status.State.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: exitKilled,
			Reason:   "ContainerStatusUnknown",
			Message:  "The container could not be located when the pod was terminated",
		}
	case len(m.pod.Spec.InitContainers) > 0:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	default:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
	return status
}

// presumedLost reports whether the real kubelet would give up on c, which never started, instead of leaving it waiting.
func (m *machine) presumedLost(c *container) bool {
	return c == m.containers[0] || m.initialized == len(m.pod.Spec.InitContainers)
}

func (m *machine) containerID(c *container, start int32) string {
	return fmt.Sprintf("lockstep://%x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", m.pod.UID, c.spec.Name, start)))
}

func terminated(run instance, id string) corev1.ContainerState {
	reason := "Completed"
	if run.exit != 0 {
		reason = "Error"
	}
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode:    run.exit,
		Reason:      cmp.Or(run.reason, reason),
		Message:     run.message,
		StartedAt:   stamp(run.started),
		FinishedAt:  stamp(run.finished),
		ContainerID: id,
	}}
}
