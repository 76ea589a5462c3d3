package sim

import (
	"context"
	"slices"
	"sync"
)

// runAll plays the tasks on a pool of workers, each on a core of its own while there are enough.
func runAll(ctx context.Context, tasks []task, options Options, play func(t task, core int) Result) ([]Result, error) {
	workers := min(Workers(options.Jobs), len(tasks))
	queue := make(chan int, len(tasks))
	for _, i := range byCluster(tasks) {
		queue <- i
	}
	close(queue)

	results := &orderedResults{slots: make([]*Result, len(tasks)), report: options.OnResult}
	var pool sync.WaitGroup
	for worker := range workers {
		pool.Go(func() {
			core, release := occupyCore(worker, options.Clock)
			defer release()
			for i := range queue {
				if ctx.Err() != nil {
					return
				}
				// A run that was interrupted has no verdict.
				if result := play(tasks[i], core); ctx.Err() == nil || result.Verdict != "" {
					results.add(i, result)
				}
			}
		})
	}
	pool.Wait()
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
