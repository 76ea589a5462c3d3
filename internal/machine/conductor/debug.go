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
	Attach func(ctx context.Context, name string, pid int, executable string) error
}

func (c *Conductor) attachDebugger(ctx context.Context, due int64) error {
	d := c.options.Debugger
	if d == nil || c.debugged != 0 || time.Unix(0, due).Before(d.From) {
		return nil
	}
	for _, p := range c.processes {
		if p.booted && d.Wants(p.Name) {
			c.debugged = p.serial
			return d.Attach(ctx, p.Name, int(p.pid), p.Path)
		}
	}
	return nil
}
