package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// takeOverTimeout outlasts a Lease. A fault may keep a replica from winning it.
	takeOverTimeout = 30 * time.Second
	// restartDelay stands for a kubelet noticing that a container has ended.
	restartDelay = time.Second
)

// Kill ends the replicas that the change names, and returns when they are gone. They stay down until Start.
func (c *Cluster) Kill(ctx context.Context, change scenarios.ProcessChange) error {
	replicas, err := c.pick(ctx, change.Process)
	if err != nil {
		return err
	}
	err = c.update(func() error {
		if !slices.ContainsFunc(replicas, func(r *replica) bool { return r.process != nil || r.isComingBack() }) {
			return fmt.Errorf("%s is not running", change.Process)
		}
		if namesLeader(change.Process) {
			replicas[0].program.deposed = replicas[0]
		}
		return reconfigure(replicas, change)
	})
	if err != nil {
		return err
	}
	return c.stopAll(ctx, replicas, change.Graceful)
}

// Start starts those of the named replicas that are down, and returns when all are ready. Here NAME/leader
// is the replica that was killed under that name.
func (c *Cluster) Start(ctx context.Context, change scenarios.ProcessChange) error {
	p, replicas, err := c.lookUp(change.Process)
	if err != nil {
		return err
	}
	err = c.update(func() error {
		if replicas == nil {
			if p.deposed == nil {
				return fmt.Errorf("no replica was killed as %s", change.Process)
			}
			replicas = []*replica{p.deposed}
		}
		down := slices.DeleteFunc(slices.Clone(replicas), func(r *replica) bool { return r.process != nil })
		if len(down) == 0 {
			return fmt.Errorf("%s is running already", change.Process)
		}
		return reconfigure(down, change)
	})
	if err != nil {
		return err
	}
	return c.startAgain(ctx, replicas, func() error { return nil })
}

// Restart ends the named replicas, all at once, and starts them again. It returns when they are ready.
func (c *Cluster) Restart(ctx context.Context, change scenarios.ProcessChange) error {
	replicas, err := c.pick(ctx, change.Process)
	if err != nil {
		return err
	}
	if err := c.update(func() error { return reconfigure(replicas, change) }); err != nil {
		return err
	}
	return c.startAgain(ctx, replicas, func() error { return c.stopAll(ctx, replicas, change.Graceful) })
}

// startAgain installs the version that is wanted, stops the replicas, and starts them. It also waits for a lone
// controller manager or scheduler to lead, which takes until its old Lease has run out.
func (c *Cluster) startAgain(ctx context.Context, replicas []*replica, stop func() error) error {
	p := replicas[0].program
	before := p.member.version
	finishUpgrade, err := c.upgrade(ctx, p.member)
	if err != nil {
		return err
	}
	if p.member.inPods() && p.member.version != before {
		return c.rollOut(ctx, p.member, finishUpgrade)
	}
	if err := stop(); err != nil {
		return err
	}
	if err := c.startAll(ctx, replicas); err != nil {
		return err
	}
	if err := finishUpgrade(); err != nil {
		return err
	}
	_, err = c.waitAtMost(ctx, takeOverTimeout, func() bool { return !p.awaitsLease() })
	return err
}

