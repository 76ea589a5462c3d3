package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/shell"
)

// beginChecks starts the postStart hook and the probes. Unless it is nil, ready replaces all but the liveness probe.
func (t *task) beginChecks(ready *bool) life {
	startup, readiness, liveness := t.spec.StartupProbe, t.spec.ReadinessProbe, t.spec.LivenessProbe
	if ready != nil {
		startup, readiness = nil, nil
	}
	postStart := ptr.Deref(t.spec.Lifecycle, corev1.Lifecycle{}).PostStart
	if began := t.worker.kubelets.clock.Now(); postStart != nil || cmp.Or(startup, readiness, liveness) != nil {
		go func() {
			if t.runPostStart(postStart) && t.awaitStartup(startup, began) {
				go t.followLiveness(liveness, began)
				t.followReadiness(readiness, began)
			}
		}()
	}
	return life{process: t, inPostStart: postStart != nil, passedStartup: startup == nil, passedReadiness: readiness == nil, forcedReady: ready}
}

func (t *task) runPostStart(hook *corev1.LifecycleHandler) bool {
	if hook == nil {
		return true
	}
	err := t.runHook(hook)
	t.update(func(m *machine, c *container) {
		if err == nil {
			c.inPostStart = false
			return
		}
		t.worker.warn(c, "FailedPostStartHook", "PostStartHook failed")
		m.stopUnhealthy(c, nil)
	})
	return err == nil
}

func (t *task) runPreStop() {
	go func() {
		err := t.runHook(t.spec.Lifecycle.PreStop)
		t.update(func(_ *machine, c *container) {
			if c.inPreStop = false; err != nil {
				t.worker.warn(c, "FailedPreStopHook", "PreStopHook failed")
			}
		})
	}()
}

func (t *task) runHook(hook *corev1.LifecycleHandler) error {
	switch {
	case hook.Sleep != nil:
		t.worker.kubelets.pause(t.ctx, seconds(hook.Sleep.Seconds))
	case hook.Exec != nil:
		return t.check(t.ctx, "a hook", hook.Exec.Command)
	case hook.HTTPGet != nil:
		// Any answer will do for a hook.
		_, err := t.get(t.ctx, hook.HTTPGet)
		return err
	}
	return nil
}

func (t *task) awaitStartup(probe *corev1.Probe, began time.Time) (passed bool) {
	if probe == nil {
		return true
	}
	t.probe("Startup", probe, began, false, func(healthy bool) bool {
		if passed = healthy; healthy {
			t.update(func(_ *machine, c *container) { c.passedStartup = true })
		} else {
			t.update(func(m *machine, c *container) { m.stopUnhealthy(c, probe.TerminationGracePeriodSeconds) })
		}
		return false
	})
	return passed
}

func (t *task) followLiveness(probe *corev1.Probe, began time.Time) {
	t.probe("Liveness", probe, began, false, func(healthy bool) bool {
		if !healthy {
			t.update(func(m *machine, c *container) { m.stopUnhealthy(c, probe.TerminationGracePeriodSeconds) })
		}
		return healthy
	})
}

func (t *task) followReadiness(probe *corev1.Probe, began time.Time) {
	ready := false
	t.probe("Readiness", probe, began, true, func(healthy bool) bool {
		if healthy != ready {
			ready = healthy
			t.update(func(_ *machine, c *container) { c.passedReadiness = healthy })
		}
		return true
	})
}

// probe tries once in each period since the container began, and atOnce too, but never within the initial delay. It
// calls found with each result that has reached its threshold, until that returns false or the task ends.
func (t *task) probe(kind string, probe *corev1.Probe, began time.Time, atOnce bool, found func(healthy bool) (goOn bool)) {
	if probe == nil {
		return
	}
	k := t.worker.kubelets
	period, delay := seconds(int64(cmp.Or(probe.PeriodSeconds, 10))), seconds(int64(probe.InitialDelaySeconds))
	var wasHealthy bool
	var inARow int32
	for atOnce = atOnce && k.clock.Since(began) >= delay; ; atOnce = false {
		next := (max(k.clock.Since(began), delay-1)/period + 1) * period
		if !atOnce && !k.pause(t.ctx, next-k.clock.Since(began)) {
			return
		}
		err := t.try(probe)
		if t.ctx.Err() != nil {
			return
		}
		healthy, threshold := err == nil, probe.SuccessThreshold
		if !healthy {
			threshold = cmp.Or(probe.FailureThreshold, 3)
			k.warn(t.pod, t.container.role, t.spec.Name, "Unhealthy", fmt.Sprintf("%s probe failed: %v", kind, err))
		}
		if healthy != wasHealthy {
			wasHealthy, inARow = healthy, 0
		}
		if inARow++; inARow >= threshold && !found(healthy) {
			return
		}
	}
}

