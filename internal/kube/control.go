package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// leaderSuffix follows a program's name and a slash to pick the replica that leads.
	leaderSuffix = "leader"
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
		if !slices.ContainsFunc(replicas, func(r *replica) bool { return r.process != nil || r.cancelRestart != nil }) {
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
	return c.startAgain(ctx, replicas)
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
	if err := c.stopAll(ctx, replicas, change.Graceful); err != nil {
		return err
	}
	return c.startAgain(ctx, replicas)
}

// startAgain also waits for a lone controller manager or scheduler to lead, which takes until its old Lease has run out.
func (c *Cluster) startAgain(ctx context.Context, replicas []*replica) error {
	if err := c.startAll(ctx, replicas); err != nil {
		return err
	}
	_, err := c.waitAtMost(ctx, takeOverTimeout, func() bool { return !replicas[0].program.awaitsLease() })
	return err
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
	r := c.replicas[name]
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

// Recovering reports whether a replica is on its way back without any step.
func (c *Cluster) Recovering() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.replicas {
		if p := r.process; r.cancelRestart != nil || r.program.awaitsLease() || p != nil && (p.restartAfter > 0 || !p.ready && !p.signalled) {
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
			r.version = change.Version
		}
	}
	return nil
}

func namesLeader(name string) bool { return strings.HasSuffix(name, "/"+leaderSuffix) }

// lookUp reads NAME, NAME/N or NAME/leader. For the leader of several it returns no replicas.
func (c *Cluster) lookUp(name string) (*program, []*replica, error) {
	programName, _, picksOne := strings.Cut(name, "/")
	p := c.program(programName)
	switch {
	case p == nil:
		names := make([]string, len(c.programs))
		for i, known := range c.programs {
			names[i] = known.name
		}
		return nil, nil, badinput.Errorf("there is no process %q; there are %s", programName, strings.Join(names, ", "))
	case !picksOne, namesLeader(name) && len(p.replicas) == 1:
		return p, p.replicas, nil
	case namesLeader(name):
		return p, nil, nil
	case c.replicas[name] == nil:
		return nil, nil, badinput.Errorf("there is no replica %q; the last is %s", name, p.replicas[len(p.replicas)-1].name)
	}
	return p, []*replica{c.replicas[name]}, nil
}

// pick is lookUp, and waits for an election that is under way.
func (c *Cluster) pick(ctx context.Context, name string) ([]*replica, error) {
	p, replicas, err := c.lookUp(name)
	if err != nil || replicas != nil {
		return replicas, err
	}
	var leader *replica
	var campaigned bool
	err = c.wait(ctx, func() bool {
		leader, campaigned = p.leader, p.campaigned
		return leader != nil || !campaigned || len(running(p.replicas)) == 0
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s has no leader: %w", p.name, err)
	case !campaigned:
		return nil, badinput.Errorf("%s has no leader: its replicas do not compete for a Lease", p.name)
	case leader == nil:
		return nil, fmt.Errorf("%s has no leader: no replica is running", p.name)
	}
	return []*replica{leader}, nil
}

func (c *Cluster) program(name string) *program {
	i := slices.IndexFunc(c.programs, func(p *program) bool { return p.name == name })
	if i < 0 {
		return nil
	}
	return c.programs[i]
}

// controlPlane are the programs that every Plan begins with.
var controlPlane = reconcilers.ControlPlane()
