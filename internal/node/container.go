package node

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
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
	// syncRetry is how long a pod waits after a start that failed for its configuration.
	syncRetry = 10 * time.Second
	// A volume that cannot be mounted is tried again with a back-off between these.
	firstMountRetry, maxMountRetry = 500 * time.Millisecond, 2*time.Minute + 2*time.Second
)

const (
	exitKilled     = 137
	exitTerminated = 143
	forever        = time.Duration(math.MaxInt64)
)

// behaviour is what a rule says of one start of a container. Its durations may be forever.
type behaviour struct {
	start     time.Duration // from binding, or from the previous exit
	pullFails bool
	// ownCommand leaves it to the container's command when it ends, and what it does on SIGTERM.
	ownCommand bool
	run        time.Duration
	exit       int32
	termAfter  time.Duration
	termExit   int32
	// ready, unless nil, replaces the startup and readiness probes.
	ready *bool
	answers
}

// process is what runs in a container. It tells the machine what comes of these calls later, and never within one.
type process interface {
	runPreStop()
	terminate()
	// end stops all of it, and returns its termination message.
	end(code int32) string
}

// life is the state of a running container. Its process sets what a hook or a probe finds.
type life struct {
	process process
	// inPostStart and inPreStop last until the hook has ended.
	inPostStart, inPreStop bool
	// passedStartup and passedReadiness are set from the start if there is no such probe.
	passedStartup, passedReadiness bool
	// forcedReady, unless nil, outranks the readiness probe.
	forcedReady *bool
	// unhealthy says that it is being stopped for a failed probe or hook.
	unhealthy bool

	// stopAt is when it was asked to stop, and termAt when it got SIGTERM.
	stopAt, termAt time.Time
	grace          time.Duration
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
	// reason is empty if the exit code tells it.
	reason, message string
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

	life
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

// hasStarted is what the status calls started.
func (c *container) hasStarted() bool { return c.stage == running && !c.inPostStart && c.passedStartup }

func (c *container) isReady() bool {
	return c.hasStarted() && ptr.Deref(c.forcedReady, c.passedReadiness)
}

func inPostStart(c *container) bool { return c.inPostStart }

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
		return []time.Time{end, after(c.stopAt, c.grace)}
	}
	return nil
}

// stop asks a running container to stop. Asking again can only shorten its grace period.
func (c *container) stop(now time.Time, grace time.Duration) {
	if c.stopAt.IsZero() {
		c.stopAt, c.grace = now, grace
		if c.inPreStop = grace > 0 && c.spec.Lifecycle != nil && c.spec.Lifecycle.PreStop != nil; c.inPreStop {
			c.process.runPreStop()
		}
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
