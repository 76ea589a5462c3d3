package node

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// surroundings are what a pod needs of its node.
type surroundings interface {
	// choose decides what a container that is about to start will do.
	choose(pod *corev1.Pod, spec *corev1.Container, role role) behaviour
	// mount reports whether all the pod's volumes are there.
	mount(pod *corev1.Pod) bool
	// launch starts a container, or says why it has to wait.
	launch(pod *corev1.Pod, c *container) (life, *corev1.ContainerStateWaiting)
	// warn sends an Event about a container.
	warn(c *container, reason, message string)
}

type addresses struct{ host, pod string }

// machine is the life of one pod on its node. It reads no clock and makes no request: it is told the time, and
// holds the status to report and the next moment at which that can change.
type machine struct {
	pod        *corev1.Pod
	node       surroundings
	addresses  addresses
	containers []*container // init containers first, in the spec's order
	admitted   time.Time
	now        time.Time

	// initialized counts the init containers that no longer hold up the next one.
	initialized int
	// mountDue is the next attempt to mount the volumes, and zero once they are.
	mountDue   time.Time
	mountRetry time.Duration
	// allocated is the newest version of the pod whose resources the node has granted. unresized says why not a later one.
	allocated *corev1.Pod
	unresized *corev1.PodCondition
	sandbox   bool
	stopping  bool
	finished  bool
	// off says that its node is.
	off bool
	// verdict is a terminal phase that the containers' exit codes cannot change.
	verdict         corev1.PodPhase
	reason, message string

	// status is replaced, never changed in place, so it can be handed to other goroutines.
	status corev1.PodStatus
}

func newMachine(pod *corev1.Pod, addresses addresses, node surroundings, now time.Time) *machine {
	m := &machine{node: node, addresses: addresses, allocated: pod, admitted: now, mountDue: now, now: now, status: pod.Status}
	for _, spec := range pod.Spec.InitContainers {
		role := initializer
		if isSidecar(&spec) {
			role = sidecar
		}
		m.containers = append(m.containers, &container{role: role, since: now})
	}
	for range pod.Spec.Containers {
		m.containers = append(m.containers, &container{role: regular, since: now})
	}
	m.adopt(pod)
	m.settle()
	return m
}

// wake returns the next moment at which advance has work to do, or the zero time if there is none.
func (m *machine) wake() time.Time {
	var next time.Time
	if m.finished || m.off {
		return next
	}
	events := []time.Time{m.deadline(), m.mountDue}
	for _, c := range m.containers {
		events = append(events, c.events()...)
	}
	for _, at := range events {
		if at.After(m.now) {
			next = earliest(next, at)
		}
	}
	return next
}

// advance plays each event at its own moment, so a late call gives the same result as a punctual one.
func (m *machine) advance(now time.Time) {
	for at := m.wake(); reached(at, now); at = m.wake() {
		m.now = at
		m.settle()
	}
	if now.After(m.now) {
		m.now = now
	}
}

// observe takes in a newer version of the pod.
func (m *machine) observe(pod *corev1.Pod, now time.Time) {
	m.advance(now)
	if !m.finished {
		m.adopt(pod)
		m.settle()
	}
}

// exit ends every running container, and reports whether there was one.
func (m *machine) exit(code int32, now time.Time) bool {
	m.advance(now)
	found := false
	for _, c := range m.containers {
		if c.stage == running {
			m.ended(c, code)
			found = true
		}
	}
	if found {
		m.settle()
	}
	return found
}

func (m *machine) adopt(pod *corev1.Pod) {
	m.pod = pod
	for i, c := range m.containers {
		old := c.spec
		if inits := len(pod.Spec.InitContainers); i < inits {
			c.spec = &pod.Spec.InitContainers[i]
		} else {
			c.spec = &pod.Spec.Containers[i-inits]
		}
		if old != nil && old.Image != c.spec.Image && !m.stopping {
			m.imageChanged(c)
		}
	}
	if terminal(pod.Status.Phase) && m.verdict != pod.Status.Phase {
		m.verdict, m.reason, m.message = pod.Status.Phase, pod.Status.Reason, pod.Status.Message
	}
}

func (m *machine) imageChanged(c *container) {
	c.crashBackOff, c.pullBackOff = 0, 0
	switch {
	case c.stage == running && c.role != initializer:
		c.stop(m.now, m.grace())
	case c.stage == backingOff || c.stage == pullFailed:
		c.stage, c.due, c.since = backingOff, m.now, m.now
	case c.stage == creating && c.waiting.Reason != "":
		c.due = m.now
	}
}

