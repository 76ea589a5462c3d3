package sim

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/lockstep/lockstep/internal/play/host"
)

// forker finds or takes the snapshots along one run's script.
type forker struct {
	*Session
	cluster  *cluster
	script   host.Script
	keys     []host.Key
	core     int
	progress io.Writer
}

// fork returns a simulation that has played what the run shares with others. It returns nil if the run must boot
// for itself. So it must when the shared boot fails: it then gets that failure with its own logs.
func (s *Session) fork(ctx context.Context, t task, script host.Script, options Options, dir string, core int) *host.Simulation {
	if options.Cold || options.Clock == Real {
		return nil
	}
	shared := host.Registered
	if steps := min(options.SharedSteps, len(t.run.Steps)); steps > 0 {
		shared = host.AfterSteps(steps)
	}
	if t.tests != nil && t.tests.header.Focus != nil {
		shared = host.AfterSteps(len(t.tests.earlier) + 1)
	}
	return forker{s, t.cluster, script, script.Keys(shared), core, options.Progress}.at(ctx, shared, dir)
}

// at settles for an earlier position if there can be no snapshot at this one.
func (f forker) at(ctx context.Context, position host.Position, dir string) *host.Simulation {
	entry, release := f.snapshots.acquire(f.cluster.key, f.keys[:position+1])
	defer release()
	entry.mu.Lock()
	if entry.forks == nil && !entry.unforkable {
		f.takeSnapshot(ctx, entry, position)
	}
	forks := entry.forks
	entry.mu.Unlock()
	if forks == nil {
		return f.before(ctx, position, dir)
	}
	simulation, err := forks.Fork(ctx, dir, f.core)
	if err != nil {
		fmt.Fprintf(f.progress, "This run boots cold, which is slower: %v\n", err)
		_ = emptyFolder(dir) // the boot reports a folder that it cannot use
	}
	return simulation
}

// before forks the nearest snapshot that comes before a position.
func (f forker) before(ctx context.Context, position host.Position, dir string) *host.Simulation {
	if position == host.Booted {
		return nil
	}
	nearest := position - 1
	for nearest > host.Registered && !f.snapshots.has(f.cluster.key, f.keys[nearest]) {
		nearest--
	}
	return f.at(ctx, nearest, dir)
}

func (f forker) takeSnapshot(ctx context.Context, entry *snapshot, position host.Position) {
	dir, err := f.workspace.newFolder()
	if err != nil {
		return
	}
	var original *host.Simulation
	discard := func() {
		if original != nil {
			original.Close()
		}
		os.RemoveAll(dir)
	}
	if position == host.Booted {
		original = host.New(&f.cluster.recipe, dir, f.core)
		err = original.Boot(ctx)
	} else if original = f.before(ctx, position, dir); original != nil {
		err = original.Play(ctx, f.script, position)
	}
	if original != nil && err == nil {
		forks, err := original.Snapshot(ctx)
		if err == nil {
			entry.forks, entry.discard = forks, discard
			return
		}
		switch position {
		case host.Booted:
			fmt.Fprintf(f.progress, "Each run boots cold, which is slower: %v\n", err)
		case host.Registered:
			fmt.Fprintf(f.progress, "Each run is set up again, which is slower: %v\n", err)
		}
	}
	entry.unforkable = ctx.Err() == nil
	discard()
}
