package kube

import (
	"context"
	"time"
)

// change runs edit under the mutex, and wakes everything that waits.
func (c *Cluster) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	c.announceLocked()
}

// update is change for an edit that can fail.
func (c *Cluster) update(edit func() error) (err error) {
	c.change(func() { err = edit() })
	return err
}

func (c *Cluster) announceLocked() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// wait returns once met, which runs under the mutex, is true.
func (c *Cluster) wait(ctx context.Context, met func() bool) error {
	_, err := c.waitUntil(ctx, nil, met)
	return err
}

// waitAtMost is wait with a limit, and reports whether met became true.
func (c *Cluster) waitAtMost(ctx context.Context, limit time.Duration, met func() bool) (bool, error) {
	timer := c.clock.NewTimer(limit)
	defer timer.Stop()
	return c.waitUntil(ctx, timer.C(), met)
}

func (c *Cluster) waitUntil(ctx context.Context, deadline <-chan time.Time, met func() bool) (bool, error) {
	for {
		c.mu.Lock()
		done, changed := met(), c.changed
		c.mu.Unlock()
		if done {
			return true, nil
		}
		select {
		case <-changed:
		case <-deadline:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

func (c *Cluster) sleep(ctx context.Context, duration time.Duration) error {
	_, err := c.waitAtMost(ctx, duration, func() bool { return false })
	return err
}
