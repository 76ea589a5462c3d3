package guest

import "unsafe"

// The conductor writes a [Command] and its payload into the pipe at ControlDescriptor, and the process answers with a
// [Reply] and its payload at ReplyDescriptor. Both ends are on one machine, so the structs travel as they lie in
// memory. Within a turn, the process may also put a [Question]. A socket would wake its writer at each read.
const (
	ControlDescriptor = 3
	ReplyDescriptor   = 4
)

// Op is what a [Command] asks for.
type Op uint32

const (
	// OpBoot is the first command, and the first turn. It sets Now, Seed, Address, HeapLimit and Settings.
	OpBoot Op = iota + 1
	// OpTurn delivers the packets in the payload and Signal, and runs the process until it is idle.
	OpTurn
	// OpReseed restarts the random streams from Seed.
	OpReseed
	// OpCollect collects garbage and returns free memory to the system.
	OpCollect
	// OpSyscall makes the system call in Call. An argument that equals PayloadPointer points at the payload.
	OpSyscall
	// OpFork has two open descriptors in Call. The process forks, and replies with the ID of the child, which is a
	// child of the conductor and has those for its commands and its replies.
	OpFork
	// OpExit ends the process as if main had returned, so that it writes its coverage counters.
	OpExit
)

// PayloadPointer stands for the address of the payload of an OpSyscall.
const PayloadPointer = 0xfeed << 48

// MaxWakeups ends a turn in which the process keeps waking itself, so that the conductor can check its limits.
const MaxWakeups = 1000

// Command is a message from the conductor. Times are nanoseconds since 1970.
type Command struct {
	Op          Op
	PayloadSize uint32
	Now         int64
	// Horizon is when another process next needs a turn. Until then, and as long as this process sends
	// nothing, it moves the clock to its own timers without asking.
	Horizon int64
	Seed    uint64
	// HeapLimit bounds the bytes that survive a collection.
	HeapLimit uint64
	Address   IP
	Signal    uint32
	// Call is the number of a system call and its six arguments.
	Call     [7]uint64
	Settings Settings
	// ChildEnded has the goroutines that wait for a child ask again.
	ChildEnded bool
	// FilesChanged says that others may have changed files that the process watches.
	FilesChanged bool
}

// Settings come with each turn, so that the conductor can change them without a new build.
type Settings struct {
	// PickCost is the time that passes when a goroutine is picked, and StepCost at each channel operation
	// and go statement.
	PickCost, StepCost int64
	// Burst, unless 0, is how long the process may stay busy before it must end its turn.
	Burst int64
	// PickDepth and LockDepth are how many frames tell sites apart, where a goroutine is picked and where it
	// takes a lock. With 0 the process never asks whether to stall there.
	PickDepth, LockDepth uint32
	// StallEra changes when the process must forget all that it was told about sites.
	StallEra uint32
	// FullPaths has the process ask for the paths that -trimpath left out.
	FullPaths bool
	// AllPaths has it also ask about paths that start from an open folder.
	AllPaths bool
}

// Reply is a message from the process. Its payload is the packets that the process has sent.
type Reply struct {
	PayloadSize uint32
	// Wakeups is how often the process moved the clock.
	Wakeups uint32
	Now     int64
	// NextTimer is 0 if the process has none, and Exiting if this is its last reply.
	NextTimer int64
	// Result is that of an OpSyscall or an OpFork. An error is a negative errno.
	Result int64
	// Busy says that the process has used up its Burst, and has more to do.
	Busy bool
	// Question, unless 0, says that the turn goes on after an Answer. Only Now, Call and the payload go with it.
	Question Question
	Call     [7]uint64
}

// Exiting is the NextTimer of a process that is about to exit.
const Exiting = -1

// Bytes is the memory of the command, to read into or to write from.
func (c *Command) Bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(c)), unsafe.Sizeof(*c)) }

// Bytes is the memory of the reply, to read into or to write from.
func (r *Reply) Bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(r)), unsafe.Sizeof(*r)) }
