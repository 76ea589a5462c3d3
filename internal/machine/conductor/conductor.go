// Package conductor runs hooked programs in virtual time.
//
// It owns the clock and the network, and lets one process run at a time. A process that has packets
// waiting or a timer due gets a turn, the earliest started first, and keeps it until it has nothing left
// to run. When no process has anything to do, the clock jumps to the next timer.
//
// It is also the kernel of all that processes share or that is policy: ports, mounts, pipes, children and
// stalls. A process asks it in the middle of a turn, so none of that is compiled into the programs.
package conductor

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"math"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// Epoch is when a simulation begins, unless its Options say otherwise.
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
	// Costs replace the least ones.
	Costs Costs
	// Start replaces the Epoch.
	Start time.Time
	// Programs are the hooked executables that processes may start, besides their own.
	Programs []string
	// Debugger is nil unless one is to attach.
	Debugger *Debugger
}

// Costs are the time that code takes.
type Costs struct {
	// Pick passes when a goroutine is picked, and Step at each channel operation and go statement.
	Pick, Step time.Duration
	// A process that has been busy for a burst must Rest, unless packets come for it.
	Rest time.Duration
}

const burst = time.Millisecond

// Without leastCosts, things that are named after the clock would collide, and a loop that never waits for long
// would keep all else from happening.
var leastCosts = Costs{Pick: time.Microsecond, Step: 100 * time.Nanosecond, Rest: 5 * time.Millisecond}

// Spec is a process to start.
type Spec struct {
	child.Spec
	// Name is also its hostname, unless it has a Hostname.
	Name, Hostname string
	// Address is that of its host. Processes of one host share its ports and its loopback.
	Address netip.Addr
	// AnyAddress lets it listen at, and connect from, addresses that are not its host's.
	AnyAddress bool
	// Mounts lie over its folder, which is otherwise its "/". WorkDir is where among them it begins.
	Mounts  []Mount
	WorkDir string
	// Alias, unless nil, may put another clean and absolute path in the place of one. It must depend on that alone.
	Alias func(path string) string
	// Copies, unless empty, is a folder inside its own. What it and its children change among the machine's files is
	// changed in copies there, which only they see.
	Copies string
	// FullPath, unless nil, says where a source file is that runtime.Caller would name as -trimpath left it.
	FullPath func(trimmed string) string
	// Timeless has its code take no time.
	Timeless bool
}

// Event is what the owner must see before the simulation goes on.
type Event struct {
	// Mail is what has been written to the mailbox.
	Mail []byte
	// Exited is the name of a process that has ended, and Status says how.
	Exited, Status string
	// Reached is the name of a process that has come to the breakpoint of its Stalls.
	Reached string
	// Stopped says that the time of [Conductor.StopAfter] has passed.
	Stopped bool
	// Note is what a test binary has said of its tests.
	Note *Note
	// Child is a program that a process has started, or that has now ended.
	Child *Child
}

// Note is a line that frames a test binary's output, or a failure, as package guest describes them.
type Note struct {
	Process string
	At      time.Time
	Text    string
}

// Conductor is one simulation. It is not safe for concurrent use.
type Conductor struct {
	// debugged is the serial of the process that a debugger has, or 0.
	debugged  uint32
	options   Options
	now       int64
	processes []*process
	// started counts the processes ever started, so that a restart gets new random streams.
	started   uint32
	mailbox   mailbox
	ports     ports
	partition partition
	pipes     map[guest.Endpoint]pipe
	// pipesMade numbers them.
	pipesMade uint32
	// ended is the children that their parents have not yet waited for.
	ended   []endedChild
	refused []string
	// copies has those of each family, by the name of its first process. They outlast it.
	copies map[string]copies
	digest [sha256.Size]byte
	events []Event
	// stopAfter is 0 if there is no such time.
	stopAfter int64
	pace      pace
	// broken is a failure of the machine in the middle of a turn.
	broken error
	buffer []byte
}

// New returns a simulation without processes.
func New(options Options) *Conductor {
	options.Limits, options.Costs = options.Limits.withDefaults(), cmp.Or(options.Costs, leastCosts)
	if options.Start.IsZero() {
		options.Start = Epoch
	}
	return &Conductor{
		options: options, now: options.Start.UnixNano(), mailbox: newMailbox(options.Mailbox),
		ports: newPorts(), pipes: map[guest.Endpoint]pipe{}, copies: map[string]copies{},
	}
}

// Elapsed is the virtual time since the start.
func (c *Conductor) Elapsed() time.Duration { return time.Duration(c.now - c.options.Start.UnixNano()) }

// Now is the virtual time.
func (c *Conductor) Now() time.Time { return time.Unix(0, c.now).UTC() }

// Digest covers every turn so far: whose it was, when it ended, and all that it sent.
func (c *Conductor) Digest() string { return hex.EncodeToString(c.digest[:]) }

// Start adds a process, which runs from its first turn on.
func (c *Conductor) Start(spec Spec) error {
	if !spec.Address.Is4() {
		return fmt.Errorf("%s needs an IPv4 address", spec.Name)
	}
	if c.named(spec.Name) != nil {
		return fmt.Errorf("%s is running already", spec.Name)
	}
	p, err := c.start(spec, child.Start)
	if err == nil && spec.Copies != "" {
		p.copies = copies{}
		c.copies[spec.Name] = p.copies
	}
	return err
}

// Kill ends a process at once. Like Terminate and Pause, it does nothing if there is none of that name.
func (c *Conductor) Kill(name string) {
	if p := c.named(name); p != nil {
		c.kill(p)
	}
}

