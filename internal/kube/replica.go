package kube

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	// stagger separates starts. Programs seed their generated names from the clock.
	stagger = 3 * time.Millisecond
	// gracePeriod is a pod's default time between SIGTERM and SIGKILL.
	gracePeriod = 30 * time.Second

	// A kubelet restarts a container at once, and after that with this back-off.
	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
	backOffReset   = 10 * time.Minute
)

// replica is one place for a process. It keeps its name, address, token and folder across restarts.
type replica struct {
	name     string
	program  *program
	identity identity
	host     netip.Addr

	// The rest is guarded by the cluster's mutex.

	controller reconcilers.Controller
	// version is empty until a step changes it.
	version      string
	ports        map[string]uint16
	reservations []func()
	// process is nil while nothing runs.
	process *process
	// cancelRestart is set while a restart is due.
	cancelRestart context.CancelFunc
	backOff       time.Duration

	// These are for a program that runs in pods. held keeps the kubelet from restarting the container.
	container node.ContainerID
	held      bool
	exits     int
	lives     int
}

// process is one life of a replica. It is guarded by the cluster's mutex.
type process struct {
	started     time.Time
	stopProbing context.CancelFunc
	ready       bool
	// notReady is why its last probe failed.
	notReady error
	// working says that it has opened a watch or asked for a Lease.
	working bool
	// signalled says that it was told to end, and killed that this was by SIGKILL.
	signalled, killed bool
	// restartAfter is set when it is to come back by itself.
	restartAfter time.Duration
	// spoke says that it has made any request.
	spoke bool

	// These are for a container. unhealthy says that its kubelet has stopped it for a probe.
	ended                        chan node.Ending
	finishes, isAside, unhealthy bool
	life                         int
}

func (r *replica) isReady() bool { return r.process != nil && r.process.ready && !r.process.signalled }

// launcher controls processes. It reports their ends to [Cluster.Exited].
type launcher interface {
	start(link.Start) error
	signal(link.Signal) error
	pause(link.Pause) error
}

type hostLauncher struct{ host Host }

func (l hostLauncher) start(m link.Start) error   { return l.host.Send(link.Message{Start: &m}) }
func (l hostLauncher) signal(m link.Signal) error { return l.host.Send(link.Message{Signal: &m}) }
func (l hostLauncher) pause(m link.Pause) error   { return l.host.Send(link.Message{Pause: &m}) }

// ProcessError is a failure of one replica.
type ProcessError struct {
	Process string
	// Crashed says that the program panicked. Otherwise the cause may lie outside it.
	Crashed bool
	Err     error
}

func (e *ProcessError) Error() string { return e.Process + " " + e.Err.Error() }
func (e *ProcessError) Unwrap() error { return e.Err }

// startLocked starts a replica unless it runs.
func (c *Cluster) startLocked(r *replica) error {
	r.dropRestart()
	r.held = false
	if r.process != nil {
		return nil
	}
	if r.program.member.inPods() {
		go c.Kubelets.Resume(r.container)
		return nil
	}
	if err := c.reservePorts(r); err != nil {
		return err
	}
	r.releasePorts()
	start, readyURL, err := c.command(r)
	if err == nil {
		err = r.program.launcher.start(start)
	}
	if err != nil {
		return &ProcessError{Process: r.name, Err: fmt.Errorf("could not be started: %w", err)}
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.process = &process{started: c.clock.Now(), stopProbing: cancel}
	c.record(r, trace.ProcessStarted)
	go c.probeUntilReady(ctx, r, r.process, c.probeFor(r, readyURL))
	return nil
}

// startAll starts those of the replicas that do not run, and waits until all are ready.
func (c *Cluster) startAll(ctx context.Context, replicas []*replica) error {
	for _, r := range replicas {
		if err := c.sleep(ctx, stagger); err != nil {
			return err
		}
		if err := c.update(func() error { return c.startLocked(r) }); err != nil {
			return err
		}
	}
	for _, r := range replicas {
		if err := c.wait(ctx, func() bool { return r.isReady() || r.isVacant() }); err != nil {
			return c.whyNotReady(r, err)
		}
	}
	return c.awaitRouting(ctx, replicas)
}

func (c *Cluster) whyNotReady(r *replica, cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.process == nil:
		cause = fmt.Errorf("%w (it keeps exiting)", cause)
	case r.process.notReady != nil:
		cause = fmt.Errorf("%w (%w)", cause, r.process.notReady)
	}
	return &ProcessError{Process: r.name, Err: fmt.Errorf("did not become ready: %w", cause)}
}

