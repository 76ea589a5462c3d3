package sim

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/internal/pool"
	"github.com/lockstep/lockstep/scenarios"
)

// runAll plays the tasks on a pool of workers, each on a core of its own while there are enough.
func runAll(ctx context.Context, tasks []task, options Options, play func(t task, core int) Result) ([]Result, error) {
	results := &orderedResults{slots: make([]*Result, len(tasks)), report: options.OnResult}
	// A task has no error, and callers want ctx's own rather than its cause.
	_ = pool.Each(ctx, Workers(options.Jobs), byCluster(tasks), func(_ context.Context, worker, i int) error {
		core, release := occupyCore(worker, options.Clock)
		defer release()
		// A run that was interrupted has no verdict.
		if result := play(tasks[i], core); ctx.Err() == nil || result.Verdict != "" {
			results.add(i, result)
		}
		return nil
	})
	return results.all(), ctx.Err()
}

// byCluster orders the indexes of tasks so that each cluster is booted once, and few are alive at a time.
func byCluster(tasks []task) []int {
	first, order := map[*cluster]int{}, make([]int, len(tasks))
	for i := range slices.Backward(tasks) {
		first[tasks[i].cluster], order[i] = i, i
	}
	slices.SortStableFunc(order, func(a, b int) int { return first[tasks[a].cluster] - first[tasks[b].cluster] })
	return order
}

// orderedResults reports results in the order of their tasks, however they come in.
type orderedResults struct {
	mu       sync.Mutex
	slots    []*Result
	reported int
	report   func(Result)
}

func (o *orderedResults) add(index int, result Result) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.slots[index] = &result
	for ; o.reported < len(o.slots) && o.slots[o.reported] != nil; o.reported++ {
		if o.report != nil {
			o.report(*o.slots[o.reported])
		}
	}
}

// all leaves out the runs that were interrupted, and reports those that were waiting for them.
func (o *orderedResults) all() []Result {
	var results []Result
	for i, result := range o.slots {
		if result == nil {
			continue
		}
		if results = append(results, *result); i >= o.reported && o.report != nil {
			o.report(*result)
		}
	}
	return results
}

// Workers is how many runs may go on at once, given [Options.Jobs].
func Workers(jobs int) int { return min(cmp.Or(jobs, len(child.Cores())), simulationsThatFit()) }

// occupyCore is [pool.Occupy], except under the real clock, which needs every core.
func occupyCore(worker int, clock Clock) (core int, release func()) {
	if clock == Real {
		return child.AnyCore, func() {}
	}
	return pool.Occupy(worker)
}

// RunOne plays one variant with one seed, for a caller that chooses each run from the last. Calls that overlap get a
// core each while there are enough, and calls with one worker number the same core if it is free.
func (s *Session) RunOne(ctx context.Context, worker int, scenario scenarios.Scenario, options Options) (Result, error) {
	chosen, err := choose([]scenarios.Scenario{scenario}, &options)
	if err != nil {
		return Result{}, err
	}
	tasks, err := s.plan(ctx, chosen, options)
	if err != nil {
		return Result{}, err
	}
	if len(tasks) != 1 {
		return Result{}, badinput.Errorf("%s makes %d runs; choose one variant and one seed", scenario.Name, len(tasks))
	}
	core, release := occupyCore(worker, options.Clock)
	defer release()
	result := s.play(ctx, tasks[0], options, core)
	return result, ctx.Err()
}