// Terminate delivers SIGTERM in the process's next turn.
func (c *Conductor) Terminate(name string) {
	if p := c.named(name); p != nil {
		p.raise(syscall.SIGTERM)
	}
}

// Exit has a process end in its next turn as if its main had returned, which writes its coverage counters.
func (c *Conductor) Exit(name string) {
	if p := c.named(name); p != nil {
		p.mustExit, p.pausedUntil = true, 0
	}
}

// Runs reports whether there is a process of that name.
func (c *Conductor) Runs(name string) bool { return c.named(name) != nil }

// Locate returns where on the machine a path leads for a process that runs.
func (c *Conductor) Locate(name, path string) string {
	p := c.named(name)
	if p == nil {
		return ""
	}
	return p.outside(p.resolve(path, true))
}

// Nudge gives a process a turn, in which it notices changes to the files that it watches.
func (c *Conductor) Nudge(name string) {
	if p := c.named(name); p != nil {
		p.nudged = true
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

// StopAfter has Next return an Event before the first turn that would begin after a time. It cuts no turn short, so
// the simulation is the same with and without it. The zero time takes that back.
func (c *Conductor) StopAfter(at time.Time) {
	c.stopAfter = 0
	if !at.IsZero() {
		c.stopAfter = at.UnixNano()
	}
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
		if c.stopAfter != 0 && due > c.stopAfter {
			c.stopAfter = 0
			return Event{Stopped: true}, nil
		}
		if err := c.attachDebugger(ctx, p, due, horizon); err != nil {
			return Event{}, err
		}
		c.now = due
		if err := cmp.Or(c.turn(ctx, p, horizon), c.broken); err != nil {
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
	command, packets := c.beginTurn(p, horizon)
	reply, err := c.call(ctx, p, command, packets)
	if errors.Is(err, errGone) {
		return c.bury(p)
	}
	if err != nil {
		return err
	}
	p.unrest.note(p.nextTimer != 0 && p.nextTimer <= command.Now, command.Now, reply.Now, int(reply.Wakeups))
	c.now, p.nextTimer = reply.Now, reply.NextTimer
	if reply.Busy {
		p.nextTimer = c.now + int64(c.options.Costs.Rest)
	}
	c.addToDigest(p, c.buffer)
	c.route(p, c.buffer)
	p.unanswered = nil
	if reply.NextTimer == guest.Exiting {
		return c.bury(p)
	}
	if err := c.serveStreams(p); err != nil {
		return err
	}
	return c.keepPace(p, 1+int(reply.Wakeups))
}

// beginTurn takes what has been waiting for the process.
func (c *Conductor) beginTurn(p *process, horizon int64) (command guest.Command, packets []byte) {
	command = guest.Command{Op: guest.OpTurn, Now: c.now, Horizon: horizon, Settings: p.settings(c.options.Costs)}
	switch {
	case !p.booted:
		command.Op, command.Horizon, p.booted = guest.OpBoot, 0, true
		command.Seed, command.Address, command.HeapLimit = c.seedOf(p), p.address(), c.options.Limits.Heap
	case p.mustExit:
		command.Op = guest.OpExit
	default:
		if len(p.signals) > 0 {
			command.Signal, p.signals = uint32(p.signals[0]), p.signals[1:]
		}
		if len(p.signals) > 0 {
			command.Horizon = 0
		}
		packets, command.ChildEnded, command.FilesChanged = p.inbox, p.childEnded, p.nudged || p.childEnded || c.sharesFiles(p)
		p.unanswered = opensIn(packets)
		p.inbox, p.childEnded, p.nudged = p.inbox[:0], false, false
	}
	return command, packets
}

func (c *Conductor) sharesFiles(p *process) bool {
	return len(p.Mounts) > 0 || slices.ContainsFunc(c.processes, func(other *process) bool { return other != p && other.Dir == p.Dir })
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c *Conductor) addToDigest(p *process, packets []byte) {
	link := append(make([]byte, 0, 2*sha256.Size), c.digest[:]...)
	link = binary.LittleEndian.AppendUint64(link, uint64(c.now))
	link = binary.LittleEndian.AppendUint32(link, p.serial)
	c.digest = sha256.Sum256(binary.LittleEndian.AppendUint32(link, crc32.Checksum(packets, castagnoli)))
}

// bury removes a process that has ended or is about to. As in a container, the end of the first process
// is that of all which it started.
func (c *Conductor) bury(p *process) error {
	c.processes = slices.DeleteFunc(c.processes, func(other *process) bool { return other == p })
	words, status := p.reap()
	err := c.closeStreams(p)
	c.disconnect(p)
	if p.parent != 0 {
		c.tellParent(p, status)
		c.events = append(c.events, Event{Child: &Child{Name: p.Name, Path: p.Path, Args: p.Args, Ended: true}})
		return err
	}
	c.events = append(c.events, Event{Exited: p.Name, Status: words})
	for _, other := range slices.Clone(c.processes) {
		if other.first == p.serial {
			c.kill(other)
		}
	}
	return err
}

func (c *Conductor) kill(p *process) {
	p.pid.Signal(syscall.SIGKILL)
	_ = c.bury(p) // its last output is lost at worst, as is usual for a process that is killed
}

func (c *Conductor) seedOf(p *process) uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, c.options.Seed, p.Name, p.serial)
	return hash.Sum64()
}

func (c *Conductor) named(name string) *process {
	for _, p := range c.processes {
		if p.Name == name {
			return p
		}
	}
	return nil
}

func (c *Conductor) numbered(serial uint32) *process {
	index, found := slices.BinarySearchFunc(c.processes, serial, func(p *process, serial uint32) int { return cmp.Compare(p.serial, serial) })
	if !found {
		return nil
	}
	return c.processes[index]
}
