package suite

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// Runner runs one suite any number of times. It is safe for concurrent use, and must be closed.
type Runner struct {
	Suite *Suite
	// NewFolder makes an empty folder, which the Runner removes.
	NewFolder func() (string, error)
	// Fork has the suite set itself up once for all runs. The results are the same.
	Fork     bool
	Progress io.Writer

	mu sync.Mutex
	// original is nil until a set-up has succeeded.
	original *simulation
	snapshot forker
	cold     bool
}

// Trial is what differs between the runs of a suite.
type Trial struct {
	Seed uint64
	// Odds and Exactly are those of [conductor.Stalls].
	Odds    func(*conductor.Site) int
	Exactly []conductor.Stall
	// SaveTo, unless empty, is a folder that is replaced by the logs.
	SaveTo string
}

// Run returns an error only if Lockstep or the machine failed, or ctx ended.
func (r *Runner) Run(ctx context.Context, trial Trial, core int) (Outcome, error) {
	s, err := r.start(ctx, core)
	if err != nil {
		return Outcome{}, err
	}
	defer s.discard()
	var stalls []conductor.Stall
	if !s.over() {
		s.err = s.Reseed(ctx, trial.Seed)
	}
	if !s.over() {
		s.Stall(process, conductor.Stalls{Odds: trial.Odds, Exactly: trial.Exactly, Made: func(stall conductor.Stall) { stalls = append(stalls, stall) }})
		s.advance(ctx)
	}
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	outcome, err := r.Suite.outcomeOf(s)
	outcome.Stalls = stalls
	if err == nil && trial.SaveTo != "" {
		err = s.save(trial.SaveTo)
	}
	return outcome, err
}

// Close ends the processes from which runs were forked.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.original != nil {
		r.original.discard()
		r.original, r.snapshot = nil, nil
	}
}

func (r *Runner) start(ctx context.Context, core int) (*simulation, error) {
	snapshot, unforked, err := r.sharedSetUp(ctx, core)
	switch {
	case err != nil || unforked != nil:
		return unforked, err
	case snapshot == nil:
		return r.setUp(ctx, core)
	}
	dir, err := r.NewFolder()
	if err != nil {
		return nil, err
	}
	clone, err := snapshot(ctx, dir, core)
	if err != nil {
		os.RemoveAll(dir)
		fmt.Fprintf(r.Progress, "This run sets the suite up again, which is slower: %v\n", err)
		return r.setUp(ctx, core)
	}
	return clone, nil
}

// sharedSetUp returns a snapshot, or a simulation of which none could be taken, or neither.
func (r *Runner) sharedSetUp(ctx context.Context, core int) (forker, *simulation, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.Fork || r.cold || r.snapshot != nil {
		return r.snapshot, nil, nil
	}
	s, err := r.setUp(ctx, core)
	if err != nil {
		return nil, nil, err
	}
	if !s.over() {
		snapshot, err := s.snapshot(ctx)
		if err == nil {
			r.original, r.snapshot = s, snapshot
			return snapshot, nil, nil
		}
		fmt.Fprintf(r.Progress, "Each run of %s sets the suite up again, which is slower: %v\n", r.Suite.Package.ImportPath, err)
	}
	r.cold = true
	return nil, s, nil
}

// setUp runs without a seed for as long as it can: through BeforeSuite if Ginkgo's is the first test and
// gets that far, and otherwise up to the first test.
func (r *Runner) setUp(ctx context.Context, core int) (*simulation, error) {
	if r.Suite.usesGinkgo() {
		s, err := r.runUpTo(ctx, core, firstSpec)
		if err != nil || !s.over() && strings.Count(s.log(), testBegins) <= 1 {
			return s, err
		}
		s.discard()
	}
	return r.runUpTo(ctx, core, firstTest)
}

func firstSpec(site *conductor.Site) bool {
	return slices.ContainsFunc(site.Stack, func(f *conductor.Frame) bool { return f.Function == "github.com/onsi/ginkgo/v2/internal.(*group).run" })
}

func firstTest(site *conductor.Site) bool { return site.Created.Function == "testing.(*T).Run" }

func (r *Runner) runUpTo(ctx context.Context, core int, breakpoint func(*conductor.Site) bool) (*simulation, error) {
	dir, err := r.NewFolder()
	if err != nil {
		return nil, err
	}
	s, kubeconfig, err := r.Suite.boot(ctx, dir, core)
	var spec conductor.Spec
	if err == nil {
		spec, err = r.Suite.spec(dir, kubeconfig)
	}
	if err == nil {
		err = s.Start(spec)
	}
	if err != nil {
		s.discard()
		return nil, err
	}
	s.Stall(process, conductor.Stalls{Breakpoint: breakpoint})
	s.advance(ctx)
	return s, nil
}
