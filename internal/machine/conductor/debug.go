package conductor

import (
	"context"
	"time"
)

// Debugger takes over one process. While it holds that process, the process has the turn, and so all stands still.
type Debugger struct {
	// Wants picks the process by its name, from a time on.
	Wants func(name string) bool
	From  time.Time
	// Attach is called once, between turns, and returns when a debugger has the process.
	Attach func(ctx context.Context, at time.Time, pid int, executable string) error
}

// attachDebugger comes before a turn. That may last until its horizon, and to cut it short would change the run, so the
// debugger attaches early if the turn is its own process's.
func (c *Conductor) attachDebugger(ctx context.Context, next *process, due, horizon int64) error {
	d := c.options.Debugger
	if d == nil || c.debugged != 0 {
		return nil
	}
	for _, p := range c.processes {
		latest := due
		if p == next {
			latest = max(due, horizon)
		}
		if p.booted && d.Wants(p.Name) && !time.Unix(0, latest).Before(d.From) {
			c.debugged = p.serial
			return d.Attach(ctx, time.Unix(0, due), int(p.pid), p.Path)
		}
	}
	return nil
}
