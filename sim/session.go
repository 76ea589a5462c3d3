package sim

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/build"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/scenarios"
)

// Session keeps the clusters that it used last booted, for a caller that runs many small batches. It is
// safe for concurrent use, and must be closed.
type Session struct {
	builder   *build.Builder
	workspace *workspace
	snapshots snapshots

	mu sync.Mutex
	// programs remembers builds, which for a folder cost a go command even when nothing has changed.
	programs map[string]build.Program
}

// Open uses only the Progress of options, to report on builds.
func Open(ctx context.Context, options Options) (*Session, error) {
	builder, err := build.New(ctx, build.Options{Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	workspace, err := newWorkspace(builder.CacheDir())
	if err != nil {
		return nil, err
	}
	return &Session{builder: builder, workspace: workspace, snapshots: snapshots{most: snapshotsThatFit()}, programs: map[string]build.Program{}}, nil
}

// Run is as the function [Run].
func (s *Session) Run(ctx context.Context, all []scenarios.Scenario, options Options) ([]Result, error) {
	chosen, err := choose(all, &options)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, chosen, options)
}

func (s *Session) run(ctx context.Context, chosen []variants.Chosen, options Options) ([]Result, error) {
	tasks, err := s.plan(ctx, chosen, options)
	if err != nil {
		return nil, err
	}
	if options.Cover {
		if options.Out == "" {
			return nil, badinput.Errorf("coverage needs a folder to be written to: set Out")
		}
		if options.counters, err = s.workspace.newFolder(); err != nil {
			return nil, err
		}
		defer os.RemoveAll(options.counters)
	}
	played, err := s.playAll(ctx, tasks, options)
	if err == nil && options.Cover {
		err = s.saveCoverage(ctx, options)
	}
	return played, err
}

func (s *Session) playAll(ctx context.Context, tasks []task, options Options) ([]Result, error) {
	return runAll(ctx, tasks, options, func(t task, core int) Result { return s.play(ctx, t, options, core) })
}

func (s *Session) saveCoverage(ctx context.Context, options Options) error {
	profile := filepath.Join(options.counters, CoverFile)
	if err := s.builder.WriteCoverage(ctx, options.counters, profile); err != nil {
		return err
	}
	return results.SaveCoverage(profile, options.Out)
}

// Close ends every process, and removes the temporary files.
func (s *Session) Close() {
	s.snapshots.close()
	s.workspace.remove()
}
