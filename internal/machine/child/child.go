// Package child starts processes that do not outlive this one.
package child

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Spec is a program to run.
type Spec struct {
	Path string
	// Args begin with the name that the program sees as its own.
	Args []string
	// Env is the whole environment.
	Env []string
	Dir string
	// Log is the file to which its output is appended.
	Log string
}

const (
	inheritableDescriptors = 256
	closed                 = ^uintptr(0)
)

// AnyCore stands for a core, and pins nothing.
const AnyCore = -1

// Process is the ID of a child that has not been waited for.
type Process int

// onLastingThread runs functions on a thread that never ends. Linux sends the parent-death signal when the
// thread that started a child ends, not when its process does.
var onLastingThread = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})

// Start gives the child a process group of its own, so that a terminal's Ctrl-C reaches only the parent.
// The extra descriptors become its 3 and up.
func Start(spec Spec, extra ...int) (Process, error) {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer input.Close()
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	return StartWith(spec, append([]int{int(input.Fd()), int(log.Fd()), int(log.Fd())}, extra...))
}

// StartWith is Start with all descriptors given, from 0 on. It leaves spec.Log alone.
func StartWith(spec Spec, descriptors []int) (Process, error) {
	attributes := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Sys: tiedToParent()}
	for _, descriptor := range descriptors {
		attributes.Files = append(attributes.Files, uintptr(descriptor))
	}
	// A shell or a CI runner may have left descriptors open, which would keep the child from being forked.
	for len(attributes.Files) < inheritableDescriptors {
		attributes.Files = append(attributes.Files, closed)
	}
	var pid int
	var err error
	started := make(chan struct{})
	onLastingThread() <- func() {
		pid, err = syscall.ForkExec(spec.Path, spec.Args, attributes)
		close(started)
	}
	<-started
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", spec.Path, err)
	}
	return Process(pid), nil
}

// SocketPair returns two connected Unix stream sockets that no child inherits by accident.
func SocketPair() (ours, theirs int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, 0, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(pair[0])
	unix.CloseOnExec(pair[1])
	return pair[0], pair[1], nil
}

// Signal does nothing to a child that has already ended.
func (p Process) Signal(signal syscall.Signal) { _ = unix.Kill(int(p), signal) }

// KillGroup kills the child, and whatever it has started in its process group.
func (p Process) KillGroup() { _ = unix.Kill(-int(p), unix.SIGKILL) }

// Wait returns how the child ended, such as "exit status 2" or "signal: killed".
func (p Process) Wait() string {
	words, _ := p.WaitStatus()
	return words
}

// WaitStatus is Wait with the status of wait(2) as well.
func (p Process) WaitStatus() (words string, status unix.WaitStatus) {
	for {
		_, err := unix.Wait4(int(p), &status, 0, nil)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return err.Error(), status
		case status.Signaled():
			return "signal: " + status.Signal().String(), status
		default:
			return fmt.Sprint("exit status ", status.ExitStatus()), status
		}
	}
}
