package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// shell is one interpreter in one task. The interpreter does expansion, variables, functions and control flow.
// For all else, the rewritten script calls back here.
type shell struct {
	task    *task
	ctx     context.Context
	runner  *interp.Runner
	hooks   *hooks
	streams streams
	depth   int
	jobs    []*job
	memory  memory

	forked     bool
	parentJobs []*job  // for "$(jobs -p)"
	functions  int     // calls in progress
	beforeTrap *status // set while a trap's handler runs
	stashed    *status
}

type shellKey struct{}

// frame is a shell at the command that it is running.
type frame struct {
	*shell
	interp.HandlerContext
	handlerCtx context.Context
}

func frameOf(ctx context.Context) frame {
	return frame{shell: ctx.Value(shellKey{}).(*shell), HandlerContext: interp.HandlerCtx(ctx), handlerCtx: ctx}
}

func (c *call) runShell(t *task, in invocation, source string, params []string) status {
	sh := &shell{task: t, hooks: newHooks(), streams: c.streams, depth: c.depth, memory: memory{variables: len(c.env)}}
	defer func() { t.process.hold(-sh.hooks.heldBytes()) }()
	own := *c
	own.task = t
	script, err := sh.compile(source, in.inline)
	if err != nil {
		return own.conclude(err)
	}
	sh.runner, err = interp.New(
		func(r *interp.Runner) error { // interp.Dir would look at the real disk.
			r.Dir, r.Params = c.dir, params[1:]
			return nil
		},
		interp.Params(in.settings...),
		interp.Env(startingVariables(c.env, map[string]string{"0": params[0], "$": strconv.Itoa(t.pid), "PPID": "0"})),
		interp.CallHandler(routeCall),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return execute }),
		interp.OpenHandler(openMeter),
		interp.StatHandler(statFile),
		interp.AccessHandler(accessFile),
		interp.ReadDirHandler2(readFolder),
	)
	if err != nil {
		return own.conclude(err)
	}
	sh.attach()
	return sh.live(script.body)
}

func (sh *shell) attach() {
	sh.ctx = context.WithValue(sh.task.ctx, shellKey{}, sh)
	// Without a standard input this makes no pipe, and cannot fail.
	_ = interp.StdIO(nil, sh.output(1), writerFunc(sh.writeDiagnostic))(sh.runner)
}

func (sh *shell) output(fd int) io.Writer {
	return writerFunc(func(p []byte) error {
		_, err := handle{sh.task, sh.streams[fd]}.Write(p)
		return err
	})
}

// writeDiagnostic keeps the rewriting out of what "set -x" prints.
func (sh *shell) writeDiagnostic(p []byte) error {
	text := strings.Replace(string(p), "+ "+lastWord+" ", "+ ", 1)
	if strings.HasPrefix(text, "+ ") && strings.Contains(text, reserved) {
		return nil
	}
	_, err := io.WriteString(sh.output(2), strings.ReplaceAll(text, reserved, ""))
	return err
}

// live runs a shell's whole life.
func (sh *shell) live(body syntax.Command) status {
	defer func() { sh.task.process.hold(-sh.memory.held) }()
	exit := sh.statusOf(body)
	if handler := sh.task.trap(sigExit); handler != "" {
		sh.task.setTrap(sigExit, "-")
		if code, exited := sh.runHandler(handler, exit); exited {
			return code
		}
	}
	return exit
}

// run may be called from a handler. If that then returns nil, the status stands, and so does an exit or return.
func (sh *shell) run(command syntax.Command) { _ = sh.statusOf(command) }

func (sh *shell) statusOf(command syntax.Command) status {
	_ = sh.task.charge(work(sh.memory.variables) * variableWork) // Run copies them all, and stops if the task has ended.
	err := sh.runner.Run(sh.ctx, command)
	if exit, ok := errors.AsType[interp.ExitStatus](err); ok || err == nil {
		return status(exit)
	}
	return 1
}

func (sh *shell) setStatus(exit status) { sh.run(callOf(statusWord, strconv.Itoa(int(exit)))) }

// runHandler runs a trap's handler after a command that ended with before.
func (sh *shell) runHandler(handler string, before status) (exit status, exited bool) {
	sh.beforeTrap = &before
	defer func() { sh.beforeTrap = nil }()
	sh.setStatus(before)
	exit = sh.statusOf(callOf("builtin", "eval", handler))
	return exit, sh.runner.Exited()
}

