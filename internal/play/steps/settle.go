package steps

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// longestSettling leaves room for a kubelet's longest back-off, and for a start after it.
	longestSettling = 8 * time.Minute
	// longestChurn is how long objects may go on changing in a cluster that nothing disturbs, before it is
	// judged as it is.
	longestChurn = 3 * checkers.Calm
	// leaseTime is the usual length of a Lease.
	leaseTime = 15 * time.Second
)

// Course is a recorder that also follows the course of the run. It is safe for concurrent use.
type Course struct {
	next   trace.Recorder
	clock  clock.PassiveClock
	origin time.Time

	mu     sync.Mutex
	course checkers.Course
}

// NewCourse passes each event on to next.
func NewCourse(next trace.Recorder, clock clock.PassiveClock) *Course {
	return &Course{next: next, clock: clock, origin: clock.Now()}
}

// Record implements [trace.Recorder].
func (c *Course) Record(event trace.Event) {
	c.next.Record(event)
	c.mu.Lock()
	defer c.mu.Unlock()
	event.At = c.clock.Since(c.origin)
	c.course.See(event)
}

// settle lets the cluster come to rest after the last step, so that the judge has an answer: from the checkers
// of the end state, and on a process that is coming back. Faults are healed for that, and no check looks on.
func (p *player) settle(ctx context.Context, lingering time.Duration) {
	// What a fault has delayed may still be on its way.
	for _, fault := range p.injected {
		if fault.By != nil && !p.Faults.FirstFired(fault.Name).IsZero() {
			lingering = max(lingering, fault.By.Duration)
		}
	}
	for began := p.Clock.Now(); ctx.Err() == nil && p.Clock.Since(began) < longestSettling && !p.isSettled(lingering); {
		for _, fault := range p.injected {
			if !fault.isOver(p.Clock.Now()) {
				_ = p.heal(faults.Heal{Name: fault.Name}) // it has been injected
			}
		}
		select {
		case <-p.Clock.After(time.Second):
		case <-ctx.Done():
		}
	}
}

func (p *player) isSettled(lingering time.Duration) bool {
	recovering := p.Processes.Recovering()
	p.Course.mu.Lock()
	defer p.Course.mu.Unlock()
	course, now := &p.Course.course, p.Clock.Since(p.Course.origin)
	undisturbed := course.Undisturbed(now) - lingering
	switch {
	case slices.ContainsFunc(course.Troubles(now), func(t checkers.Trouble) bool { return t.Standing == trace.Broken }):
		return true
	case recovering:
		return false
	case !slices.ContainsFunc(p.run.Checkers, checkers.JudgesEndState):
		return true
	}
	healed := !slices.ContainsFunc(p.injected, func(fault *injection) bool { return !fault.isOver(p.Clock.Now()) })
	return healed && undisturbed >= longestChurn || course.Unrest(now) == "" && min(undisturbed, course.Unchanged(now)) >= checkers.Calm
}

// restartAtRest is for the checker that a restart changes nothing. It does nothing to a cluster that is not at rest.
func (p *player) restartAtRest(ctx context.Context) {
	if !slices.Contains(p.run.Checkers, checkers.NoChangeOnRestart) || !p.isAtRest() {
		return
	}
	controllers := p.Processes.Controllers()
	for _, name := range controllers {
		p.Recorder.Record(trace.Event{Process: &trace.Process{Name: name, State: trace.ProcessAtRest}})
	}
	for _, name := range controllers {
		// The judge rules on one that does not come back.
		restarting, cancel := context.WithTimeout(ctx, controlTimeout)
		_ = p.Processes.Restart(restarting, scenarios.ProcessChange{Process: name})
		cancel()
	}
	// A controller may be ready long before it has won its Lease back.
	p.settle(ctx, leaseTime)
}

func (p *player) isAtRest() bool {
	p.Course.mu.Lock()
	defer p.Course.mu.Unlock()
	now := p.Clock.Since(p.Course.origin)
	return p.Course.course.Unrest(now) == "" && p.Course.course.Unchanged(now) >= checkers.Calm
}
