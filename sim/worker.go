package sim

import (
	"cmp"
	"context"
	"sync"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/machine/child"
	"github.com/lockstep/lockstep/scenarios"
)

// workerCores is asked once, because the order depends on where the caller happens to run.
var workerCores = sync.OnceValue(child.Cores)

// Workers is how many runs may go on at once, given [Options.Jobs].
func Workers(jobs int) int { return min(cmp.Or(jobs, len(child.Cores())), simulationsThatFit()) }

// occupyCore keeps the calling goroutine on a worker's core until release. The real clock needs every core.
func occupyCore(worker int, clock Clock) (core int, release func()) {
	if clock == Real {
		return child.AnyCore, func() {}
	}
	cores := workerCores()
	core = cores[worker%len(cores)]
	return core, child.PinSelf(core)
}

// RunOne plays one variant with one seed, for a caller that has a pool of its own. Calls that overlap
// should each give another worker number below [Workers], and so get a core each.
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
