package shell

import (
	"maps"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// fork returns a copy of the shell in task t, with some descriptors replaced.
func (f frame) fork(t *task, replaced streams) *shell {
	child := &shell{
		task: t, runner: f.runner.Subshell(), hooks: f.hooks, streams: maps.Clone(f.streams),
		depth: f.depth, memory: f.memory, forked: true, parentJobs: slices.Clone(f.jobs),
	}
	maps.Copy(child.streams, replaced)
	child.attach()
	_ = f.task.charge(forkWork + work(f.memory.variables+len(f.runner.Funcs))*2*variableWork)
	return child
}

// finish runs a fork's whole life.
func (sh *shell) finish(body *syntax.Block) status {
	return sh.task.run(func() status {
		sh.task.process.hold(sh.memory.held)
		return sh.live(body)
	})
}

// spawn runs something beside the task, and keeps Wait from returning before it does.
func (t *task) spawn(run func()) { t.process.running.Go(run) }

func subshell(body *syntax.Block) hook {
	return func(f frame, _ []string) error { return f.fork(f.task.child(), nil).finish(body) }
}

func substitution(body *syntax.Block) hook {
	return func(f frame, _ []string) error {
		output := &capture{task: f.task}
		exit := f.fork(f.task.child(), streams{1: output}).finish(body)
		text := output.bytes()
		if err := f.expand(len(text)); err != nil {
			return err
		}
		_, _ = f.Stdout.Write(text) // It is a strings.Builder.
		return exit
	}
}

func pipeline(left, right *syntax.Block, withStderr bool) hook {
	return func(f frame, _ []string) error {
		p := newPipe(pipeBufferBytes)
		outputs := streams{1: p}
		if withStderr {
			outputs[2] = p
		}
		writer, reader := f.fork(f.task.child(), outputs), f.fork(f.task.child(), streams{0: p})
		written := make(chan status, 1)
		f.task.spawn(func() {
			defer p.close()
			written <- writer.finish(left)
		})
		exit := reader.finish(right)
		p.close()
		if leftExit := <-written; exit == 0 && f.Builtin(f.handlerCtx, []string{"test", "-o", "pipefail"}) == nil {
			return leftExit
		}
		return exit
	}
}

// job is a command in the background. The container's lock guards its end.
type job struct {
	pid   int
	ended bool
	exit  status
}

func background(body *syntax.Block) hook {
	return func(f frame, _ []string) error {
		parent, child := f.task, f.fork(f.task.job(), streams{0: nullDevice})
		started := &job{pid: child.task.pid}
		if len(f.jobs) >= maxEndedJobs+maxTasks {
			f.takeEnded(func(*job) bool { return true })
		}
		f.jobs = append(f.jobs, started)
		parent.spawn(func() {
			exit := child.finish(body)
			parent.process.pace.merge(parent.debt, child.task.debt)
			defer parent.nudge()
			defer parent.lock()()
			started.ended, started.exit = true, exit
		})
		f.assign(reserved+"!", strconv.Itoa(started.pid))
		return status(0)
	}
}

// takeEnded forgets the first of the wanted jobs that has ended, and returns it.
func (sh *shell) takeEnded(wanted func(*job) bool) *job {
	defer sh.task.lock()()
	i := slices.IndexFunc(sh.jobs, func(j *job) bool { return j.ended && wanted(j) })
	if i < 0 {
		return nil
	}
	ended := sh.jobs[i]
	sh.jobs = slices.Delete(sh.jobs, i, i+1)
	return ended
}

// await waits for one of the wanted jobs. A trapped signal interrupts it.
func (sh *shell) await(wanted func(*job) bool) (exit status, interrupted bool) {
	for slices.ContainsFunc(sh.jobs, wanted) {
		if sig, caught := sh.task.nextCaught(false); caught && sh.beforeTrap == nil {
			return sig.status(), true
		}
		if ended := sh.takeEnded(wanted); ended != nil {
			return ended.exit, false
		}
		select {
		case <-sh.task.wake:
		case <-sh.ctx.Done():
			return 1, true
		}
	}
	return statusNotFound, false
}

func waitBuiltin(f frame, c *call) error {
	o, err := c.parse("n")
	if err != nil {
		return c.conclude(err)
	}
	names := f.resolveJobs(o.operands)
	named := func(j *job) bool { return len(names) == 0 || slices.Contains(names, strconv.Itoa(j.pid)) }
	if o.has("n") {
		exit, _ := f.await(named)
		return exit
	}
	for len(names) == 0 && len(f.jobs) > 0 {
		if exit, interrupted := f.await(named); interrupted {
			return exit
		}
	}
	exit, interrupted := status(0), false
	for i := 0; i < len(names) && !interrupted; i++ {
		exit, interrupted = f.await(func(j *job) bool { return strconv.Itoa(j.pid) == names[i] })
	}
	return exit
}

// resolveJobs turns "%1" and "%%" into process IDs.
func (sh *shell) resolveJobs(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		for n, j := range sh.jobs {
			if arg == "%%" || arg == "%+" || arg == "%"+strconv.Itoa(n+1) {
				args[i] = strconv.Itoa(j.pid)
			}
		}
	}
	return args
}

func jobsBuiltin(f frame, c *call) error {
	if !slices.Equal(c.args[1:], []string{"-p"}) {
		return errNotModelled
	}
	var pids []string
	for _, j := range slices.Concat(f.parentJobs, f.jobs) {
		pids = append(pids, strconv.Itoa(j.pid))
	}
	return c.printLines(pids...)
}
