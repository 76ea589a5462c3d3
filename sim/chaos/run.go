package chaos

import (
	"cmp"
	"context"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// Run is [Search] on real clusters, which stay booted from one plan to the next. Of cluster it uses Sources,
// Jobs and Progress. Options may leave out Workers, Patience and Shard.
func Run(ctx context.Context, all []scenarios.Scenario, cluster sim.Options, options Options) (*Summary, error) {
	if cluster.Clock = cmp.Or(cluster.Clock, sim.Virtual); cluster.Clock != sim.Virtual {
		return nil, badinput.Errorf("a search needs virtual time; confirm a finding with lockstep run --clock real")
	}
	cluster.Variant = cmp.Or(options.Variant, cluster.Variant)
	chosen, err := standalones(all, cluster)
	if err != nil {
		return nil, err
	}
	session, err := sim.Open(ctx, cluster)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	summary, err := searchIn(ctx, RunnerOn(session, cluster), chosen, options.withDefaults(cluster.Jobs))
	if summary == nil || badinput.Is(err) {
		return nil, err
	}
	return summary, err
}

// RunnerOn plays requests in a session, for [Search] and [Shrink].
func RunnerOn(session *sim.Session, options sim.Options) Runner {
	return func(ctx context.Context, request Request) (reports.Run, error) {
		one := sim.Options{Clock: options.Clock, Progress: options.Progress, Seed: request.Seed, Out: request.Out, SharedSteps: request.SharedSteps}
		one.OnTrace = request.OnTrace
		// A checkout may be for a controller that only other scenarios run.
		one.Sources, _ = variants.SourcesOf(scenarios.Run{Controllers: request.Scenario.Controllers}, options.Sources)
		return session.RunOne(ctx, request.Worker, request.Scenario, one)
	}
}
