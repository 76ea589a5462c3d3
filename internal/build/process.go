package build

import (
	"os/exec"
	"syscall"
	"time"
)

// runGuarded runs a command so that neither it nor the compilers that it starts outlive the call, even if
// this process is killed.
//
// A parent-death signal would reach the go command but not its children. So they all join the process group
// of a shell that waits for its input to close, and then kills the group.
func runGuarded(cmd *exec.Cmd) error {
	guard := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	defer func() {
		lifeline.Close()
		_ = guard.Wait() // it ends by its own signal
	}()

	group := guard.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd.Run()
}
