package guest

import "unsafe"

// Question is something that a process needs from the conductor in the middle of its turn. Whatever
// several processes share, and whatever is policy, is decided there.
type Question uint32

// A question's arguments are in Call, and its text is the payload.
const (
	// AskSyscall has the conductor answer the system call in Call: getpid, getppid, kill, getcwd, fchdir,
	// chdir with its path as the text, or wait4, whose answer has the status as its Value.
	AskSyscall Question = iota + 1
	// AskPath is answered with where on the machine the text leads, for the system call in Call. Its last word is
	// the descriptor of the folder that a relative path starts from, or AT_FDCWD.
	AskPath
	// AskSource is answered with the full path of a source file.
	AskSource
	// AskBind checks the endpoint in Call[0], or makes one for the Unix socket that the text names.
	// The answer's Value is the endpoint to take.
	AskBind
	// AskLookup is answered with the endpoint of the Unix socket that the text names, as the Value.
	AskLookup
	// AskListen says that the descriptor in Call[1] listens at the endpoint in Call[0].
	AskListen
	// AskUnlisten takes that back.
	AskUnlisten
	// AskPipe joins the descriptors in Call[0], which reads, and Call[1]. The answer's Value is an endpoint
	// that stands for the pipe.
	AskPipe
	// AskSpawn starts a program. The text is its path, folder, arguments and environment, each ended by a
	// zero byte. Call has the numbers of arguments and of files, whether it leads a process group, and then
	// the first files: each a descriptor, or PipeBit and the endpoint of a socket's peer. The result is the
	// process ID. An error may come with words.
	AskSpawn
	// AskStall says that a goroutine has come to the site in Call[0], which is a lock if Call[1] is 1. The
	// result is how long to hold it, and the Value how many visits to let pass before asking again. If the
	// result is Describe, the process asks again with a text: a line for where the goroutine was created,
	// and one for each frame, as function, file and line with tabs between them.
	AskStall
	// AskNote hands the text to the conductor's owner.
	AskNote
	// AskStackWanted has the result 1 if requests to the host in the text are to carry a StackHeader.
	AskStackWanted
)

const (
	// Describe is a result of AskStall.
	Describe = -1
	// PipeBit tells an endpoint from a descriptor in AskSpawn.
	PipeBit = 1 << 62
	// MaxAnswer bounds the text of an answer.
	MaxAnswer = 4096
)

// Answer is followed by TextSize bytes.
type Answer struct {
	// Result is a negative errno after an error.
	Result   int64
	Value    uint64
	TextSize uint32
	// Signal is raised at once. Only kill is answered with one.
	Signal uint32
	// Hurry says that something else is now due, so the process may no longer move the clock to its timers.
	Hurry bool
}

// Bytes is the memory of the answer, to read into or to write from.
func (a *Answer) Bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(a)), unsafe.Sizeof(*a)) }