// rollOut leaves it to the new manifests to replace a member's pods. Where they name the same image as the old
// ones, it restarts the containers.
func (c *Cluster) rollOut(ctx context.Context, m *member, finishUpgrade func() error) error {
	err := c.update(func() error {
		for _, r := range occupied(m.programs) {
			if err := c.startLocked(r); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = finishUpgrade()
	}
	if err != nil {
		return err
	}
	var old []*replica
	c.change(func() {
		old = slices.DeleteFunc(running(occupied(m.programs)), func(r *replica) bool { return r.version == m.version || r.process.signalled })
	})
	if err := c.stopAll(ctx, old, true); err != nil {
		return err
	}
	return c.startAll(ctx, old)
}

// isComingBack reports whether a replica is down, and will be started without any step.
func (r *replica) isComingBack() bool {
	return r.cancelRestart != nil || r.program.member.inPods() && !r.isVacant() && !r.held && r.process == nil
}

func (p *program) awaitsLease() bool {
	return p.leadsAlone() && p.leader == nil && p.replicas[0].isReady()
}

// Pause keeps the named replicas from running for a while, and returns at once.
func (c *Cluster) Pause(ctx context.Context, name string, duration time.Duration) error {
	return c.withRunning(ctx, name, func(r *replica) error {
		c.options.Recorder.Record(trace.Event{Process: &trace.Process{Name: r.name, State: trace.ProcessPaused, For: duration}})
		return r.program.launcher.pause(link.Pause{Process: r.name, For: duration})
	})
}

// Stall has single goroutines of the named replicas wait now and then for a while, and returns at once.
func (c *Cluster) Stall(ctx context.Context, name string, duration time.Duration) error {
	return c.withRunning(ctx, name, func(r *replica) error {
		c.options.Recorder.Record(trace.Event{Process: &trace.Process{Name: r.name, State: trace.ProcessStalled, For: duration}})
		return c.options.Host.Send(link.Message{Stall: &link.Pause{Process: r.name, For: duration}})
	})
}

func (c *Cluster) withRunning(ctx context.Context, name string, act func(*replica) error) error {
	replicas, err := c.pick(ctx, name)
	if err != nil {
		return err
	}
	return c.update(func() error {
		replicas = running(replicas)
		if len(replicas) == 0 {
			return fmt.Errorf("%s is not running", name)
		}
		for _, r := range replicas {
			if err := act(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// Crash kills one replica, and returns when it is gone. It comes back by itself, as a container does.
func (c *Cluster) Crash(ctx context.Context, name string) error {
	var r *replica
	c.change(func() { r = c.replicas[name] })
	if r == nil {
		return badinput.Errorf("%s cannot crash: it is not a process", name)
	}
	var victim *process
	err := c.update(func() error {
		victim = r.process
		if victim == nil || victim.killed {
			return nil
		}
		stoppedByStep := victim.signalled
		err := c.signalLocked(r, false)
		if !stoppedByStep {
			victim.restartAfter = restartDelay
		}
		return err
	})
	if err != nil || victim == nil {
		return err
	}
	return c.wait(ctx, func() bool { return r.process != victim })
}

// Controllers names the members that run and are not part of the control plane, or else the controller manager.
func (c *Cluster) Controllers() (names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		if !slices.Contains(controlPlane, m.name) && len(running(occupied(m.programs))) > 0 {
			names = append(names, m.name)
		}
	}
	if len(names) == 0 {
		return []string{reconcilers.ControllerManager}
	}
	return names
}

// Recovering reports whether a replica is on its way back without any step.
func (c *Cluster) Recovering() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.replicas {
		if p := r.process; r.isComingBack() || r.program.awaitsLease() || p != nil && (p.restartAfter > 0 || !p.ready && !p.signalled) {
			return true
		}
	}
	return false
}

// reconfigure applies a change's version and config to the replicas' next starts.
func reconfigure(replicas []*replica, change scenarios.ProcessChange) error {
	for _, r := range replicas {
		if _, byEnvtest := r.program.launcher.(*envtestLauncher); byEnvtest && change.Version != "" {
			return badinput.Errorf("%s cannot change its version under the real clock", r.program.name)
		}
		adjusted, err := r.controller.Adjust(change.Version, change.Config, nil)
		if err != nil {
			return badinput.Errorf("%v", err)
		}
		r.controller = adjusted
		if change.Version != "" {
			r.program.member.wanted = change.Version
			if !r.program.member.inPods() {
				r.version = change.Version
			}
		}
	}
	return nil
}

// controlPlane are the programs that every Plan begins with.
var controlPlane = reconcilers.ControlPlane()
