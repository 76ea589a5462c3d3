package syscall

import (
	"internal/guest"
	"unsafe"
)

// inOwnRoot makes a call as if the process's folder were "/". It keeps a program that has a path like
// /etc/app/certs built in from touching the machine. It is not a sandbox.
//
//go:nosplit
//go:norace
func (c *simCall) inOwnRoot() (uintptr, Errno) {
	switch c.trap {
	case SYS_STATFS, SYS_TRUNCATE, SYS_GETXATTR, SYS_SETXATTR, SYS_LISTXATTR, SYS_REMOVEXATTR:
		c.a1 = c.locate(simWorkingDir, c.a1)
	case SYS_OPENAT:
		// Elsewhere these are pipes, which lose nothing. Here they are the log.
		if c.a2 != 0 && (simStartsWith(c.a2, "/dev/stdout\x00") || simStartsWith(c.a2, "/dev/stderr\x00")) {
			c.a3 = c.a3&^O_TRUNC | O_APPEND
		}
		c.a2 = c.locate(c.a1, c.a2)
	case simSysOpenat2, simSysFstatat, simSysStatx, SYS_FACCESSAT, simSysFaccessat2, SYS_READLINKAT,
		SYS_MKDIRAT, SYS_MKNODAT, SYS_UNLINKAT, SYS_FCHMODAT, simSysFchmodat2, SYS_FCHOWNAT, SYS_UTIMENSAT:
		c.a2 = c.locate(c.a1, c.a2)
	case SYS_INOTIFY_ADD_WATCH:
		c.a2 = c.locate(simWorkingDir, c.a2)
	case SYS_RENAMEAT, simSysRenameat2, SYS_LINKAT:
		if c.a2 = c.locate(c.a1, c.a2); guest.Virtual {
			c.a2 = simKeep(c.a2)
		}
		c.a4 = c.locate(c.a3, c.a4)
	case SYS_SYMLINKAT:
		c.a3 = c.locate(c.a2, c.a3)
	case SYS_GETCWD:
		return uintptr(copy(simBytes(c.a1, c.a2), "/\x00")), 0
	case SYS_CHDIR, SYS_FCHDIR:
		return 0, EPERM
	case SYS_UNAME:
		result, err := c.inKernel()
		if err == 0 {
			const field = unsafe.Sizeof(Utsname{}.Nodename)
			name := simBytes(c.a1+unsafe.Offsetof(Utsname{}.Nodename), field)
			name[copy(name[:field-1], guest.Hostname)] = 0
		}
		return result, err
	}
	return c.inKernel()
}

const simWorkingDir = ^uintptr(-_AT_FDCWD - 1)

// locate returns the address of the path that the kernel is to see. In virtual time the conductor knows,
// as it keeps the working directory and the mounts.
//
//go:nosplit
//go:norace
func (c *simCall) locate(dir, path uintptr) uintptr {
	if !guest.Virtual {
		return simRelative(path)
	}
	if path == 0 || simByteAt(path) == 0 || simByteAt(path) != '/' && int32(dir) != _AT_FDCWD && !guest.AllPaths {
		return path
	}
	// No call with a path has a sixth argument.
	c.a6 = dir
	_, located := simAsk(guest.AskPath, c.words(), simString(path))
	return uintptr(unsafe.Pointer(unsafe.StringData(located)))
}

var simKept [guest.MaxAnswer + 1]byte

// simKeep saves a path from the next answer.
//
//go:nosplit
//go:norace
func simKeep(path uintptr) uintptr {
	simKept[copy(simKept[:guest.MaxAnswer], simString(path))] = 0
	return uintptr(unsafe.Pointer(&simKept))
}

// simMachinePaths keep their meaning.
var simMachinePaths = [...]string{"/dev/null\x00", "/dev/stdin\x00", "/dev/stdout\x00", "/dev/stderr\x00", "/proc/self/exe\x00"}

// simRelative returns the address of a C string without its leading slashes.
//
//go:nosplit
//go:norace
func simRelative(path uintptr) uintptr {
	if path == 0 || simByteAt(path) != '/' {
		return path
	}
	for i := range simMachinePaths {
		if simStartsWith(path, simMachinePaths[i]) {
			return path
		}
	}
	for simByteAt(path) == '/' {
		path++
	}
	if simByteAt(path) == 0 {
		return uintptr(unsafe.Pointer(unsafe.StringData(".\x00")))
	}
	return path
}

//go:nosplit
//go:norace
func simStartsWith(address uintptr, prefix string) bool {
	for i := range len(prefix) {
		if simByteAt(address+uintptr(i)) != prefix[i] {
			return false
		}
	}
	return true
}

//go:nosplit
//go:norace
//go:nocheckptr
func simByteAt(address uintptr) byte { return *(*byte)(unsafe.Pointer(address)) }
