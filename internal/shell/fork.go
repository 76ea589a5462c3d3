package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fork returns a copy of the shell in task t, with some descriptors replaced.
func (sh *shell) fork(t *task, replaced streams) *shell {
	child := *sh
	child.task = t
	child.streams = sh.streams.with(replaced)
	child.functions, child.options = maps.Clone(sh.functions), maps.Clone(sh.options)
	child.scopes = slices.Clone(sh.scopes)
	count := len(sh.functions)
	for i, s := range child.scopes {
		child.scopes[i].variables = maps.Clone(s.variables)
		count += len(s.variables)
	}
	child.forked = true
	child.loops = 0
	child.survives = false
	child.last = nil
	child.beforeTrap = nil
	child.rest = sh.rest.besideProcess()
	child.jobs, child.parentJobs = nil, slices.Clone(sh.jobs)
	_ = sh.task.charge(forkWork + work(count)*variableWork)
	return &child
}

// finish runs a fork's whole life.
func (sh *shell) finish(body func()) status {
	return sh.task.run(func() status {
		sh.task.process.hold(sh.held)
		return sh.live(body)
	})
}

// spawn runs something beside the task, and keeps Wait from returning before it does.
func (t *task) spawn(run func()) { t.process.running.Go(run) }

// substitute runs $(...).
func (sh *shell) substitute(command *syntax.CmdSubst) string {
	if command.TempFile || command.ReplyVar {
		sh.giveUp("${ ...; }")
	}
	if sh.bash && confusesBash(command) {
		sh.giveUp("how this bash reads a here-document or a ;& among other commands in $(...)")
	}
	output := &capture{task: sh.task}
	child := sh.fork(sh.task.child(), streams{1: output})
	child.options["errexit"] = sh.options["errexit"] && sh.options["inherit_errexit"]
	if !sh.bash {
		child.tested = 0
	}
	body := command.Stmts
	if sh.bash && len(body) == 1 && body[0].Cmd == nil && len(body[0].Redirs) == 1 && body[0].Redirs[0].Op == syntax.RdrIn {
		body = []*syntax.Stmt{{Cmd: &syntax.CallExpr{Args: []*syntax.Word{literal("/bin/cat")}}, Redirs: body[0].Redirs}}
	}
	exit := child.finish(func() { child.list(body) })
	sh.substituted = &exit
	if sh.bash && !sh.stopped() {
		sh.exit = exit
	}
	return strings.TrimRight(strings.ReplaceAll(string(output.bytes()), "\x00", ""), "\n")
}

// confusesBash finds what bash 5.2 garbles when it prints a substitution to parse it again.
func confusesBash(command *syntax.CmdSubst) bool {
	if len(command.Stmts) == 1 {
		if _, isSimple := command.Stmts[0].Cmd.(*syntax.CallExpr); isSimple {
			return false
		}
	}
	return contains(command, func(node syntax.Node) bool {
		redirection, redirects := node.(*syntax.Redirect)
		item, isItem := node.(*syntax.CaseItem)
		return redirects && redirection.Hdoc != nil || isItem && item.Op != syntax.Break
	})
}

// substituteProcess runs <(...) to its end, and returns a name for its output.
func (sh *shell) substituteProcess(command *syntax.ProcSubst) string {
	if command.Op != syntax.CmdIn || !sh.needsBash("<(...)") {
		sh.giveUp(">(...)")
		return ""
	}
	output := &capture{task: sh.task}
	child := sh.fork(sh.task.child(), streams{1: output})
	child.finish(func() { child.list(command.Stmts) })
	// As in bash they count down from 63. One that has been read is free again.
	fd := 63
	for fd > 10 && hasUnread(sh.streams[fd]) {
		fd--
	}
	sh.streams = sh.streams.with(streams{fd: textStream(string(output.bytes()))})
	return "/dev/fd/" + strconv.Itoa(fd)
}

const racedPipe = "whether a command dies of writing to a pipe that nobody reads"