func (t *task) try(probe *corev1.Probe) error {
	timeout := seconds(int64(cmp.Or(probe.TimeoutSeconds, 1)))
	ctx, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	switch {
	case probe.Exec != nil:
		command := slices.Clone(probe.Exec.Command)
		for i, word := range command {
			command[i] = t.env.expand(word)
		}
		err := t.check(ctx, "a probe", command)
		if ctx.Err() != nil {
			return fmt.Errorf("command timed out: %q timed out after %s", strings.Join(command, " "), timeout)
		}
		return err
	case probe.TCPSocket != nil:
		port, err := t.portOf(probe.TCPSocket.Port)
		if err != nil {
			return err
		}
		return t.connect(ctx, probe.TCPSocket.Host, port)
	case probe.GRPC != nil && t.real.Load():
		return t.askProgramsHealth(ctx, probe.GRPC)
	case probe.GRPC != nil:
		return t.connect(ctx, "", probe.GRPC.Port)
	case probe.HTTPGet != nil:
		status, err := t.get(ctx, probe.HTTPGet)
		if err == nil && status >= http.StatusBadRequest {
			return fmt.Errorf("HTTP probe failed with statuscode: %d", status)
		}
		return err
	}
	return nil
}

// check runs the command of a probe or a hook. The error is its output.
func (t *task) check(ctx context.Context, what string, command []string) error {
	output := newLog(t.worker.kubelets.clock)
	if t.exec(ctx, what, shell.Command{Args: command, Stdout: output, Stderr: output}) == 0 {
		return nil
	}
	output.close()
	return errors.New(strings.ToValidUTF8(output.tail(10), "\uFFFD"))
}

func (t *task) get(ctx context.Context, action *corev1.HTTPGetAction) (status int, err error) {
	port, err := t.portOf(action.Port)
	if err != nil {
		return 0, err
	}
	target, err := url.Parse("/" + strings.TrimPrefix(action.Path, "/"))
	if err != nil {
		target = &url.URL{Path: action.Path}
	}
	server, err := t.serverAt(ctx, action.Host, port)
	if err != nil {
		return 0, err
	}
	if server.real.Load() {
		return server.getFromProgram(ctx, action, *target, port)
	}
	answer := httptest.NewRecorder()
	server.serve(answer, (&http.Request{Method: http.MethodGet, URL: target}).WithContext(ctx), port)
	return answer.Code, ctx.Err()
}

func (t *task) connect(ctx context.Context, host string, port int32) error {
	server, err := t.serverAt(ctx, host, port)
	if err != nil || !server.real.Load() {
		return err
	}
	return network.Program(server.programAt(port)).Reach(ctx)
}

// serverAt finds the container that answers a probe or a hook. The host is the pod's own, unless it is another pod's address.
func (t *task) serverAt(ctx context.Context, host string, port int32) (*task, error) {
	k := t.worker.kubelets
	own := t.worker.address()
	address, err := netip.ParseAddr(host)
	if err != nil || address.IsLoopback() {
		address = own
	}
	at := netip.AddrPortFrom(address, uint16(port))
	find := func() *task {
		k.mu.Lock()
		defer k.mu.Unlock()
		if address == own && t.listens() {
			return t
		}
		return k.taskAt(at)
	}
	server := find()
	// A script that starts at this instant may be about to start its server.
	if server == nil && k.pause(ctx, time.Microsecond) {
		server = find()
	}
	if server == nil {
		return nil, fmt.Errorf("dial tcp %s: connect: connection refused", at)
	}
	return server, nil
}
