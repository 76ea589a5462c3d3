package syscall

import (
	"internal/goarch"
	"internal/guest"
	"internal/runtime/syscall/linux"
	"unsafe"
)

// Numbers of Linux that this package does not have on every architecture.
const (
	simSysFaccessat2 = 439
	simSysFchmodat2  = 452
	simSysFstatat    = 262*goarch.IsAmd64 + 79*goarch.IsArm64
	simSysGetrandom  = 318*goarch.IsAmd64 + 278*goarch.IsArm64
	simSysOpenat2    = 437
	simSysPidfdOpen  = 434
	simSysRenameat2  = 316*goarch.IsAmd64 + 276*goarch.IsArm64
	simSysStatx      = 332*goarch.IsAmd64 + 291*goarch.IsArm64
)

// simPid is what a simulated process takes for its ID, as in a container.
const simPid = 1

// simRaise is in package runtime.
func simRaise(signal uint32)

// simCall is the number of a system call and its arguments. Some are addresses on the caller's stack, which
// must not move until they are pointers again. That is why the functions that handle one are nosplit.
type simCall struct{ trap, a1, a2, a3, a4, a5, a6 uintptr }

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
	case SYS_GETPID:
		result = simPid
	case SYS_KILL:
		err = simKill(c.a1, c.a2)
	case SYS_FSYNC, SYS_FDATASYNC:
		// Processes die in a simulation, but the machine does not.
	case SYS_FALLOCATE:
		err = EOPNOTSUPP // callers fall back to a sparse file, which is quick to copy
	case SYS_EXECVE, SYS_TKILL, SYS_TGKILL, simSysPidfdOpen:
		err = ENOSYS
	default:
		guest.UsedKernel = true
		return 0, 0, false
	}
	return result, err, true
}

func simKill(pid, signal uintptr) Errno {
	if pid != simPid && pid != 0 {
		return ESRCH
	}
	if signal != 0 {
		simRaise(uint32(signal))
	}
	return 0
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
