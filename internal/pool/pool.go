// Package pool shares work among workers, and the machine's cores among runs.
package pool

import (
	"context"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/machine/child"
)

// Each begins the items in their order, each on the first worker that is free. Workers count from 0. The first error
// ends the context of the others, and nothing more is begun. Each returns that error, or why ctx has ended.
func Each[T any](ctx context.Context, workers int, items []T, do func(ctx context.Context, worker int, item T) error) error {
	queue := make(chan T, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	for worker := range min(workers, len(items)) {
		running.Go(func() {
			for item := range queue {
				if ctx.Err() != nil {
					return
				}
				if err := do(ctx, worker, item); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// workerCores is asked once, because the order depends on where the caller happens to run.
var workerCores = sync.OnceValue(child.Cores)

// occupants counts the runs on each of the workerCores, so that parallel tests spread over them.
var occupants = struct {
	sync.Mutex
	onCore map[int]int
}{onCore: map[int]int{}}

// Occupy keeps the calling goroutine on the least busy core until release.
func Occupy(worker int) (core int, release func()) {
	occupants.Lock()
	defer occupants.Unlock()
	// A worker stays on its own core if it can.
	cores := workerCores()
	own := worker % len(cores)
	core = slices.MinFunc(slices.Concat(cores[own:], cores[:own]), func(a, b int) int { return occupants.onCore[a] - occupants.onCore[b] })
	occupants.onCore[core]++
	unpin := child.PinSelf(core)
	return core, func() {
		unpin()
		occupants.Lock()
		defer occupants.Unlock()
		occupants.onCore[core]--
	}
}
