package host

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// realProcesses lets processes run as they please, and reports on them as a conductor would.
type realProcesses struct {
	link    *os.File
	events  chan conductor.Event
	closing chan struct{}
	tasks   sync.WaitGroup

	mu      sync.Mutex
	running map[string]*realProcess
}

type realProcess struct {
	pid         child.Process
	pausedUntil time.Time
}

func newRealProcesses() *realProcesses {
	return &realProcesses{events: make(chan conductor.Event), closing: make(chan struct{}), running: map[string]*realProcess{}}
}

func (r *realProcesses) Start(spec conductor.Spec) error {
	var extra []int
	if spec.Name == Director {
		ours, theirs, err := child.SocketPair()
		if err != nil {
			return err
		}
		defer syscall.Close(theirs)
		r.link, extra = os.NewFile(uintptr(ours), "link"), []int{theirs}
		r.tasks.Go(r.readMail)
	}
	pid, err := child.Start(spec.Spec, extra...)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[spec.Name] = &realProcess{pid: pid}
	r.tasks.Go(func() {
		status := pid.Wait()
		pid.KillGroup()
		r.with(spec.Name, func(*realProcess) { delete(r.running, spec.Name) })
		r.report(conductor.Event{Exited: spec.Name, Status: status})
	})
	return nil
}

// readMail ends with the director.
func (r *realProcesses) readMail() {
	for {
		mail := make([]byte, 64<<10)
		n, err := r.link.Read(mail)
		if err != nil {
			return
		}
		r.report(conductor.Event{Mail: mail[:n]})
	}
}

func (r *realProcesses) report(event conductor.Event) {
	select {
	case r.events <- event:
	case <-r.closing:
	}
}

func (r *realProcesses) with(name string, act func(*realProcess)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.running[name]; p != nil {
		act(p)
	}
}

func (r *realProcesses) Kill(name string) { r.with(name, func(p *realProcess) { p.pid.KillGroup() }) }

func (r *realProcesses) Terminate(name string) {
	r.with(name, func(p *realProcess) { p.pid.Signal(syscall.SIGTERM) })
}

func (r *realProcesses) Pause(name string, duration time.Duration) {
	r.with(name, func(p *realProcess) {
		p.pid.Signal(syscall.SIGSTOP)
		if until := time.Now().Add(duration); until.After(p.pausedUntil) {
			p.pausedUntil = until
		}
	})
	time.AfterFunc(duration, func() {
		r.with(name, func(p *realProcess) {
			if !time.Now().Before(p.pausedUntil) {
				p.pid.Signal(syscall.SIGCONT)
			}
		})
	})
}

// Send fails only when the director has ended, which Next reports.
func (r *realProcesses) Send(mail []byte) { _, _ = r.link.Write(mail) }

func (r *realProcesses) Next(ctx context.Context) (conductor.Event, error) {
	select {
	case event := <-r.events:
		return event, nil
	case <-ctx.Done():
		return conductor.Event{}, ctx.Err()
	}
}

func (r *realProcesses) Close() {
	close(r.closing)
	r.mu.Lock()
	for _, p := range r.running {
		p.pid.KillGroup()
	}
	r.mu.Unlock()
	r.tasks.Wait()
	if r.link != nil {
		r.link.Close()
	}
}
