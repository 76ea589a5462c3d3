// Package conductor runs hooked programs in virtual time.
//
// It owns the clock and the network, and lets one process run at a time. A process that has packets
// waiting or a timer due gets a turn, the earliest started first, and keeps it until it has nothing left
// to run. When no process has anything to do, the clock jumps to the next timer.
package conductor

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// Epoch is when every simulation begins.
var Epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

const never = math.MaxInt64

// ErrDeadlock means that no process can ever run again.
var ErrDeadlock = errors.New("deadlock: every process is waiting, and none has a timer")

// Options configure a Conductor.
type Options struct {
	Seed uint64
	// Core is where the processes run. Handing over a turn is much quicker within one core.
	Core int
	// Mailbox is where one process can connect to talk to the conductor's owner.
	Mailbox netip.AddrPort
	Limits  Limits
}

// Spec is a process to start.
type Spec struct {
	child.Spec
	// Name is also its hostname.
	Name    string
	Address netip.Addr
}

// Event is what the owner must see before the simulation goes on.
type Event struct {
	// Mail is what has been written to the mailbox.
	Mail []byte
	// Exited is the name of a process that has ended, and Status says how.
	Exited, Status string
}

// Conductor is one simulation. It is not safe for concurrent use.
type Conductor struct {
	options   Options
	now       int64
	processes []*process
	// started counts the processes ever started, so that a restart gets new random streams.
	started int
	mailbox mailbox
	events  []Event
	pace    pace
	buffer  []byte
}

// New returns a simulation without processes.
func New(options Options) *Conductor {
	options.Limits = options.Limits.withDefaults()
	return &Conductor{options: options, now: Epoch.UnixNano(), mailbox: newMailbox(options.Mailbox)}
}

// Elapsed is the virtual time since the Epoch.
func (c *Conductor) Elapsed() time.Duration { return time.Duration(c.now - Epoch.UnixNano()) }

// Start adds a process, which runs from its first turn on.
func (c *Conductor) Start(spec Spec) error {
	if !spec.Address.Is4() {
		return fmt.Errorf("%s needs an IPv4 address", spec.Name)
	}
	if c.named(spec.Name) != nil || c.at(spec.Address.As4()) != nil {
		return fmt.Errorf("%s at %s is running already", spec.Name, spec.Address)
	}
	p, err := startProcess(spec)
	if err != nil {
		return err
	}
	p.pid.Pin(c.options.Core)
	c.started++
	p.serial = c.started
	c.processes = append(c.processes, p)
	return nil
}

// Kill ends a process at once. Like Terminate and Pause, it does nothing if there is none of that name.
func (c *Conductor) Kill(name string) {
	if p := c.named(name); p != nil {
		p.pid.Signal(syscall.SIGKILL)
		c.bury(p)
	}
}

// Terminate delivers SIGTERM in the process's next turn.
func (c *Conductor) Terminate(name string) {
	if p := c.named(name); p != nil {
		p.signal = syscall.SIGTERM
	}
}

// Pause gives a process no turn for a while.
func (c *Conductor) Pause(name string, duration time.Duration) {
	if p := c.named(name); p != nil {
		p.pausedUntil = max(p.pausedUntil, c.now+int64(duration))
	}
}

// Reseed restarts the randomness of every process, and of those to come.
func (c *Conductor) Reseed(ctx context.Context, seed uint64) error {
	c.options.Seed = seed
	for _, p := range c.processes {
		if _, err := c.call(ctx, p, guest.Command{Op: guest.OpReseed, Seed: c.seedOf(p)}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Shrink has every process collect its garbage, which changes nothing that it can observe.
func (c *Conductor) Shrink(ctx context.Context) error {
	for _, p := range c.processes {
		if _, err := c.call(ctx, p, guest.Command{Op: guest.OpCollect}, nil); err != nil {
			return err
		}
	}
	return nil
}

// Next runs the simulation until there is an Event. After an error, only Close may be called.
func (c *Conductor) Next(ctx context.Context) (Event, error) {
	for len(c.events) == 0 {
		if err := ctx.Err(); err != nil {
			return Event{}, err
		}
		p, due, horizon := c.nextUp()
		if p == nil {
			return Event{}, ErrDeadlock
		}
		c.now = due
		if err := c.turn(ctx, p, horizon); err != nil {
			return Event{}, err
		}
	}
	event := c.events[0]
	c.events = c.events[1:]
	return event, nil
}

// Close kills every process, and waits until they are gone.
func (c *Conductor) Close() {
	for _, p := range c.processes {
		p.pid.Signal(syscall.SIGKILL)
	}
	for _, p := range c.processes {
		p.reap()
	}
	c.processes = nil
}

// nextUp returns the process that is due first, when that is, and when the one after it is due.
func (c *Conductor) nextUp() (first *process, due, horizon int64) {
	due, horizon = never, never
	for _, p := range c.processes {
		if at := p.due(c.now); at < due {
			first, due, horizon = p, at, due
		} else {
			horizon = min(horizon, at)
		}
	}
	return first, due, horizon
}

func (c *Conductor) turn(ctx context.Context, p *process, horizon int64) error {
	command := guest.Command{Op: guest.OpTurn, Now: c.now, Horizon: horizon}
	var packets []byte
	if p.booted {
		command.Signal, packets = uint32(p.signal), p.inbox
		p.signal, p.inbox = 0, p.inbox[:0]
	} else {
		command = guest.Command{Op: guest.OpBoot, Now: c.now, Seed: c.seedOf(p), Address: p.address, HeapLimit: c.options.Limits.Heap}
		p.booted = true
	}
	reply, err := c.call(ctx, p, command, packets)
	if errors.Is(err, errGone) {
		c.bury(p)
		return nil
	}
	if err != nil {
		return err
	}
	c.now, p.nextTimer = reply.Now, reply.NextTimer
	c.route(c.buffer)
	if reply.NextTimer == guest.Exiting {
		c.bury(p)
		return nil
	}
	return c.keepPace(p, 1+int(reply.Wakeups))
}

// bury removes a process that has ended or is about to.
func (c *Conductor) bury(p *process) {
	c.processes = slices.DeleteFunc(c.processes, func(other *process) bool { return other == p })
	c.events = append(c.events, Event{Exited: p.name, Status: p.reap()})
	for _, other := range c.processes {
		other.inbox = guest.Packet{Kind: guest.HostDown, From: guest.Endpoint{IP: p.address}}.Append(other.inbox, nil)
	}
}

func (c *Conductor) seedOf(p *process) uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, c.options.Seed, p.name, p.serial)
	return hash.Sum64()
}

func (c *Conductor) named(name string) *process {
	for _, p := range c.processes {
		if p.name == name {
			return p
		}
	}
	return nil
}
