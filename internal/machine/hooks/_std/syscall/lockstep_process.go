package syscall

import (
	errorspkg "errors"
	"internal/guest"
)

// simForward has the conductor answer a system call.
//
//go:noinline
func simForward(call simCall, text string) (uintptr, Errno) {
	answer, _ := simAsk(guest.AskSyscall, call.words(), text)
	result, err := simResult(answer)
	if answer.Signal != 0 {
		simRaise(answer.Signal)
	}
	return result, err
}

func simGetpid(trap uintptr) int {
	pid, _ := simForward(simCall{trap: trap}, "")
	return int(pid)
}

//go:noinline
func simGetcwd(buffer []byte) (uintptr, Errno) {
	_, dir := simAsk(guest.AskSyscall, &[7]uint64{SYS_GETCWD}, "")
	if len(dir) >= len(buffer) {
		return 0, ERANGE
	}
	buffer[copy(buffer, dir)] = 0
	return uintptr(len(dir) + 1), 0
}

//go:noinline
func simPipe(descriptors *[2]int32) {
	read, write := guest.Network.NewSocket(), guest.Network.NewSocket()
	answer, _ := simAsk(guest.AskPipe, &[7]uint64{uint64(read.Descriptor), uint64(write.Descriptor)}, "")
	read.Join(guest.EndpointOf(answer.Value))
	write.Join(guest.EndpointOf(answer.Value))
	*descriptors = [2]int32{int32(read.Descriptor), int32(write.Descriptor)}
}

// simSpawn has the conductor start a program on this process's host.
func simSpawn(path string, args []string, attr *ProcAttr) (pid int, err error) {
	if attr == nil {
		attr = &zeroProcAttr
	}
	var text []byte
	for _, list := range [][]string{{path, attr.Dir}, args, attr.Env} {
		for _, item := range list {
			terminated, err := ByteSliceFromString(item)
			if err != nil {
				return 0, err
			}
			text = append(text, terminated...)
		}
	}
	call := [7]uint64{uint64(len(args)), uint64(len(attr.Files))}
	if attr.Sys != nil && (attr.Sys.Setpgid || attr.Sys.Setsid) {
		call[2] = 1
	}
	for i, descriptor := range attr.Files[:min(len(attr.Files), len(call)-3)] {
		call[3+i] = uint64(descriptor)
		if socket := guest.Network.Socket(descriptor); socket != nil {
			call[3+i] = guest.PipeBit | socket.Peer.Word()
		}
	}
	answer, words := simAsk(guest.AskSpawn, &call, string(text))
	result, errno := simResult(answer)
	switch {
	case errno == 0:
		return int(result), nil
	case words != "":
		return 0, errorspkg.New(string(append([]byte(nil), words...)))
	}
	return 0, errno
}

func simWait(pid int, status *WaitStatus, options int) (int, error) {
	for {
		answer, _ := simAsk(guest.AskSyscall, &[7]uint64{SYS_WAIT4, uint64(pid)}, "")
		ended, errno := simResult(answer)
		if errno != 0 {
			return -1, errno
		}
		if ended != 0 && status != nil {
			*status = WaitStatus(answer.Value)
		}
		if ended != 0 || options&WNOHANG != 0 {
			return int(ended), nil
		}
		simAwaitChild()
	}
}