func (m *machine) deadline() time.Time {
	if m.pod.Spec.ActiveDeadlineSeconds == nil || m.verdict != "" {
		return time.Time{}
	}
	return after(m.admitted, seconds(*m.pod.Spec.ActiveDeadlineSeconds))
}

func (m *machine) grace() time.Duration {
	usual := ptr.Deref(m.pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	return seconds(ptr.Deref(m.pod.DeletionGracePeriodSeconds, usual))
}

// settle applies everything that is due now, and whatever follows from it in the same instant.
func (m *machine) settle() {
	if m.off {
		return
	}
	if reached(m.deadline(), m.now) {
		m.verdict, m.reason = corev1.PodFailed, "DeadlineExceeded"
		m.message = "Pod was active on the node longer than the specified deadline"
	}
	for !m.stopping {
		m.stopping = m.verdict != "" || m.pod.DeletionTimestamp != nil || m.workIsOver()
		if m.stopping {
			m.abandonStarts()
			m.status = m.report()
		} else if !slices.ContainsFunc(m.containers, m.step) && !m.releaseNext() {
			// The real pod worker blocks during a postStart hook.
			if !slices.ContainsFunc(m.containers, inPostStart) {
				m.status = m.report()
			}
			return
		}
	}
	// The real pod worker blocks while it stops containers, so only probes report anything until all have exited.
	for _, c := range m.containers {
		if c.stage == running {
			c.stop(m.now, m.grace())
		}
	}
	for progressed := true; progressed; {
		progressed = slices.ContainsFunc(m.containers, m.step)
	}
	if slices.ContainsFunc(m.containers, isRunning) {
		m.reportReadiness()
		return
	}
	m.finished = true
	m.status = m.report()
}

func isRunning(c *container) bool { return c.stage == running }

// workIsOver reports whether only sidecars could still run.
func (m *machine) workIsOver() bool {
	return slices.ContainsFunc(m.containers, failedToInitialize) ||
		!slices.ContainsFunc(m.containers, func(c *container) bool { return c.role == regular && c.stage != exited })
}

func failedToInitialize(c *container) bool {
	return c.role == initializer && c.stage == exited && c.starts > 0 && c.latest.exit != 0
}

func (m *machine) abandonStarts() {
	m.mountDue = time.Time{}
	for _, c := range m.containers {
		if c.stage != running {
			c.stage, c.waiting = exited, corev1.ContainerStateWaiting{}
		}
	}
}

// releaseNext lets the next init container start, or all the regular ones, and reports whether anything changed.
func (m *machine) releaseNext() bool {
	if !m.mounted() {
		return false
	}
	for _, c := range m.containers[m.initialized:] {
		switch {
		case c.stage == idle:
			c.stage, c.due = backingOff, m.now
			return true
		case c.role == regular:
		case c.role == sidecar && c.hasStarted(), c.succeeded():
			m.initialized++
		default:
			return false
		}
	}
	return false
}

// step makes one transition of c if one is due, and reports whether it did.
func (m *machine) step(c *container) bool {
	switch {
	case c.stage == running:
		if at, code := c.end(); reached(at, m.now) {
			m.ended(c, code)
			return true
		}
		if !m.dueForTerm(c) {
			return false
		}
		c.termAt = m.now
		c.process.terminate()
	case c.stage == idle || c.stage == exited || !reached(c.due, m.now):
		return false
	case c.stage == backingOff:
		c.behaviour = m.node.choose(m.pod, c.spec, c.role)
		c.stage, c.due = creating, after(c.since, c.behaviour.start)
	case c.stage == creating && slices.ContainsFunc(m.containers, inPostStart):
		return false
	case c.stage == creating:
		m.create(c)
	case c.stage == pullFailed:
		c.stage, c.due = backingOff, c.since.Add(c.pullBackOff)
		c.waiting.Message = fmt.Sprintf("Back-off pulling image %q: %s: %s", c.spec.Image, c.waiting.Reason, c.waiting.Message)
		c.waiting.Reason = "ImagePullBackOff"
		m.node.warn(c, "Failed", "Error: ImagePullBackOff")
	}
	return true
}

// dueForTerm holds SIGTERM back for the preStop hook and, when the pod stops, for whatever started after a sidecar.
func (m *machine) dueForTerm(c *container) bool {
	if !c.termAt.IsZero() {
		return false
	}
	if reached(after(c.stopAt, c.grace), m.now) {
		return true
	}
	later := m.containers[slices.Index(m.containers, c)+1:]
	if c.role == sidecar && m.stopping && slices.ContainsFunc(later, isRunning) {
		return false
	}
	return !c.stopAt.IsZero() && !c.inPreStop
}
