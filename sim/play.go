package sim

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/play/host"
	"github.com/lockstep/lockstep/reports/trace"
)

// play turns whatever goes wrong into a verdict, so that one run spoils no other.
func (s *Session) play(ctx context.Context, t task, options Options, core int) Result {
	began := time.Now()
	header := trace.Header{
		Version: trace.Version, Scenario: t.run.Scenario, Variant: t.run.Variant, Seed: t.seed,
		Clock: string(options.Clock), Builds: t.cluster.builds, Strict: options.Strict, Stalls: options.Stalls,
	}
	dir, err := s.workspace.newFolder()
	if err != nil {
		return conclude(nil, header, err, t, options)
	}
	defer os.RemoveAll(dir)

	simulation := s.fork(ctx, t.cluster, options, dir, core)
	if simulation == nil {
		simulation = host.New(&t.cluster.recipe, dir, core)
		err = simulation.Boot(ctx)
	}
	if err == nil {
		err = simulation.Play(ctx, link.Play{Run: *t.run, Header: header})
	}
	if err == nil && options.counters != "" {
		if err := simulation.MoveCoverage(ctx, options.counters); err != nil && ctx.Err() == nil {
			fmt.Fprintf(options.Progress, "The coverage of %s, seed %d, is lost: %v\n", t.run.Scenario, t.seed, err)
		}
	}
	simulation.Close()
	if ctx.Err() != nil {
		return Result{}
	}
	result := conclude(simulation, header, err, t, options)
	result.WallSeconds = time.Since(began).Round(time.Millisecond).Seconds()
	return result
}

// fork returns nil if the run must boot for itself. So it must when the shared boot fails: it then gets
// that failure with its own logs.
func (s *Session) fork(ctx context.Context, c *cluster, options Options, dir string, core int) *host.Simulation {
	if options.Cold || options.Clock == Real {
		return nil
	}
	entry, release := s.snapshots.acquire(c.key)
	defer release()
	entry.mu.Lock()
	if entry.forks == nil && !entry.unforkable {
		s.takeSnapshot(ctx, entry, c, options, core)
	}
	forks := entry.forks
	entry.mu.Unlock()
	if forks == nil {
		return nil
	}
	simulation, err := forks.Fork(ctx, dir, core)
	if err != nil {
		fmt.Fprintf(options.Progress, "This run boots cold, which is slower: %v\n", err)
		_ = emptyFolder(dir) // the boot reports a folder that it cannot use
	}
	return simulation
}

func (s *Session) takeSnapshot(ctx context.Context, entry *snapshot, c *cluster, options Options, core int) {
	dir, err := s.workspace.newFolder()
	if err != nil {
		return
	}
	original := host.New(&c.recipe, dir, core)
	discard := func() {
		original.Close()
		os.RemoveAll(dir)
	}
	if err := original.Boot(ctx); err == nil {
		forks, err := original.Snapshot(ctx)
		if err == nil {
			entry.forks, entry.discard = forks, discard
			return
		}
		fmt.Fprintf(options.Progress, "Each run boots cold, which is slower: %v\n", err)
	}
	entry.unforkable = ctx.Err() == nil
	discard()
}
