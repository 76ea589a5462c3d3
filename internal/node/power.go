package node

import (
	"maps"
	"slices"
	"time"
)

// exitLost is what the runtime reports of a container that was running when its node went off.
const exitLost = 255

// setPower ends all that runs on a node, or boots it.
func (k *Kubelets) setPower(n *node, on bool) {
	if n.off != on {
		return
	}
	n.off = !on
	if on {
		n.boots++
	}
	now := k.clock.Now()
	for _, w := range slices.SortedFunc(maps.Keys(n.workers), oldestFirst) {
		switch {
		case w.machine == nil:
		case on:
			w.renewSandbox()
			w.machine.powerOn(w.addresses, now)
		default:
			w.machine.powerOff(now)
		}
		w.poke()
	}
}

// renewSandbox gives a pod what a new one has: another address, and nothing in memory.
func (w *worker) renewSandbox() {
	if w.machine.finished {
		return
	}
	w.leaveAddress()
	w.takeAddress()
	w.processes = nil
	for _, volume := range w.pod.Spec.Volumes {
		if volume.EmptyDir != nil && volume.EmptyDir.Medium != "" {
			delete(w.trees, volume.Name)
		}
	}
}

func (m *machine) powerOff(now time.Time) {
	m.advance(now)
	m.off = true
	for _, c := range m.containers {
		c.crashBackOff, c.pullBackOff = 0, 0
		if c.stage == running {
			m.ended(c, exitLost)
			c.latest.reason = "Unknown"
		}
	}
}

// powerOn begins again with the init containers, unless the pod's work ended with the node.
func (m *machine) powerOn(addresses addresses, now time.Time) {
	m.off = false
	if m.finished {
		return
	}
	m.now, m.addresses = now, addresses
	if !m.stopping && !m.workIsOver() {
		m.initialized, m.mountDue = 0, now
		for _, c := range m.containers {
			if c.role != regular || c.stage != exited {
				c.stage = idle
			}
		}
	}
	m.settle()
}
