package shell

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// status is an exit status.
type status uint8

const (
	statusUsage         status = 2
	statusNotExecutable status = 126
	statusNotFound      status = 127
)

// task is a process in Linux's sense.
type task struct {
	process *Process
	pid     int
	ctx     context.Context // its cause is the signal that ended the task
	cancel  context.CancelCauseFunc
	depth   int // of calls, when its shell began
	debt    *debt
	wake    chan struct{} // a signal was caught, or a job ended

	// The container's lock guards the rest.
	traps   map[signal]string // an empty handler ignores
	caught  []signal
	command []string
}

func (p *Process) newTask(parent context.Context, isInit bool) *task {
	t := &task{process: p, debt: new(debt), wake: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancelCause(parent)
	n := p.container.Namespace
	n.mu.Lock()
	defer n.mu.Unlock()
	t.pid = 1
	if !isInit || n.Shared {
		n.lastPID = max(n.lastPID, 1) + 1
		t.pid = n.lastPID
	}
	if n.tasks == nil {
		n.tasks = map[int]*task{}
	}
	n.tasks[t.pid] = t
	p.running.Add(1)
	p.tasks++
	if p.tasks > maxTasks {
		p.Kill()
	}
	return t
}

func (t *task) rename(command []string) {
	defer t.lock()()
	t.command = command
}

// child returns a task in t's foreground, which ends with t.
func (t *task) child() *task {
	child := t.process.newTask(t.ctx, false)
	child.depth, child.debt = t.depth, t.debt
	child.inheritIgnored(t)
	return child
}

// job returns a task in the background, which can outlive t.
func (t *task) job() *task {
	job := t.process.newTask(t.process.ctx, false)
	job.debt = t.process.pace.branch(t.debt)
	job.inheritIgnored(t)
	return job
}

// run runs the task's whole life.
func (t *task) run(body func() status) (exit status) {
	defer func() {
		// Libraries read the scripts, and one of their faults must not end the whole cluster.
		if fault := recover(); fault != nil {
			(&call{task: t}).giveUp(fmt.Sprint("how to go on after the fault: ", fault))
		}
		if sig, ok := errors.AsType[signal](context.Cause(t.ctx)); ok {
			exit = sig.status()
		}
		t.leave()
	}()
	if t.ctx.Err() != nil {
		return 0
	}
	return body()
}

func (t *task) leave() {
	t.cancel(nil)
	defer t.process.running.Done()
	defer t.lock()()
	t.process.tasks--
	if tasks := t.process.container.Namespace.tasks; tasks[t.pid] == t {
		delete(tasks, t.pid)
	}
}

func (t *task) lock() (unlock func()) { return t.process.container.Namespace.lock() }

func (t *task) nudge() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// forever is a sleep that needs no timer.
const forever = 100 * 365 * 24 * time.Hour

func (t *task) sleep(d time.Duration) { sleep(t.ctx, d, nil) }

func sleep(ctx context.Context, d time.Duration, interrupt <-chan struct{}) {
	var over <-chan time.Time
	if d < forever {
		timer := time.NewTimer(d)
		defer timer.Stop()
		over = timer.C
	}
	select {
	case <-over:
	case <-interrupt:
	case <-ctx.Done():
	}
}

// outOfMemory ends the whole process, as the kernel does to a container.
func (t *task) outOfMemory() error {
	t.process.Kill()
	return sigKill
}
