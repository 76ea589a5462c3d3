package conductor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func (c *Conductor) answerSyscall(p *process, call [7]uint64, text string) answer {
	switch call[0] {
	case unix.SYS_GETPID:
		return result(p.id())
	case unix.SYS_GETPPID:
		return result(c.parentID(p))
	case unix.SYS_KILL:
		return c.signal(p, int(int32(call[1])), syscall.Signal(call[2]))
	case unix.SYS_WAIT4:
		return c.wait(p, int(int32(call[1])))
	case unix.SYS_GETCWD:
		return answer{text: p.WorkDir}
	case unix.SYS_CHDIR:
		return p.changeDir(text)
	case unix.SYS_FCHDIR:
		return p.changeDirTo(call[1])
	}
	return failure(unix.ENOSYS)
}

func (c *Conductor) answerPath(p *process, call [7]uint64, path string) answer {
	followsLink, change := pathUse(call)
	start := call[len(call)-1]
	fromOpenFolder := !filepath.IsAbs(path) && int32(start) != unix.AT_FDCWD
	if fromOpenFolder {
		folder, err := p.openFolder(start)
		if err != nil || folder == "" {
			return answer{text: path}
		}
		path = folder + "/" + path
	}
	resolved := p.resolve(path, followsLink)
	if err := p.copyBefore(change, resolved); err != nil {
		c.broken = cmp.Or(c.broken, fmt.Errorf("giving the run a copy of %s: %w", resolved, err))
		return answer{} // no path at all, so that the machine's file is spared
	}
	a := answer{text: p.forKernel(resolved)}
	if fromOpenFolder {
		a.text = p.outside(resolved)
	}
	if path[len(path)-1] == '/' {
		a.text += "/"
	}
	p.watchesFiles = p.watchesFiles || change == watches
	for _, other := range c.processes {
		if change >= changesContent && other != p && other.watchesFiles && other.Address == p.Address {
			other.nudged, a.Hurry = true, true
		}
	}
	return a
}

// pathUse says what a system call does with a path.
func pathUse(call [7]uint64) (followsLink bool, change change) {
	switch call[0] {
	case unix.SYS_OPENAT:
		flags := call[3]
		followsLink = flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0
		switch {
		case flags&unix.O_CREAT != 0:
			return followsLink, mayCreate
		case flags&unix.O_ACCMODE != unix.O_RDONLY:
			return followsLink, changesContent
		}
		return followsLink, reads
	case unix.SYS_TRUNCATE:
		return true, changesContent
	case unix.SYS_STATX:
		return call[3]&unix.AT_SYMLINK_NOFOLLOW == 0, reads
	case unix.SYS_NEWFSTATAT, unix.SYS_FACCESSAT2:
		return call[4]&unix.AT_SYMLINK_NOFOLLOW == 0, reads
	case unix.SYS_UTIMENSAT, unix.SYS_FCHMODAT2:
		return call[4]&unix.AT_SYMLINK_NOFOLLOW == 0, changesAttributes
	case unix.SYS_FCHOWNAT:
		return call[5]&unix.AT_SYMLINK_NOFOLLOW == 0, changesAttributes
	case unix.SYS_FCHMODAT, unix.SYS_SETXATTR, unix.SYS_REMOVEXATTR:
		return true, changesAttributes
	case unix.SYS_READLINKAT:
		return false, reads
	case unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_UNLINKAT, unix.SYS_LINKAT, unix.SYS_SYMLINKAT:
		return false, changesEntry
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return false, movesEntry
	case unix.SYS_INOTIFY_ADD_WATCH:
		return true, watches
	}
	return true, reads
}

// bytesInPipe is the ioctl FIONREAD.
const bytesInPipe = unix.TIOCINQ

// pollUnseen waits for pollInterval behind the Go scheduler's back, as transfer does.
func pollUnseen(wanted *unix.PollFd) (ready int, err error) {
	timeout := unix.NsecToTimespec(int64(pollInterval))
	n, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(wanted)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