// signalLocked tells a replica to end, and to stay down.
func (c *Cluster) signalLocked(r *replica, graceful bool) error {
	r.dropRestart()
	r.held = !r.isVacant()
	if r.process == nil {
		return nil
	}
	r.process.restartAfter = 0
	return c.sendSignalLocked(r, graceful)
}

func (c *Cluster) sendSignalLocked(r *replica, graceful bool) error {
	p := r.process
	if p.killed {
		return nil
	}
	if !p.signalled {
		c.record(r, trace.ProcessKilled)
	}
	p.signalled, p.killed = true, !graceful
	p.stopProbing()
	return r.program.launcher.signal(link.Signal{Process: r.name, Graceful: graceful})
}

// stopAll ends the replicas, and waits until they are gone.
func (c *Cluster) stopAll(ctx context.Context, replicas []*replica, graceful bool) error {
	err := c.update(func() error {
		for _, r := range replicas {
			if err := c.signalLocked(r, graceful); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	gone := func() bool { return len(running(replicas)) == 0 }
	if !graceful {
		return c.wait(ctx, gone)
	}
	if _, err := c.waitAtMost(ctx, gracePeriod, gone); err != nil {
		return err
	}
	return c.stopAll(ctx, replicas, false)
}

func running(replicas []*replica) []*replica {
	return slices.DeleteFunc(slices.Clone(replicas), func(r *replica) bool { return r.process == nil })
}

// Exited takes note that a process has ended. A controller that gave up of its own accord, as it does when
// it loses its Lease, is restarted. Any other end that nobody asked for goes to [Options.Fail].
func (c *Cluster) Exited(exit link.Exited) {
	if err := c.update(func() error { return c.exitedLocked(exit) }); err != nil {
		c.options.Fail(err)
	}
}

func (c *Cluster) exitedLocked(exit link.Exited) error {
	r := c.replicas[exit.Process]
	if r == nil || r.process == nil {
		return nil
	}
	p := r.process
	p.stopProbing()
	r.process = nil
	c.followAPIServerLocked(r)
	if r.program.leader == r {
		r.program.leader = nil
	}
	crashed := exit.Crashed && !p.killed
	if r.program.member.inPods() && !crashed {
		return c.containerEndedLocked(r, p, exit)
	}
	if !p.signalled {
		c.record(r, trace.ProcessExited)
	}
	switch {
	case crashed:
		return &ProcessError{Process: r.name, Crashed: true, Err: fmt.Errorf("crashed (%s)", exit.Status)}
	case p.restartAfter > 0:
		c.restartLater(r, p.restartAfter)
	case p.signalled:
	case !c.booted || r.program.isStorage() || strings.HasPrefix(exit.Status, "signal"):
		return &ProcessError{Process: r.name, Err: fmt.Errorf("ended unexpectedly (%s)", exit.Status)}
	default:
		if c.clock.Since(p.started) >= backOffReset {
			r.backOff = 0
		}
		c.restartLater(r, max(r.backOff, restartDelay))
		r.backOff = min(max(2*r.backOff, firstBackOff), longestBackOff)
	}
	return nil
}

func (c *Cluster) restartLater(r *replica, delay time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	r.cancelRestart = cancel
	// Replicas that ended together must not start together.
	c.restarts++
	due := c.clock.NewTimer(delay + time.Duration(c.restarts%32)*stagger)
	go func() {
		defer due.Stop()
		select {
		case <-ctx.Done():
			return
		case <-due.C():
		}
		err := c.update(func() error {
			if ctx.Err() != nil {
				return nil //nolint:nilerr // a step has taken over
			}
			return c.startLocked(r)
		})
		if err != nil {
			c.options.Fail(err)
		}
	}()
}

func (r *replica) dropRestart() {
	if r.cancelRestart != nil {
		r.cancelRestart()
		r.cancelRestart = nil
	}
}

func (c *Cluster) record(r *replica, state trace.ProcessState) {
	c.options.Recorder.Record(trace.Event{Process: &trace.Process{Name: r.name, State: state}})
}
