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

// Network is a container's way to others.
type Network interface {
	// LookupHost applies the search path. A miss is a *net.DNSError.
	LookupHost(ctx context.Context, name string) ([]netip.Addr, error)
	// Connect returns nil if something accepts.
	Connect(ctx context.Context, hostPort string) error
	http.RoundTripper
}

// StandIn takes the place of what only the real image could run: a program, a script file, or a flag that is not modelled.
// It is called from the process's goroutine and may block until ctx ends, when the program is signalled or killed.
type StandIn func(ctx context.Context, argv []string, stdout io.Writer) (exit int32)

// Container is where processes run. They can signal each other, so it must not be copied after Start.
type Container struct {
	Files *filetree.Files
	// Env has NAME=value. PATH, HOME and HOSTNAME are added if they are missing.
	Env               []string
	WorkDir, Hostname string
	Network           Network
	Unknown           StandIn

	mu      sync.Mutex // guards the tasks, and what can change in them and in their Processes
	tasks   map[int]*task
	lastPID int
}

// Command is what to start.
type Command struct {
	// Args is as the container runtime gets it: Args[0] is a program.
	Args []string
	// Stdin may be nil.
	Stdin io.Reader
	// Stdout and Stderr may be nil. They must be safe for concurrent use.
	Stdout, Stderr io.Writer
	// Init makes it PID 1, with which everything else in the container ends.
	Init bool
	// Network and Unknown, unless nil, replace the container's.
	Network Network
	Unknown StandIn
}

// Result is how a process ended.
type Result struct {
	Exit int32
	// Missing has the first few absolute paths that it looked for and did not find.
	Missing []string
}

// Process is a started Command and all that it started.
type Process struct {
	container *Container
	network   Network
	unknown   StandIn
	ctx       context.Context
	cancel    context.CancelCauseFunc
	first     *task
	running   sync.WaitGroup
	done      chan struct{}
	result    Result

	pace    pace
	tasks   int
	memory  int
	missing []string
}

// Start starts a command.
func (c *Container) Start(cmd Command) *Process {
	p := &Process{container: c, network: cmd.Network, unknown: cmd.Unknown, done: make(chan struct{})}
	if p.network == nil {
		p.network = c.Network
	}
	if p.unknown == nil {
		p.unknown = c.Unknown
	}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	p.first = p.newTask(p.ctx, cmd.Init)
	stdin := newCallerInput(cmd.Stdin)
	first := &call{
		task: p.first, args: slices.Clone(cmd.Args), env: c.environment(), dir: path.Clean("/" + c.WorkDir), ownsTask: true,
		streams: streams{0: stdin, 1: callerOutput(cmd.Stdout), 2: callerOutput(cmd.Stderr)},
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
		c.mu.Lock()
		defer c.mu.Unlock()
		p.result = Result{Exit: int32(exit), Missing: slices.Clone(p.missing)}
	}()
	return p
}

// Kill ends every process in the container.
func (c *Container) Kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tasks {
		t.process.Kill()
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
	return Result{Exit: p.result.Exit, Missing: slices.Clone(p.result.Missing)}
}

func (p *Process) noteMissing(name string) {
	p.container.mu.Lock()
	defer p.container.mu.Unlock()
	if len(p.missing) < maxMissing && !slices.Contains(p.missing, name) {
		p.missing = append(p.missing, name)
	}
}

// hold accounts for memory taken or, if negative, given back.
func (p *Process) hold(bytes int) {
	p.container.mu.Lock()
	defer p.container.mu.Unlock()
	if p.memory += bytes; p.memory > maxMemoryBytes {
		p.Kill()
	}
}
