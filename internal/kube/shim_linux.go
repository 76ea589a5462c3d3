package kube

import "golang.org/x/sys/unix"

// dieWith has the kernel kill this process when its parent ends.
func dieWith(int) error {
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}
