package node

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// mounted tries the volumes if that is due. No container starts without them.
func (m *machine) mounted() bool {
	if reached(m.mountDue, m.now) {
		m.mountDue = time.Time{}
		if !m.node.mount(m.pod) {
			m.mountRetry = min(max(2*m.mountRetry, firstMountRetry), maxMountRetry)
			m.mountDue = m.now.Add(m.mountRetry)
			return false
		}
		for _, c := range m.containers {
			c.since = m.now
		}
	}
	return m.mountDue.IsZero()
}

func (m *machine) create(c *container) {
	m.sandbox = true
	if c.behaviour.pullFails {
		c.stage, c.due, c.since = pullFailed, m.now.Add(relistPeriod), m.now
		c.pullBackOff = nextBackOff(c.pullBackOff)
		c.waiting = corev1.ContainerStateWaiting{
			Reason:  "ErrImagePull",
			Message: fmt.Sprintf("failed to pull and unpack image %q: not found", c.spec.Image),
		}
		m.node.warn(c, "Failed", fmt.Sprintf("Failed to pull image %q: %s", c.spec.Image, c.waiting.Message))
		return
	}
	life, waiting := m.node.launch(m.pod, c)
	if waiting != nil {
		c.due, c.waiting = m.now.Add(syncRetry), *waiting
		return
	}
	if life.inPostStart {
		m.status = m.report()
	}
	if c.starts > 0 {
		c.crashBackOff, c.lastRestart = nextBackOff(c.crashBackOff), m.now
	}
	c.stage, c.life, c.waiting, c.pullBackOff = running, life, corev1.ContainerStateWaiting{}, 0
	c.starts++
	c.previous, c.latest = c.latest, instance{image: c.spec.Image, started: m.now}
}

// stopUnhealthy follows a failed probe or hook. Unless it is nil, grace replaces the pod's.
func (m *machine) stopUnhealthy(c *container, grace *int64) {
	if !c.stopAt.IsZero() {
		return
	}
	c.unhealthy = true
	if grace == nil {
		c.stop(m.now, m.grace())
	} else {
		c.stop(m.now, seconds(*grace))
	}
}

func (m *machine) killForMemory(c *container) {
	m.ended(c, exitKilled)
	c.latest.reason = "OOMKilled"
}

func (m *machine) ended(c *container, code int32) {
	// A container that the kubelet has stopped is replaced whatever its exit code. One that was stopped for its
	// image or its size is so whatever the restart policy.
	replaced := !c.stopAt.IsZero() && (!c.unhealthy || c.restartsAfter(exitKilled, m.pod.Spec.RestartPolicy))
	c.latest.finished, c.latest.exit, c.latest.message = m.now, code, c.process.end(code)
	c.life = life{}
	if m.stopping || !replaced && !c.restartsAfter(code, m.pod.Spec.RestartPolicy) {
		c.stage = exited
		return
	}
	if m.now.Sub(c.lastRestart) > backOffMemory {
		c.crashBackOff = 0
	}
	c.stage, c.since, c.due = backingOff, m.now, m.now.Add(c.crashBackOff)
	switch {
	case c.crashBackOff > 0:
		pod := fmt.Sprintf("%s_%s(%s)", m.pod.Name, m.pod.Namespace, m.pod.UID)
		c.waiting = corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", c.crashBackOff, c.spec.Name, pod),
		}
		m.node.warn(c, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, pod))
	case replaced:
		// Under some restart policies, the API server lets no container that was reported as terminated run again.
		c.waiting = corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
}
