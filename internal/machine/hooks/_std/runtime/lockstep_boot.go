package runtime

import (
	"internal/cpu"
	"internal/guest"
	"internal/stringslite"
)

// simBoot switches the hooks on. It runs before there is a heap, and before anything has read the clock
// or drawn a random number.
func simBoot() {
	guest.Hostname, guest.OwnRoot = simGetenv(guest.HostVariable)
	guest.StackRule, _ = simGetenv(guest.StackVariable)
	if _, virtual := simGetenv(guest.VirtualVariable); !virtual || !guest.OwnRoot {
		return
	}
	guest.Virtual = true
	const setFlags, closeOnExec = 2, 1
	simKernel(simSysFcntl, guest.ControlDescriptor, setFlags, closeOnExec, 0, 0, 0)
	simKernel(simSysFcntl, guest.ReplyDescriptor, setFlags, closeOnExec, 0, 0, 0)
	simRead(simCommand.Bytes())
	simBeginTurn()
	guest.Random.Seed(simCommand.Seed)
	guest.Random.Booted = faketime
	guest.Ask = simAskText
	guest.Network.Address = simCommand.Address
	simHeapLimit = simCommand.HeapLimit
	numCPUStartup = 1
}

// simGetenv reads the environment where the kernel left it, after the arguments.
func simGetenv(name string) (value string, found bool) {
	for i := argc + 1; argv_index(argv, i) != nil; i++ {
		key, value, _ := stringslite.Cut(gostringnocopy(argv_index(argv, i)), "=")
		if key == name {
			return value, true
		}
	}
	return "", false
}

var simHiddenAES struct{ x86, arm64 bool }

// simToggleAES hides the CPU's AES while the runtime chooses its hash function, and then shows it again.
// The order of a map must not depend on the model of the CPU.
func simToggleAES() {
	cpu.X86.HasAES, simHiddenAES.x86 = simHiddenAES.x86, cpu.X86.HasAES
	cpu.ARM64.HasAES, simHiddenAES.arm64 = simHiddenAES.arm64, cpu.ARM64.HasAES
}
