package runtime

import _ "unsafe" // for go:linkname

// simSignalWaiter is the goroutine of os/signal, while it waits.
var simSignalWaiter *g

// simAwaitSignal parks the goroutine where the runtime would have blocked its thread.
func simAwaitSignal() {
	simSignalWaiter = getg()
	gopark(nil, nil, waitReasonSleep, traceBlockGeneric, 1)
}

// simRaise delivers a signal at this exact point of the run.
//
//go:linkname simRaise syscall.simRaise
func simRaise(number uint32) {
	if number >= uint32(len(sigtable)) {
		return
	}
	if !sigsend(number) {
		fatal := number == _SIGKILL || sigtable[number].flags&(_SigKill|_SigThrow) != 0
		if fatal && !signal_ignored(number) {
			dieFromSignal(number)
		}
		return
	}
	if waiter := simSignalWaiter; waiter != nil {
		simSignalWaiter = nil
		goready(waiter, 0)
	}
}
