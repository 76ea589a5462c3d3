package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/internal/kube/node/command"
)

// The real kubelet's defaults.
const (
	firstBackOff = 10 * time.Second
	maxBackOff   = 5 * time.Minute
	// backOffMemory is how long after a restart the back-off is forgotten.
	backOffMemory = 10 * time.Minute
	// minShutdown is the least time between SIGTERM and SIGKILL, whatever the grace period.
	minShutdown = 2 * time.Second
	// relistPeriod is how long the kubelet takes to notice a change in the runtime.
	relistPeriod = time.Second
)

const (
	exitKilled     = 137
	exitTerminated = 143
	forever        = command.Forever
)

// behaviour is what one start of a container does. Its durations may be forever.
type behaviour struct {
	start     time.Duration // from binding, or from the previous exit
	pullFails bool
	ready     time.Duration // from running
	run       time.Duration
	exit      int32
	preStop   time.Duration
	termAfter time.Duration
	termExit  int32
}

type role int

const (
	regular role = iota
	initializer
	sidecar
)

type stage int

const (
	idle       stage = iota // not its turn yet
	backingOff              // until due
	creating                // until due
	pullFailed              // until due, when it shows as backing off
	running
	exited // for good
)

// instance is one run of a container.
type instance struct {
	image             string
	started, finished time.Time
	exit              int32
}

type container struct {
	role  role
	spec  *corev1.Container
	stage stage
	due   time.Time
	// since is what behaviour.start counts from.
	since     time.Time
	behaviour behaviour

	starts           int32
	latest, previous instance
	// waiting says why a start is being put off.
	waiting corev1.ContainerStateWaiting

	crashBackOff, pullBackOff time.Duration
	lastRestart               time.Time

	// stopAt is when it was asked to stop, and termAt when it got SIGTERM.
	stopAt, termAt time.Time
	grace          time.Duration
}

// after returns the zero time, which means never, if from is zero or d is forever.
func after(from time.Time, d time.Duration) time.Time {
	if from.IsZero() || d == forever {
		return time.Time{}
	}
	return from.Add(d)
}

func reached(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func seconds(n int64) time.Duration {
	if n > int64(forever/time.Second) {
		return forever
	}
	return time.Duration(n) * time.Second
}

func nextBackOff(current time.Duration) time.Duration {
	return min(max(2*current, firstBackOff), maxBackOff)
}

func (c *container) succeeded() bool { return c.stage == exited && c.starts > 0 && c.latest.exit == 0 }

func (c *container) readyAt() time.Time { return after(c.latest.started, c.behaviour.ready) }

// end is when and how a running container will exit, as things stand.
func (c *container) end() (at time.Time, code int32) {
	consider := func(t time.Time, exit int32) {
		if !t.IsZero() && (at.IsZero() || t.Before(at)) {
			at, code = t, exit
		}
	}
	consider(after(c.latest.started, c.behaviour.run), c.behaviour.exit)
	consider(after(c.termAt, c.behaviour.termAfter), c.behaviour.termExit)
	if killAt := after(c.termAt, minShutdown); !killAt.IsZero() {
		if graceEnd := after(c.stopAt, c.grace); !reached(graceEnd, killAt) {
			killAt = graceEnd
		}
		consider(killAt, exitKilled)
	}
	return at, code
}

// events lists the moments at which the container may change by itself.
func (c *container) events() []time.Time {
	switch c.stage {
	case backingOff, creating, pullFailed:
		return []time.Time{c.due}
	case running:
		end, _ := c.end()
		return []time.Time{end, c.readyAt(), after(c.stopAt, c.behaviour.preStop), after(c.stopAt, c.grace)}
	}
	return nil
}

// stop asks a running container to stop. Asking again can only shorten its grace period.
func (c *container) stop(now time.Time, grace time.Duration) {
	if c.stopAt.IsZero() {
		c.stopAt, c.grace = now, grace
	}
	c.grace = min(c.grace, grace)
}

func (c *container) restartsAfter(exit int32, podPolicy corev1.RestartPolicy) bool {
	if c.role == initializer && exit == 0 {
		return false
	}
	policy := podPolicy
	if c.spec.RestartPolicy != nil {
		policy = corev1.RestartPolicy(*c.spec.RestartPolicy)
	}
	for _, rule := range c.spec.RestartPolicyRules {
		if codes := rule.ExitCodes; codes != nil && rule.Action == corev1.ContainerRestartRuleActionRestart &&
			slices.Contains(codes.Values, exit) == (codes.Operator == corev1.ContainerRestartRuleOnExitCodesOpIn) {
			return true
		}
	}
	return policy != corev1.RestartPolicyNever && (policy != corev1.RestartPolicyOnFailure || exit != 0)
}
