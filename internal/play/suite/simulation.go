package suite

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/kube/logs"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/play/host"
)

// costs are near real ones, because no proxy gives a suite's requests a latency. With less, a controller would always
// be ahead of its test, and one that writes in a loop would hardly let time pass.
var costs = conductor.Costs{Pick: 25 * time.Microsecond, Step: time.Microsecond, Rest: 500 * time.Microsecond}

// simulation is a test binary that has set itself up, or has ended in trying.
type simulation struct {
	*conductor.Conductor
	// cluster is nil unless the suite is given one.
	cluster *host.Simulation
	dir     string
	// status is how the test binary has ended, and err why it never will.
	status string
	err    error
}

func (s *simulation) discard() {
	s.Close()
	os.RemoveAll(s.dir)
}

func (s *simulation) over() bool { return s.status != "" || s.err != nil }

// advance runs up to the breakpoint or the end.
func (s *simulation) advance(ctx context.Context) {
	next := s.Next
	if s.cluster != nil {
		next = s.cluster.Next
	}
	event, err := next(ctx)
	s.status, s.err = event.Status, err
}

func (s *simulation) log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, logsFolder, logFile)) // the status says more if there is none
	return string(log)
}

func (s *simulation) save(dir string) error {
	return logs.Save(filepath.Join(s.dir, logsFolder), dir)
}

// boot returns a simulation in which all is ready for the test binary, and the kubeconfig of its cluster if it has one.
func (s *Suite) boot(ctx context.Context, dir string, core int) (booted *simulation, kubeconfig []byte, err error) {
	programs := slices.Collect(maps.Values(s.Assets))
	if s.Cluster == nil {
		options := conductor.Options{Core: core, Costs: costs, Limits: s.Limits, Programs: programs}
		return &simulation{Conductor: conductor.New(options), dir: dir}, nil, os.Mkdir(filepath.Join(dir, logsFolder), 0o700)
	}
	recipe := s.Cluster.Recipe
	recipe.Spawnable = programs
	cluster := host.New(&recipe, dir, core)
	if err = cluster.Boot(ctx); err == nil {
		kubeconfig, err = cluster.Up(ctx, s.Cluster.Run)
	}
	return &simulation{Conductor: cluster.Conductor(), cluster: cluster, dir: dir}, kubeconfig, cluster.WithLog(err)
}

// forker returns a copy of a simulation in an empty folder.
type forker func(ctx context.Context, dir string, core int) (*simulation, error)

// snapshot stops the simulation for good, unless it fails.
func (s *simulation) snapshot(ctx context.Context) (forker, error) {
	if s.cluster == nil {
		snapshot, err := s.Snapshot(ctx, s.dir)
		return func(ctx context.Context, dir string, core int) (*simulation, error) {
			clone, err := snapshot.Fork(ctx, dir, core)
			return &simulation{Conductor: clone, dir: dir}, err
		}, err
	}
	snapshot, err := s.cluster.Snapshot(ctx)
	return func(ctx context.Context, dir string, core int) (*simulation, error) {
		clone, err := snapshot.Fork(ctx, dir, core)
		if err != nil {
			return nil, err
		}
		return &simulation{Conductor: clone.Conductor(), cluster: clone, dir: dir}, nil
	}, err
}
