package conductor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

var errGone = errors.New("the process has ended")

type process struct {
	// Spec has the WorkDir of now.
	Spec
	serial  uint32
	pid     child.Process
	control control
	family
	streams streams
	stalls  stallState
	// copies is nil without Copies. A family has one for all.
	copies copies

	booted bool
	// These wait for its next turn.
	inbox                        []byte
	signals                      []syscall.Signal
	childEnded, nudged, mustExit bool

	// unanswered is the connections that it was offered in this turn, and that a crash would leave hanging.
	unanswered  []guest.Packet
	nextTimer   int64
	pausedUntil int64
	// watchesFiles says that it has used inotify.
	watchesFiles bool
	// wakeups counts within the current second of virtual time.
	wakeups int
	unrest  unrest
}

func (c *Conductor) start(spec Spec, launch func(child.Spec, ...int) (child.Process, error)) (*process, error) {
	ours, theirs, err := newControl()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	spec.Hostname, spec.WorkDir = cmp.Or(spec.Hostname, spec.Name), cmp.Or(spec.WorkDir, "/")
	program := spec.Spec
	program.Env = append(slices.DeleteFunc(slices.Clone(spec.Env), switchesHooks), guest.HostVariable+"="+spec.Hostname, guest.VirtualVariable+"=1")
	pid, err := launch(program, theirs.commands, theirs.replies)
	if err != nil {
		ours.close()
		return nil, err
	}
	pid.Pin(c.options.Core)
	c.started++
	p := &process{Spec: spec, serial: c.started, pid: pid, control: ours, family: family{first: c.started, group: 1}}
	p.stalls.sites = new(siteBook)
	c.processes = append(c.processes, p)
	return p, nil
}

func switchesHooks(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == guest.HostVariable || name == guest.VirtualVariable
}

func (p *process) address() guest.IP { return p.Address.As4() }

func (p *process) raise(signal syscall.Signal) {
	if !slices.Contains(p.signals, signal) {
		p.signals = append(slices.Clip(p.signals), signal)
	}
}

func (p *process) settings(costs Costs) guest.Settings {
	settings := guest.Settings{FullPaths: p.FullPath != nil, AllPaths: p.copies != nil, StallEra: p.stalls.era}
	if !p.Timeless {
		settings.PickCost, settings.StepCost, settings.Burst = int64(costs.Pick), int64(costs.Step), int64(burst)
	}
	if p.stalls.on() {
		settings.PickDepth, settings.LockDepth = siteDepth, siteDepth
	}
	return settings
}

// due is when the process next needs a turn.
func (p *process) due(now int64) int64 {
	switch {
	case !p.booted || len(p.inbox) > 0 || len(p.signals) > 0 || p.childEnded || p.nudged || p.mustExit:
		return max(now, p.pausedUntil)
	case p.nextTimer == 0:
		return never
	}
	return max(now, p.pausedUntil, p.nextTimer)
}

func (p *process) reap() (words string, status unix.WaitStatus) {
	words, status = p.pid.WaitStatus()
	p.control.close()
	p.streams.closeInput()
	return words, status
}

// call sends a command, answers the questions that follow, and leaves the reply's payload in c.buffer.
func (c *Conductor) call(ctx context.Context, p *process, command guest.Command, payload []byte) (guest.Reply, error) {
	// A process that keeps asking never lets a read time out.
	const questionsPerLook = 4096
	var watch turnWatch
	err := c.send(p, command, payload)
	for questions := 1; err == nil; questions++ {
		var reply guest.Reply
		if reply, err = c.receive(ctx, p); err != nil || reply.Question == 0 {
			return reply, err
		}
		if questions%questionsPerLook == 0 {
			if err := cmp.Or(ctx.Err(), watch.check(p, 0, c.options.Limits.Turn)); err != nil {
				return reply, err
			}
		}
		c.now = reply.Now
		a := c.answer(p, reply.Question, reply.Call, string(c.buffer))
		text := a.text[:min(len(a.text), guest.MaxAnswer)]
		a.TextSize = uint32(len(text))
		c.buffer = append(append(c.buffer[:0], a.Bytes()...), text...)
		err = p.write(c.buffer)
	}
	return guest.Reply{}, err
}

func (c *Conductor) send(p *process, command guest.Command, payload []byte) error {
	command.PayloadSize = uint32(len(payload))
	c.buffer = append(append(c.buffer[:0], command.Bytes()...), payload...)
	return p.write(c.buffer)
}

func (c *Conductor) receive(ctx context.Context, p *process) (guest.Reply, error) {
	var reply guest.Reply
	if err := c.read(ctx, p, reply.Bytes()); err != nil {
		return reply, err
	}
	c.buffer = slices.Grow(c.buffer[:0], int(reply.PayloadSize))[:reply.PayloadSize]
	return reply, c.read(ctx, p, c.buffer)
}