// pipeline returns the status of each command.
func (sh *shell) pipeline(command *syntax.BinaryCmd) []status {
	type stage struct {
		stmt       *syntax.Stmt
		withStderr bool
	}
	stages := []stage{{stmt: command.Y}}
	for {
		inner, isBinary := command.X.Cmd.(*syntax.BinaryCmd)
		if !isBinary || inner.Op != syntax.Pipe && inner.Op != syntax.PipeAll {
			stages = slices.Insert(stages, 0, stage{command.X, command.Op == syntax.PipeAll})
			break
		}
		stages = slices.Insert(stages, 0, stage{inner.Y, command.Op == syntax.PipeAll})
		command = inner
	}
	statuses := make([]status, len(stages))
	ended := make(chan struct{}, len(stages))
	var previous *pipe
	var pipes []*pipe
	for i, s := range stages {
		in, out := previous, newPipe(pipeBufferBytes)
		replaced := streams{}
		if in != nil {
			replaced[0] = in
		}
		if i < len(stages)-1 {
			replaced[1] = out
		}
		if s.withStderr {
			replaced[2] = out
		}
		child := sh.fork(sh.task.child(), replaced)
		child.last = lastCommand([]*syntax.Stmt{s.stmt})
		child.survives = sh.bash
		sh.task.spawn(func() {
			statuses[i] = child.finish(func() { child.statement(s.stmt) })
			out.close()
			if in != nil {
				in.abandon()
			}
			ended <- struct{}{}
		})
		previous = out
		pipes = append(pipes, out)
	}
	for range stages {
		<-ended
	}
	sh.raced = slices.ContainsFunc(pipes, (*pipe).wasIgnored)
	if sh.raced && sh.options["pipefail"] {
		sh.giveUp(racedPipe)
	}
	return statuses
}

// job is a command in the background. The container's lock guards its end.
type job struct {
	pid   int
	ended bool
	exit  status
}

func (sh *shell) background(stmt *syntax.Stmt) {
	foreground := *stmt
	foreground.Background = false
	last := []*syntax.Stmt{&foreground}
	if group, isSubshell := stmt.Cmd.(*syntax.Subshell); isSubshell {
		// So that "$!" is the process that sets the traps.
		foreground.Cmd = &syntax.Block{Stmts: group.Stmts}
		last = group.Stmts
	}
	parent, child := sh.task, sh.fork(sh.task.job(), streams{0: nullDevice})
	child.last = lastCommand(last)
	child.survives = sh.bash
	started := &job{pid: child.task.pid}
	if len(sh.jobs) >= maxEndedJobs+maxTasks {
		sh.takeEnded(func(*job) bool { return true })
	}
	sh.jobs = append(sh.jobs, started)
	parent.spawn(func() {
		exit := child.finish(func() { child.statement(&foreground) })
		parent.process.pace.merge(parent.debt, child.task.debt)
		defer parent.nudge()
		defer parent.lock()()
		started.ended, started.exit = true, exit
	})
	sh.lastJob = started.pid
	sh.exit = 0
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
		case <-sh.task.ctx.Done():
			return 1, true
		}
	}
	return statusNotFound, false
}

func waitBuiltin(sh *shell, c *call) error {
	o, err := c.parse("n")
	if err != nil {
		return err
	}
	names := sh.resolveJobs(o.operands)
	named := func(j *job) bool { return len(names) == 0 || slices.Contains(names, strconv.Itoa(j.pid)) }
	if o.has("n") {
		exit, _ := sh.await(named)
		return exit
	}
	for len(names) == 0 && len(sh.jobs) > 0 {
		if exit, interrupted := sh.await(named); interrupted {
			return exit
		}
	}
	exit, interrupted := status(0), false
	for i := 0; i < len(names) && !interrupted; i++ {
		exit, interrupted = sh.await(func(j *job) bool { return strconv.Itoa(j.pid) == names[i] })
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

func jobsBuiltin(sh *shell, c *call) error {
	if !slices.Equal(c.args[1:], []string{"-p"}) {
		return errNotModelled
	}
	var pids []string
	for _, j := range slices.Concat(sh.parentJobs, sh.jobs) {
		pids = append(pids, strconv.Itoa(j.pid))
	}
	return c.printLines(pids...)
}
