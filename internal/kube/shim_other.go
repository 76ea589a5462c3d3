//go:build !linux

package kube

import (
	"os"
	"os/exec"
	"strconv"
)

// dieWith leaves a guard that kills this process when its parent ends. Only Linux has a signal for that.
func dieWith(parent int) error {
	const guard = `while kill -0 "$2"; do kill -0 "$1" || { kill -9 "$2"; exit; }; /bin/sleep 1; done`
	return exec.Command("/bin/sh", "-c", guard, "guard", strconv.Itoa(parent), strconv.Itoa(os.Getpid())).Start()
}
