package conductor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pollInterval is how long a reply is awaited before the limits are checked.
const pollInterval = 200 * time.Millisecond

// control is one side's ends of the two pipes between the conductor and a process.
type control struct{ commands, replies int }

// newControl returns ends that no child inherits by accident. Only the conductor's reads do not block.
func newControl() (ours, theirs control, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends := []int{-1, -1, -1, -1}
	if err = errors.Join(unix.Pipe(ends[:2]), unix.Pipe(ends[2:])); err == nil {
		err = unix.SetNonblock(ends[2], true)
	}
	for _, end := range ends {
		if unix.CloseOnExec(end); err != nil {
			unix.Close(end)
		}
	}
	return control{ends[1], ends[2]}, control{ends[0], ends[3]}, os.NewSyscallError("pipe", err)
}

func (c control) close() {
	unix.Close(c.commands)
	unix.Close(c.replies)
}

// awaitReply reports whether there is none after pollInterval.
func (c control) awaitReply() (timedOut bool) {
	wanted := []unix.PollFd{{Fd: int32(c.replies), Events: unix.POLLIN}}
	ready, err := pollUnseen(&wanted[0])
	if err != nil {
		// The turn is a long one, and the scheduler would go on interrupting before pollInterval runs out.
		ready, err = unix.Poll(wanted, int(pollInterval.Milliseconds()))
	}
	return ready == 0 && err == nil
}

func (p *process) write(data []byte) error {
	for len(data) > 0 {
		n, err := transfer(unix.SYS_WRITE, p.control.commands, data)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return p.lost(err)
		}
		data = data[n:]
	}
	return nil
}

func (c *Conductor) read(ctx context.Context, p *process, into []byte) error {
	var watch turnWatch
	for len(into) > 0 {
		switch n, err := transfer(unix.SYS_READ, p.control.replies, into); {
		case n > 0:
			into = into[n:]
		case !errors.Is(err, unix.EAGAIN):
			return p.lost(err)
		case p.control.awaitReply():
			if err := ctx.Err(); err != nil {
				return err
			}
			if p.serial == c.debugged {
				continue
			}
			if err := watch.check(p, pollInterval, c.options.Limits.Turn); err != nil {
				return err
			}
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
	if err == nil || errors.Is(err, unix.EPIPE) {
		err = errGone
	}
	return fmt.Errorf("%s: %w", p.Name, err)
}
