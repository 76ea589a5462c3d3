// Package guest is the part of the runtime hooks that is plain Go: the state of a simulated process, its
// random streams, its TCP stack, and the protocol that it speaks with the conductor.
//
// It is compiled twice. Here it is an ordinary package, which the conductor imports and tests exercise.
// In a hooked program it is the standard library's internal/guest, which the runtime imports. So it
// imports nothing but unsafe, and no variable of it has an initializer: the runtime sets them before any
// package is initialized. It takes no locks, because a simulated process has one thread and is never
// preempted.
package guest

// The environment variables that switch the hooks on. Without them a hooked program is an ordinary one.
const (
	// HostVariable gives the process a hostname, and makes its working directory its "/".
	HostVariable = "LOCKSTEP_HOST"
	// VirtualVariable, set to anything beside HostVariable, hands the process to a conductor.
	VirtualVariable = "LOCKSTEP_VIRTUAL"
)

// TrustVariable holds the SHA-256, in hex, of a public key. In virtual time, any certificate for that key is valid.
const TrustVariable = "LOCKSTEP_TRUST"

// StackVariable has a process say in StackHeader which code makes an HTTP request. It holds words with spaces between
// them: the process's own module, and then how the names of functions begin that only pass requests on.
//
// The header has a value for each frame in that module, the innermost first, or else for the innermost frame that does
// more than pass the request on. The last value is the function with which the goroutine began. A value is a function,
// a file and a line, with tabs between them.
const (
	StackVariable = "LOCKSTEP_STACK"
	StackHeader   = "Lockstep-Stack"
)

// A test binary begins each line that frames its output with FrameMark, if it runs with -test.v=test2json. The
// conductor is told of these lines, and with FailureMark of each failure: the test's name, the file and line, and the
// message, with tabs between them.
const (
	FrameMark   = '\x16'
	FailureMark = '!'
)

// The state of this process.
var (
	// Hostname is the value of HostVariable.
	Hostname string
	// OwnRoot is set by HostVariable.
	OwnRoot bool
	// Virtual is set by VirtualVariable.
	Virtual bool
	// Random is all the randomness there is.
	Random Streams
	// Network holds all the sockets there are.
	Network Stack
	// MapKeys orders the keys of maps that hash addresses.
	MapKeys Stamps
	// UsedKernel is set by each real system call. Only those can make a real descriptor ready.
	UsedKernel bool
	// AtLock, unless nil, is called before each lock of package sync is taken.
	AtLock func()
	// AllPaths is that of the Settings.
	AllPaths bool
	// StackRule is the value of StackVariable.
	StackRule string
	// Ask puts a question that has only a text, and returns the result.
	Ask func(Question, string) int64
)

// Refusal is the error of something that cannot be done in virtual time.
type Refusal string

func (r Refusal) Error() string {
	return "lockstep: " + string(r) + " is not possible in virtual time; use --clock real"
}