// runTraps handles the signals that were caught, and reports whether a handler ended the shell.
func (sh *shell) runTraps(before status) (exited bool) {
	for sh.beforeTrap == nil {
		sig, caught := sh.task.nextCaught(true)
		if !caught {
			break
		}
		if _, exited := sh.runHandler(sh.task.trap(sig), before); exited {
			return true
		}
		sh.setStatus(before)
	}
	return false
}

// routeCall sends all but functions to execute, so that no builtin runs unless it is known to be safe.
func routeCall(ctx context.Context, args []string) ([]string, error) {
	words := args
	if args[0] == lastWord {
		words = args[1:]
	}
	if len(words) > 0 && ctx.Value(shellKey{}).(*shell).runner.Funcs[words[0]] != nil {
		return words, nil
	}
	return append([]string{reserved}, args...), nil
}

func execute(ctx context.Context, args []string) error {
	f := frameOf(ctx)
	err := f.execute(args[1:])
	if ended := ctx.Err(); ended != nil {
		return ended
	}
	exit, isStatus := errors.AsType[status](err)
	if !isStatus {
		return err
	}
	if exit == 0 {
		return nil
	}
	return interp.ExitStatus(exit)
}

// execute returns a status, or else what the interpreter should get.
func (f frame) execute(args []string) error {
	if err := f.task.charge(commandWork); err != nil {
		return err
	}
	switch {
	case len(args) == 2 && args[0] == statusWord:
		exit, _ := strconv.Atoi(args[1])
		return status(exit)
	case len(args) == 2 && args[0] == substitutionWord:
		return f.hooks.get(args[1])(f, nil)
	}
	f.account()
	if f.runTraps(status(f.LastExitStatus)) {
		return nil
	}
	var err error
	switch {
	case len(args) >= 2 && args[0] == hookWord:
		err = f.hooks.get(args[1])(f, args[2:])
	case args[0] == lastWord:
		err = f.command(args[1:], !f.task.hasHandlers())
	default:
		err = f.command(args, false)
	}
	if exit, ok := errors.AsType[status](err); ok && f.runTraps(exit) {
		return nil
	}
	return err
}

func (f frame) command(args []string, ownsTask bool) error {
	if len(args) == 0 {
		return status(0)
	}
	if slices.Contains(safeBuiltins, args[0]) {
		return f.Builtin(f.handlerCtx, args)
	}
	c := f.call(args)
	if builtin := builtins[args[0]]; builtin != nil {
		return builtin(f, c)
	}
	c.env, c.ownsTask = f.exported(), ownsTask
	return c.start()
}

func (f frame) call(args []string) *call {
	return &call{task: f.task, args: args, dir: f.Dir, streams: f.streams, depth: f.depth}
}

// nest runs something that the script could repeat inside itself without end.
func (f frame) nest(args []string, run func()) error {
	held := sizeOf(args)
	f.task.process.hold(held)
	defer f.task.process.hold(-held)
	f.depth++
	defer func() { f.depth-- }()
	if f.depth > maxCallDepth {
		return f.task.outOfMemory()
	}
	run()
	return nil
}

func (sh *shell) complain(format string, args ...any) {
	fmt.Fprintf(sh.output(2), "sh: "+format+"\n", args...)
}

func statFile(ctx context.Context, name string, followLink bool) (fs.FileInfo, error) {
	at, err := frameOf(ctx).call(nil).find(name, followLink)
	if err != nil {
		return nil, err
	}
	return at.Inode.Info(path.Base(name)), nil
}

func accessFile(ctx context.Context, name string, mode interp.AccessMode) error {
	at, err := frameOf(ctx).call(nil).find(name, true)
	if err == nil && mode == interp.AccessWrite && at.ReadOnly {
		return syscall.EROFS
	}
	return err
}

// readFolder serves globbing.
func readFolder(ctx context.Context, name string) ([]fs.DirEntry, error) {
	f := frameOf(ctx)
	c := f.call(nil)
	dir, err := c.find(name, true)
	if err != nil {
		return nil, err
	}
	if !dir.Inode.Mode.IsDir() {
		return nil, syscall.ENOTDIR
	}
	var entries []fs.DirEntry
	for _, child := range c.files().List(dir) {
		if err := f.expand(wordBytes + len(name) + len(child)); err != nil {
			return nil, err
		}
		if info, err := c.files().Stat(path.Join(dir.Path, child), false); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries, nil
}
