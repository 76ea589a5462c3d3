package conductor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

var errGone = errors.New("the process has ended")

// pollInterval is how long a read of the control socket waits before the limits are checked.
const pollInterval = 200 * time.Millisecond

type process struct {
	name    string
	serial  int
	address guest.IP
	pid     child.Process
	control int

	booted bool
	// inbox and signal wait for its next turn.
	inbox       []byte
	signal      syscall.Signal
	nextTimer   int64
	pausedUntil int64
	// wakeups counts within the current second of virtual time.
	wakeups int
}

func startProcess(spec Spec) (*process, error) {
	ours, theirs, err := controlSockets()
	if err != nil {
		return nil, err
	}
	defer unix.Close(theirs)
	spec.Env = append(slices.Clone(spec.Env), guest.HostVariable+"="+spec.Name, guest.VirtualVariable+"=1")
	pid, err := child.Start(spec.Spec, theirs)
	if err != nil {
		unix.Close(ours)
		return nil, err
	}
	return &process{name: spec.Name, address: spec.Address.As4(), pid: pid, control: ours}, nil
}

func controlSockets() (ours, theirs int, err error) {
	if ours, theirs, err = child.SocketPair(); err != nil {
		return 0, 0, err
	}
	timeout := unix.NsecToTimeval(int64(pollInterval))
	if err := unix.SetsockoptTimeval(ours, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout); err != nil {
		return 0, 0, errors.Join(err, unix.Close(ours), unix.Close(theirs))
	}
	return ours, theirs, nil
}

// due is when the process next needs a turn.
func (p *process) due(now int64) int64 {
	switch {
	case !p.booted || len(p.inbox) > 0 || p.signal != 0:
		return max(now, p.pausedUntil)
	case p.nextTimer == 0:
		return never
	}
	return max(now, p.pausedUntil, p.nextTimer)
}

func (p *process) reap() (status string) {
	status = p.pid.Wait()
	unix.Close(p.control)
	return status
}

// call sends a command and waits for the reply, whose payload it leaves in c.buffer.
func (c *Conductor) call(ctx context.Context, p *process, command guest.Command, payload []byte) (guest.Reply, error) {
	if err := c.send(p, command, payload); err != nil {
		return guest.Reply{}, err
	}
	return c.receive(ctx, p)
}

func (c *Conductor) send(p *process, command guest.Command, payload []byte) error {
	command.PayloadSize = uint32(len(payload))
	c.buffer = append(append(c.buffer[:0], command.Bytes()...), payload...)
	for rest := c.buffer; len(rest) > 0; {
		n, err := transfer(unix.SYS_WRITE, p.control, rest)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return p.lost(err)
		}
		rest = rest[n:]
	}
	return nil
}

func (c *Conductor) receive(ctx context.Context, p *process) (guest.Reply, error) {
	var reply guest.Reply
	if err := c.read(ctx, p, reply.Bytes()); err != nil {
		return reply, err
	}
	c.buffer = slices.Grow(c.buffer[:0], int(reply.PayloadSize))[:reply.PayloadSize]
	return reply, c.read(ctx, p, c.buffer)
}

func (c *Conductor) read(ctx context.Context, p *process, into []byte) error {
	var watch turnWatch
	for len(into) > 0 {
		n, err := transfer(unix.SYS_READ, p.control, into)
		if errors.Is(err, unix.EINTR) {
			// The turn is a long one, and the scheduler would go on interrupting before pollInterval runs out.
			n, err = unix.Read(p.control, into)
		}
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EAGAIN):
			if err := ctx.Err(); err != nil {
				return err
			}
			if reason := watch.overdue(p.pid, c.options.Limits.Turn); reason != "" {
				return abort(p, reason)
			}
		case err != nil || n == 0:
			return p.lost(err)
		default:
			into = into[n:]
		}
	}
	return nil
}

// transfer reads or writes behind the Go scheduler's back. A turn is too short for another goroutine to use
// the thread, and offering it would keep the runtime's monitor busy. The scheduler's signals still get through.
func transfer(trap uintptr, descriptor int, data []byte) (int, error) {
	n, _, errno := unix.RawSyscall(trap, uintptr(descriptor), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (p *process) lost(err error) error {
	if err == nil || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		err = errGone
	}
	return fmt.Errorf("%s: %w", p.name, err)
}
