package shell

import (
	"sync"
	"time"
)

// work is in units of one byte copied.
type work int64

const (
	lineWork     work = 256
	commandWork  work = 4 << 10
	programWork       = 2 * commandWork
	forkWork          = 6 * commandWork
	textWork     work = 32 // per byte parsed or expanded
	variableWork work = 128

	// A task pauses after each batch. The nth pause of a process lasts n⁴ × pauseUnit.
	batchWork = 1000 * commandWork
	pauseUnit = 10 * time.Microsecond
	maxLevel  = 1000

	// Time spent idle pays for work, so a loop that sleeps never pauses.
	idleWorkPerMilli = commandWork / 10
	idlePerLevel     = 10 * time.Second
)

// pace turns a process's work into time, so that an endless loop lets the clock run.
type pace struct {
	mu        sync.Mutex
	level     int
	busyUntil time.Time
	forgiven  chan struct{}
}

// debt is the unpaid work of a job. The pace's lock guards it.
type debt struct {
	owed, inherited work
	since           time.Time
}

// charge pauses if the work calls for it. It returns an error if the task has ended.
func (t *task) charge(w work) error {
	for {
		pause, forgiven := t.process.pace.add(t.debt, w)
		if pause == 0 || t.ctx.Err() != nil {
			return t.ctx.Err()
		}
		sleep(t.ctx, pause, forgiven)
		w = 0
	}
}

func (p *pace) add(d *debt, w work) (pause time.Duration, forgiven <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if idle := now.Sub(d.since).Milliseconds(); idle > 0 {
		d.owed = max(0, d.owed-work(idle)*idleWorkPerMilli)
		d.since = now
	}
	if d.owed += w; d.owed < batchWork {
		return 0, nil
	}
	d.owed -= batchWork
	if idle := now.Sub(p.busyUntil); idle > 0 {
		p.level -= int(min(idle/idlePerLevel, time.Duration(p.level)))
	}
	p.level = min(p.level+1, maxLevel)
	level := time.Duration(p.level)
	pause = level * level * level * level * pauseUnit
	d.since = now.Add(pause)
	if d.since.After(p.busyUntil) {
		p.busyUntil = d.since
	}
	if p.forgiven == nil {
		p.forgiven = make(chan struct{})
	}
	return pause, p.forgiven
}

// forgive ends the pauses and starts afresh, so that a busy script handles a signal in time.
func (p *pace) forgive() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.level = 0
	if p.forgiven != nil {
		close(p.forgiven)
		p.forgiven = nil
	}
}

// branch and merge keep a script from shedding its debt through short-lived jobs.
func (p *pace) branch(parent *debt) *debt {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &debt{owed: parent.owed, inherited: parent.owed, since: parent.since}
}

func (p *pace) merge(parent, job *debt) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parent.owed += max(0, job.owed-job.inherited)
}
