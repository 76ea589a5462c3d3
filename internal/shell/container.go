// Package shell runs containers' commands and shell scripts on files in memory.
// Nothing in it starts a real program or opens a real file, and work costs simulated time.
package shell

import (
	"context"
	"io"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/filetree"
)

// Network is a container's way to others. What lies beyond the cluster is a [NotModelled].
type Network interface {
	// LookupHost applies the search path. A miss is a *net.DNSError.
	LookupHost(name string) (Host, error)
	// Knows reports whether a name is one of the cluster's, even if it has no address now.
	Knows(name string) bool
	// Connect returns nil if something accepts. The port "" is any.
	Connect(ctx context.Context, host, port string) error
	// Exchange sends text, and returns the reply.
	Exchange(ctx context.Context, host, port, text string) (string, error)
	// RoundTripper marks an answer whose body is made up with the header [MadeUp].
	http.RoundTripper
}

// MadeUp is a header: see [Network].
const MadeUp = "Lockstep-Made-Up"

// Host is a name in full, and its addresses.
type Host struct {
	Name      string
	Addresses []netip.Addr
}

// UnknownUser is whoever the image names.
const UnknownUser = -1

// Container is where processes run.
type Container struct {
	Files *filetree.Files
	// Env has NAME=value. PATH, HOME and HOSTNAME are added if they are missing.
	Env     []string
	WorkDir string
	// FullName is the hostname with its domain, if it has one.
	Hostname, FullName, Address string
	User, Group                 int64
	// Bare says that the image sets no variables. BusyBox says that its sh and its programs are those, and not GNU's.
	Bare, BusyBox bool
	Network       Network
	Namespace     *Namespace

	// Answer, unless nil, may speak for a program that is not modelled. It may block until ctx ends.
	Answer func(ctx context.Context, argv []string, stdout io.Writer) (exit int32, answered bool)
	// A file that begins with ProgramMark stands for the real program whose name follows. Launch, unless nil, runs one
	// until it ends or ctx does.
	ProgramMark string
	Launch      func(context.Context, Launch) (exit int32)
	// MayHave, unless nil, reports whether the real container may have a file that Files lacks.
	MayHave func(path string) bool
	// MayRunMore, unless nil, reports whether the real container may see processes that Namespace lacks.
	MayRunMore func() bool
	// Assume, unless nil, is told of each guess with which a script is followed further.
	Assume func(string)
}

// Namespace is the processes that can see and signal each other.
type Namespace struct {
	// Shared says that it is a whole pod's, so that no container's first process is PID 1.
	Shared bool

	mu      sync.Mutex // guards the tasks, and what can change in them and in their Processes
	tasks   map[int]*task
	lastPID int
}

func (n *Namespace) lock() (unlock func()) {
	n.mu.Lock()
	return n.mu.Unlock
}

// Command is what to start.
type Command struct {
	// Args is as the container runtime gets it: Args[0] is a program.
	Args []string
	// Stdin may be nil.
	Stdin io.Reader
	// Stdout and Stderr may be nil. They must be safe for concurrent use.
	Stdout, Stderr io.Writer
	// Init makes it the container's first process, with which everything else in the container ends.
	Init bool
}

// Result is how a process ended.
type Result struct {
	Exit int32
	// Unknown, unless nil, says that it has not ended, but could be followed no further. Exit then means nothing.
	Unknown *Unknown
}

// Process is a started Command and all that it started.
type Process struct {
	container *Container
	ctx       context.Context
	cancel    context.CancelCauseFunc
	first     *task
	output    stream
	isInit    bool
	running   sync.WaitGroup
	done      chan struct{}
	result    Result

	pace    pace
	tasks   int
	memory  int
	unknown *Unknown
}

// Start starts a command.
func (c *Container) Start(cmd Command) *Process {
	p := &Process{container: c, done: make(chan struct{}), output: callerOutput(cmd.Stdout), isInit: cmd.Init}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	p.first = p.newTask(p.ctx, cmd.Init)
	stdin := newCallerInput(cmd.Stdin)
	first := &call{
		task: p.first, args: slices.Clone(cmd.Args), env: c.environment(), dir: path.Clean("/" + c.WorkDir), ownsTask: true, umask: 0o022,
		streams: streams{0: stdin, 1: p.output, 2: callerOutput(cmd.Stderr)},
	}
	go func() {
		defer close(p.done)
		exit := p.first.run(func() status {
			_, _ = c.Files.MakeFolders(first.dir) // As the runtime does. If it cannot, the program finds out.
			return first.start()
		})
		stdin.close()
		if cmd.Init {
			p.Kill()
		}
		// The background jobs of a hook outlive it, unless it was killed.
		if p.ctx.Err() != nil {
			p.running.Wait()
		}
		unlock := c.Namespace.lock()
		p.result = Result{Exit: int32(exit), Unknown: p.unknown}
		unlock()
		if cmd.Init && p.result.Unknown == nil {
			c.Kill()
		}
	}()
	return p
}

// Kill ends every process in the container.
func (c *Container) Kill() {
	defer c.Namespace.lock()()
	for _, t := range c.Namespace.tasks {
		if t.process.container == c {
			t.process.Kill()
		}
	}
}

func (c *Container) environment() environment {
	env := environment{"PATH": strings.Join(programFolders, ":"), "HOME": "/root", "HOSTNAME": c.Hostname}
	for _, pair := range c.Env {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// Terminate sends SIGTERM. It never blocks.
func (p *Process) Terminate() {
	p.first.signal(sigTerm)
	p.pace.forgive()
}

// Kill ends the process and all that it started, with 137. It never blocks.
func (p *Process) Kill() { p.cancel(sigKill) }

// Wait waits for the process to end. It may be called many times.
func (p *Process) Wait() Result {
	<-p.done
	return p.result
}

// hold accounts for memory taken or, if negative, given back.
func (p *Process) hold(bytes int) {
	defer p.container.Namespace.lock()()
	p.memory += bytes
	if p.memory > maxMemoryBytes {
		p.Kill()
	}
}
