package child

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// Cores lists the cores that this process may use, the current one first: two invocations that each need
// one core then seldom pick the same.
func Cores() []int {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return []int{AnyCore}
	}
	var current uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&current)), 0, 0) // 0 will do if it fails
	const most = int(8 * unsafe.Sizeof(allowed))
	var cores []int
	for i := range most {
		if core := (int(current) + i) % most; allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// Pin keeps the child on one core. That only saves time, so a failure is ignored.
func (p Process) Pin(core int) {
	if core == AnyCore {
		return
	}
	var one unix.CPUSet
	one.Set(core)
	_ = unix.SchedSetaffinity(int(p), &one)
}

// PinSelf keeps the calling goroutine on one core until it calls release.
func PinSelf(core int) (release func()) {
	runtime.LockOSThread()
	var before unix.CPUSet
	if unix.SchedGetaffinity(0, &before) != nil {
		return runtime.UnlockOSThread
	}
	Process(0).Pin(core)
	return func() {
		_ = unix.SchedSetaffinity(0, &before) // it was valid a moment ago
		runtime.UnlockOSThread()
	}
}
