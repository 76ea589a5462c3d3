package runtime

import (
	"internal/guest"
	"unsafe"
)

// A simulated process has no epoll set, which its clones would share.
var (
	// simSockets is indexed by descriptor, from guest.FirstSocket.
	simSockets []*pollDesc
	// simFiles is the real descriptors that a goroutine may wait for: pipes and inotify.
	simFiles []*pollDesc
)

func simPollOpen(pd *pollDesc) {
	if pd.fd < guest.FirstSocket {
		simFiles = append(simFiles, pd)
		return
	}
	for uintptr(len(simSockets)) <= pd.fd-guest.FirstSocket {
		simSockets = append(simSockets, nil)
	}
	simSockets[pd.fd-guest.FirstSocket] = pd
}

func simPollClose(descriptor uintptr) {
	if descriptor >= guest.FirstSocket {
		simSockets[descriptor-guest.FirstSocket] = nil
		return
	}
	for i, pd := range simFiles {
		if pd.fd == descriptor {
			simFiles = append(simFiles[:i], simFiles[i+1:]...)
			return
		}
	}
}

func simWakeSockets() {
	for _, woken := range guest.Network.Woken {
		if i := woken.Descriptor - guest.FirstSocket; i < len(simSockets) && simSockets[i] != nil {
			simWake(simSockets[i], woken.Read, woken.Write)
		}
	}
	guest.Network.Woken = guest.Network.Woken[:0]
}

// simWakeFiles reports whether it woke a goroutine.
func simWakeFiles() (woke bool) {
	if !guest.UsedKernel {
		return false
	}
	guest.UsedKernel = false
	const readable, writable = 0x1, 0x4
	for _, pd := range simFiles {
		read := pd.rg.Load() > pdWait && simFileIs(pd.fd, readable)
		write := pd.wg.Load() > pdWait && simFileIs(pd.fd, writable)
		simWake(pd, read, write)
		woke = woke || read || write
	}
	return woke
}

// simFileIs is also true after an error or a hang-up. It runs on the scheduler's stack, which never moves.
func simFileIs(descriptor uintptr, event int16) bool {
	request := struct {
		descriptor   int32
		wanted, seen int16
	}{descriptor: int32(descriptor), wanted: event}
	var noWait timespec
	return simKernel(simSysPpoll, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0) > 0
}

func simWake(pd *pollDesc, read, write bool) {
	var waiters gList
	if read {
		netpollAdjustWaiters(netpollready(&waiters, pd, 'r'))
	}
	if write {
		netpollAdjustWaiters(netpollready(&waiters, pd, 'w'))
	}
	injectglist(&waiters)
}
