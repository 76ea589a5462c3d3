package host

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// Snapshot is a simulation that stands still at a [Position], to be forked. It is safe for concurrent use.
type Snapshot struct {
	original *Simulation
	forks    *conductor.Snapshot
}

// Snapshot is for virtual time only. Unless it fails, the simulation can from now on only be closed.
func (s *Simulation) Snapshot(ctx context.Context) (*Snapshot, error) {
	take := s.virtual.Snapshot
	if s.forked {
		take = s.virtual.SnapshotAsItIs
	}
	forks, err := take(ctx, s.dir)
	return &Snapshot{s, forks}, err
}

// Fork returns a simulation that goes on from the snapshot, in the empty folder dir.
func (s *Snapshot) Fork(ctx context.Context, dir string, core int) (*Simulation, error) {
	virtual, err := s.forks.Fork(ctx, dir, core)
	if err != nil {
		return nil, err
	}
	clone := s.original.clone()
	clone.dir = dir
	clone.processes = virtual
	clone.virtual = virtual
	clone.forked = true
	return clone, nil
}

// clone shares no map or slice with the original, which a test checks for each field.
func (s Simulation) clone() *Simulation {
	s.lives = maps.Clone(s.lives)
	s.unfocused = maps.Clone(s.unfocused)
	s.unread = bytes.Clone(s.unread)
	s.credentials = slices.Clone(s.credentials)
	s.unmodelled = slices.Clone(s.unmodelled)
	s.tests.Notes = slices.Clone(s.tests.Notes)
	s.tests.Refused = slices.Clone(s.tests.Refused)
	s.tests.Doubts = slices.Clone(s.tests.Doubts)
	return &s
}
