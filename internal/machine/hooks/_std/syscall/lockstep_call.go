package syscall

import (
	"internal/goarch"
	"internal/guest"
	"internal/runtime/syscall/linux"
	"unsafe"
)

// Numbers of Linux that this package does not have on every architecture.
const (
	simSysCopyFileRange = 326*goarch.IsAmd64 + 285*goarch.IsArm64
	simSysFaccessat2    = 439
	simSysFchmodat2     = 452
	simSysFstatat       = 262*goarch.IsAmd64 + 79*goarch.IsArm64
	simSysGetrandom     = 318*goarch.IsAmd64 + 278*goarch.IsArm64
	simSysOpenat2       = 437
	simSysPidfdOpen     = 434
	simSysRenameat2     = 316*goarch.IsAmd64 + 276*goarch.IsArm64
	simSysStatx         = 332*goarch.IsAmd64 + 291*goarch.IsArm64
)

// These are in package runtime.

func simRaise(signal uint32)
func simAwaitChild()

//go:noescape
func simAsk(question guest.Question, call *[7]uint64, text string) (*guest.Answer, string)

// simResult splits an answer as a system call does.
//
//go:nosplit
func simResult(answer *guest.Answer) (uintptr, Errno) {
	if answer.Result < 0 {
		return 0, Errno(-answer.Result)
	}
	return uintptr(answer.Result), 0
}

// simCall is the number of a system call and its arguments. Some are addresses on the caller's stack, which
// must not move until they are pointers again. That is why the functions that handle one are nosplit.
type simCall struct{ trap, a1, a2, a3, a4, a5, a6 uintptr }

//go:nosplit
func (c *simCall) words() *[7]uint64 { return (*[7]uint64)(unsafe.Pointer(c)) }

// simSyscall sees every system call of the program, golang.org/x/sys/unix's too.
//
//go:nosplit
//go:norace
func simSyscall(trap, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err Errno) {
	call := simCall{trap, a1, a2, a3, a4, a5, a6}
	handled := false
	if guest.Virtual {
		r1, err, handled = call.simulate()
	}
	if !handled {
		r1, err = call.inOwnRoot()
	}
	if err != 0 {
		r1 = ^uintptr(0)
	}
	return r1, 0, err
}

// simulate answers the calls that would reach outside the simulation, or wait for a disk.
//
//go:nosplit
func (c *simCall) simulate() (result uintptr, err Errno, handled bool) {
	if socket := guest.Network.Socket(c.a1); socket != nil {
		if result, err, handled = c.onSocket(socket); handled {
			return result, err, true
		}
	}
	switch c.trap {
	case SYS_SOCKET:
		result, err = simNewSocket(c.a1, c.a2, c.a3)
	case simSysGetrandom:
		result = c.a2
		guest.Random.Crypto.Fill(simBytes(c.a1, c.a2))
	case SYS_PIPE2:
		simPipe((*[2]int32)(unsafe.Pointer(c.a1)))
	case SYS_GETPID, SYS_GETPPID, SYS_KILL, SYS_FCHDIR:
		result, err = simForward(*c, "")
	case SYS_CHDIR:
		result, err = simForward(*c, simString(c.a1))
	case SYS_GETCWD:
		result, err = simGetcwd(simBytes(c.a1, c.a2))
	case SYS_FSYNC, SYS_FDATASYNC:
		// Processes die in a simulation, but the machine does not.
	case SYS_FALLOCATE:
		err = EOPNOTSUPP // callers fall back to a sparse file, which is quick to copy
	case SYS_EXECVE, SYS_TKILL, SYS_TGKILL, SYS_WAITID, simSysPidfdOpen:
		err = ENOSYS
	case simSysCopyFileRange:
		err = EINVAL // either end may be a pipe, and callers fall back to reading
	default:
		if c.trap == SYS_WRITE && c.a1 == 1 && c.a3 > 0 && simByteAt(c.a2) == guest.FrameMark {
			simAsk(guest.AskNote, c.words(), unsafe.String((*byte)(unsafe.Pointer(c.a2)), c.a3))
		}
		guest.UsedKernel = true
		return 0, 0, false
	}
	return result, err, true
}

//go:nosplit
//go:norace
func (c *simCall) inKernel() (uintptr, Errno) {
	result, _, errno := linux.Syscall6(c.trap, c.a1, c.a2, c.a3, c.a4, c.a5, c.a6)
	return result, Errno(errno)
}

//go:nosplit
//go:nocheckptr
func simBytes(address, length uintptr) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(address)), length)
}

// simString is a C string, without a copy.
//
//go:nosplit
//go:nocheckptr
func simString(address uintptr) string {
	length := uintptr(0)
	for simByteAt(address+length) != 0 {
		length++
	}
	return unsafe.String((*byte)(unsafe.Pointer(address)), length)
}
