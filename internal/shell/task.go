package shell

import (
	"context"
	"errors"
	"time"
)

// status is an exit status.
type status uint8

const (
	statusUsage    status = 2
	statusNotFound status = 127
)

// task is a process in Linux's sense. Programs that cannot trap signals run in the task of their shell.
type task struct {
	process *Process
	pid     int
	ctx     context.Context // its cause is the signal that ended the task
	cancel  context.CancelCauseFunc
	waiter  *task // the task that has this one in the foreground
	debt    *debt
	wake    chan struct{} // a signal was caught, or a job ended

	// The container's lock guards the rest.
	traps     map[signal]string // an empty handler ignores
	caught    []signal
	inUnknown int
}

func (p *Process) newTask(parent context.Context, isInit bool) *task {
	t := &task{process: p, debt: new(debt), wake: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancelCause(parent)
	c := p.container
	c.mu.Lock()
	defer c.mu.Unlock()
	t.pid = 1
	if !isInit {
		c.lastPID = max(c.lastPID, 1) + 1
		t.pid = c.lastPID
	}
	if c.tasks == nil {
		c.tasks = map[int]*task{}
	}
	c.tasks[t.pid] = t
	p.running.Add(1)
	if p.tasks++; p.tasks > maxTasks {
		p.Kill()
	}
	return t
}

// child returns a task in t's foreground, which ends with t.
func (t *task) child() *task {
	child := t.process.newTask(t.ctx, false)
	child.waiter, child.debt = t, t.debt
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
		// The interpreter panics on some bad input, such as "shift -1".
		if recover() != nil {
			exit = statusUsage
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
	p, c := t.process, t.process.container
	defer p.running.Done()
	c.mu.Lock()
	defer c.mu.Unlock()
	p.tasks--
	if c.tasks[t.pid] != t {
		return
	}
	delete(c.tasks, t.pid)
	if t.pid == 1 {
		for _, other := range c.tasks {
			other.process.Kill()
		}
	}
}

func (t *task) lock() (unlock func()) {
	t.process.container.mu.Lock()
	return t.process.container.mu.Unlock
}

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
