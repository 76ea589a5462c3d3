package conductor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// Snapshot is a simulation that stands still, to be forked. It is safe for concurrent use.
type Snapshot struct {
	// dir is givenDir without links.
	dir, givenDir string
	// kernelState has an entry for each process.
	kernelState []kernelState

	mu       sync.Mutex
	original *Conductor
}

// Snapshot stops the simulation for good. All that its processes write must lie below dir. After an error
// the simulation is as it was, and can still be run.
func (c *Conductor) Snapshot(ctx context.Context, dir string) (*Snapshot, error) {
	s, err := c.SnapshotAsItIs(ctx, dir)
	if err != nil {
		return nil, err
	}
	return s, c.Shrink(ctx)
}

// SnapshotAsItIs collects no garbage first. A fork has little, and would lose the pages that it shares.
func (c *Conductor) SnapshotAsItIs(_ context.Context, givenDir string) (*Snapshot, error) {
	dir, err := filepath.EvalSymlinks(givenDir)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{dir: dir, givenDir: filepath.Clean(givenDir), original: c}
	for _, p := range c.processes {
		held, err := readKernelState(p.pid, dir)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be forked: %w", p.Name, err)
		}
		if !p.booted {
			return nil, fmt.Errorf("%s cannot be forked before its first turn", p.Name)
		}
		s.kernelState = append(s.kernelState, held)
	}
	return s, nil
}

// Fork returns a simulation that goes on from the snapshot, with a copy of its files in the empty folder dir.
func (s *Snapshot) Fork(ctx context.Context, dir string, core int) (*Conductor, error) {
	if err := copyTree(s.dir, dir); err != nil {
		return nil, err
	}
	// A reply that is not awaited would be taken for that of the next fork.
	ctx = context.WithoutCancel(ctx)
	clone, err := s.forkProcesses(ctx, core)
	clone.move(s.givenDir, dir)
	for i := 0; err == nil && i < len(clone.processes); i++ {
		err = (&remote{ctx: ctx, conductor: clone, process: clone.processes[i]}).settle(s.kernelState[i], dir)
	}
	if err != nil {
		clone.Close()
		return nil, fmt.Errorf("forking: %w", err)
	}
	return clone, nil
}

// Close ends the snapshot's processes, and none of its forks.
func (s *Snapshot) Close() { s.original.Close() }

func (s *Snapshot) forkProcesses(ctx context.Context, core int) (*Conductor, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clone := s.original.clone()
	clone.options.Core = core
	for _, p := range s.original.processes {
		p.pid.Pin(core) // so that the work of forking falls on that core, and the child starts there
		forked, err := s.original.fork(ctx, p)
		if err != nil {
			return clone, err
		}
		forked.copies = clone.copies[s.original.numbered(p.first).Name]
		clone.processes = append(clone.processes, forked)
	}
	return clone, nil
}

// clone has no processes yet. It shares nothing that changes with the original, which a test checks for each field.
func (c Conductor) clone() *Conductor {
	c.processes = nil
	c.buffer = nil
	c.events = slices.Clone(c.events)
	c.ports = c.ports.clone()
	c.partition = c.partition.clone()
	c.pipes = maps.Clone(c.pipes)
	c.ended = slices.Clone(c.ended)
	c.refused = slices.Clone(c.refused)
	c.mailbox.early = slices.Clone(c.mailbox.early)
	c.copies = maps.Clone(c.copies)
	for name, copied := range c.copies {
		c.copies[name] = maps.Clone(copied)
	}
	return &c
}

// clone is like that of a Conductor, and leaves the copies to the caller.
func (p process) clone() *process {
	p.copies = nil
	p.inbox = slices.Clone(p.inbox)
	p.signals = slices.Clone(p.signals)
	p.unanswered = slices.Clone(p.unanswered)
	p.streams.outputs = slices.Clone(p.streams.outputs)
	p.stalls.next = maps.Clone(p.stalls.next)
	return &p
}

func (c *Conductor) fork(ctx context.Context, p *process) (*process, error) {
	ours, theirs, err := newControl()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	r, ends := remote{ctx: ctx, conductor: c, process: p}, fmt.Sprint("/proc/", os.Getpid(), "/fd/")
	commands, replies := r.open(fmt.Sprint(ends, theirs.commands), unix.O_RDONLY), r.open(fmt.Sprint(ends, theirs.replies), unix.O_WRONLY)
	var reply guest.Reply
	if err = r.err; err == nil {
		reply, err = c.call(ctx, p, guest.Command{Op: guest.OpFork, Call: [7]uint64{commands, replies}}, nil)
	}
	if err == nil && reply.Result < 0 {
		err = unix.Errno(-reply.Result)
	}
	if err != nil {
		ours.close()
		return nil, err
	}
	forked := p.clone()
	forked.pid = child.Process(reply.Result)
	forked.control = ours
	return forked, nil
}

// move has a clone's own paths lead into its copy of the folder.
func (c *Conductor) move(from, to string) {
	moved := func(path string) string {
		if rest, inside := under(from, path); inside {
			return filepath.Join(to, rest)
		}
		return path
	}
	for _, p := range c.processes {
		p.Dir, p.Log = moved(p.Dir), moved(p.Log)
		for i, o := range p.streams.outputs {
			p.streams.outputs[i].file = moved(o.file)
		}
	}
	names := map[unixName]guest.Endpoint{}
	for key, at := range c.ports.names {
		names[unixName{key.host, moved(key.name)}] = at
	}
	c.ports.names = names
}
