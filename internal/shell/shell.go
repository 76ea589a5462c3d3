package shell

import (
	"fmt"
	"slices"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// shell follows a script in one task. mvdan/sh parses it, and has the operators on parameters, arithmetic and patterns.
// Its interpreter is not used: that knows only bash, and its real pipes and goroutines would stall virtual time.
type shell struct {
	task *task
	// bash is false for BusyBox's ash.
	bash      bool
	inline    bool // it was started with -c
	pid       int
	name      string
	params    []string
	dir       string
	streams   streams
	scopes    []scope
	functions map[string]*syntax.Stmt
	options   map[string]bool
	umask     uint32
	started   time.Time
	held      int // bytes of variables and scripts

	exit status
	// statuses are those of the last pipeline, and substituted that of the last $(...) in the current command.
	statuses    []status
	substituted *status
	// raced says that the statuses of the last real pipeline would depend on timing.
	raced bool
	jump  jump
	// loops counts those that break can leave, and tested the conditions in which set -e is off.
	loops, tested int
	// survives is set in a redirection, in let and in bash's pipelines and jobs, where an error does not simply end the shell.
	survives bool
	// inLoop is also true in a function or a subshell that a loop runs.
	inLoop bool
	// calls names the functions and sourced files in progress.
	calls []string
	depth int
	// last, unless nil, is the command that takes the shell's place.
	last *syntax.CallExpr
	rest *continuation

	forked     bool
	jobs       []*job
	parentJobs []*job // for "$(jobs -p)"
	lastJob    int
	beforeTrap *status // set while a trap's handler runs
	trapsError bool
	// optionAt is where getopts stands within a word.
	optionAt int
	// newParams says that the parameters have changed since, at which ash's getopts starts again.
	newParams bool
}

// jump is a way out of the commands in progress.
type jump struct {
	kind  jumpKind
	loops int
}

type jumpKind uint8

const (
	noJump jumpKind = iota
	breaking
	continuing
	returning
	exiting
)

func (c *call) runShell(in invocation, source string, params []string) status {
	sh := &shell{
		task: c.task, bash: c.name() == "bash", inline: in.inline, pid: c.task.pid, name: params[0], params: params[1:],
		dir: c.dir, streams: c.streams, functions: map[string]*syntax.Stmt{}, options: in.options, umask: c.umask,
		started: time.Now(), depth: c.depth, inLoop: c.inLoop, rest: c.rest.withinProcess(),
	}
	sh.importVariables(c.env)
	return sh.live(func() {
		parsed := sh.parse(source)
		if in.inline {
			sh.last = lastCommand(parsed.statements)
		}
		sh.runScript(parsed)
	})
}

// live runs a shell's whole life.
func (sh *shell) live(body func()) status {
	defer func() { sh.task.process.hold(-sh.held) }()
	body()
	if handler := sh.task.trap(sigExit); handler != "" {
		sh.task.setTrap(sigExit, "-")
		sh.jump = jump{}
		sh.tested = 0
		sh.runHandler(handler)
	}
	return sh.exit
}

// stopped reports whether the commands in progress are to be left.
func (sh *shell) stopped() bool { return sh.jump.kind != noJump || sh.task.ctx.Err() != nil }

func (sh *shell) leave(exit status) status {
	sh.jump = jump{kind: exiting}
	sh.exit = exit
	return exit
}

// fatal is an error that ends ash. Bash gives up the current line or goes on, by rules that are not modelled.
func (sh *shell) fatal(err error) status {
	if sh.bash || sh.survives {
		return sh.giveUp(fmt.Sprintf("what the shell does after the error %q", err))
	}
	sh.complain(err)
	return sh.leave(statusUsage)
}

func (sh *shell) giveUp(what string) status {
	sh.call(nil).giveUp(what)
	return statusNotFound
}

// runHandler runs a trap's handler, which leaves $? as it was unless it exits.
func (sh *shell) runHandler(handler string) {
	before := sh.exit
	sh.beforeTrap = &before
	sh.runScript(sh.parse(handler))
	sh.beforeTrap = nil
	if sh.jump.kind != exiting {
		sh.exit = before
	}
}

// runTraps handles the signals that were caught.
func (sh *shell) runTraps() {
	for sh.beforeTrap == nil && !sh.stopped() {
		sig, caught := sh.task.nextCaught(true)
		if !caught {
			return
		}
		sh.runHandler(sh.task.trap(sig))
	}
}

func (sh *shell) call(args []string) *call {
	return &call{
		task: sh.task, shell: sh, args: args, dir: sh.dir, streams: sh.streams, umask: sh.umask,
		depth: sh.depth, inLoop: sh.inLoop, rest: sh.rest,
	}
}

// nest runs something that the script could repeat inside itself without end.
func (sh *shell) nest(args []string, run func()) {
	held := sizeOf(args)
	sh.task.process.hold(held)
	defer sh.task.process.hold(-held)
	sh.depth++
	defer func() { sh.depth-- }()
	if sh.depth > maxCallDepth {
		_ = sh.task.outOfMemory()
		return
	}
	run()
}

// invoke runs a function or a sourced file, which return leaves.
func (sh *shell) invoke(name string, run func()) {
	calls, loops := sh.calls, sh.loops
	sh.calls = append(slices.Clip(calls), name)
	sh.loops = 0
	sh.nest(sh.params, run)
	sh.calls, sh.loops = calls, loops
	if sh.jump.kind == returning {
		sh.jump = jump{}
	}
}

func (sh *shell) hold(bytes int) {
	sh.held += bytes
	sh.task.process.hold(bytes)
}

func (sh *shell) complain(err error) {
	fmt.Fprintf(handle{sh.task, sh.streams[2]}, "%s: %v\n", sh.name, err)
}
