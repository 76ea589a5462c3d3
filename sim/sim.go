// Package sim runs scenarios on a real control plane, in virtual time or under the real clock.
//
// [Run] builds the programs that the scenarios need, boots each distinct cluster once, and forks it for
// every run. The first build takes minutes; later calls find it in the cache.
package sim

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/machine/hooks"
	"github.com/lockstep/lockstep/internal/variants"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Clock says how time passes.
type Clock string

const (
	// Virtual time jumps over every wait, and repeats exactly. It needs Linux.
	Virtual Clock = "virtual"
	// Real time is the second opinion. Only the plan of faults repeats.
	Real Clock = "real"
)

// DefaultClock is Virtual wherever that is possible.
func DefaultClock() Clock {
	if hooks.Supported {
		return Virtual
	}
	return Real
}

// maxSeeds keeps a slip of the finger from filling the memory before the first run.
const maxSeeds = 1_000_000

// Options say how to run. The zero value runs each variant once, with seed 0 and the DefaultClock.
type Options struct {
	Clock Clock
	// Seed is the first of Seeds consecutive ones.
	Seed  uint64
	Seeds int
	// OwnSeeds lets a scenario that names a seed start from that one instead.
	OwnSeeds bool
	// Jobs bounds how many runs go on at once, as the free memory does. The default is one for each core.
	Jobs int
	// Variant, unless empty, leaves out all others.
	Variant string
	// Strict fails a run that relies on something which is not modelled, such as a storage driver.
	Strict bool
	// Cold boots a cluster for each run. The traces are the same.
	Cold bool
	// SharedSteps is how many of its first steps a run is likely to have in common with others of a [Session]. Those
	// are played once and forked, for runs with the same name, seed and checks. The traces are the same.
	SharedSteps int
	// Stalls keeps goroutines of the controllers waiting now and then, as a loaded machine does.
	Stalls bool
	// Cover counts which statements run, and writes [CoverFile] to Out. It is about the modules of the controllers
	// that are built from folders or, in a run without any, of all but the control plane.
	Cover bool
	// Sources builds controllers, by name, from checkouts. Without a Variant, it leaves out the variants that
	// give one of them a patch or another version.
	Sources map[string]string
	// Out, unless empty, gets a folder with the trace and the logs of each run.
	Out string
	// Progress, unless nil, gets a line now and then about what takes long.
	Progress io.Writer
	// OnResult, unless nil, gets each result once those before it are in. Calls do not overlap.
	OnResult func(Result)
	// OnTrace, unless nil, gets the trace of each run as it ends, and whether a controller's timers were then keeping
	// it from resting. Calls may overlap.
	OnTrace func(events []trace.Event, restless bool)

	limits conductor.Limits
	debug  *debugSession
	// counters is the folder that collects for Cover.
	counters string
}

// CoverFile is a profile for go tool cover, over all the runs of a call.
const CoverFile = "cover.out"

// Result is the verdict and the timings of one run.
type Result = reports.Run

// ErrBadInput is wrapped by errors that lie in a scenario or in the options.
var ErrBadInput = badinput.Err

// Run returns a result for each scenario, variant and seed, in that order. A run that fails is a result,
// not an error. If ctx ends, the results so far come with its error.
func Run(ctx context.Context, all []scenarios.Scenario, options Options) (results []Result, err error) {
	err = inSession(ctx, all, &options, func(s *Session, chosen []variants.Chosen) error {
		results, err = s.run(ctx, chosen, options)
		return err
	})
	return results, err
}

// Build compiles what the scenarios need, so that Run need not.
func Build(ctx context.Context, all []scenarios.Scenario, options Options) error {
	return inSession(ctx, all, &options, func(s *Session, chosen []variants.Chosen) error {
		_, err := s.plan(ctx, chosen, options)
		return err
	})
}

// inSession checks the input before it touches the cache.
func inSession(ctx context.Context, all []scenarios.Scenario, options *Options, work func(*Session, []variants.Chosen) error) error {
	chosen, err := choose(all, options)
	if err != nil {
		return err
	}
	session, err := Open(ctx, *options)
	if err != nil {
		return err
	}
	defer session.Close()
	return work(session, chosen)
}

// checked fills in the defaults.
func (o Options) checked() (Options, error) {
	o.Clock, o.Seeds = cmp.Or(o.Clock, DefaultClock()), cmp.Or(o.Seeds, 1)
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	switch {
	case o.Clock != Virtual && o.Clock != Real:
		return o, badinput.Errorf("the clock is %q or %q, not %q", Virtual, Real, o.Clock)
	case o.Clock == Virtual && !hooks.Supported:
		return o, badinput.Errorf("virtual time needs Linux on amd64 or arm64; use the real clock")
	case o.Clock == Real && o.Stalls:
		return o, badinput.Errorf("stalls need virtual time")
	case o.Clock == Real && o.Cover:
		return o, badinput.Errorf("coverage needs virtual time")
	case o.Seeds < 0 || o.Seeds > maxSeeds:
		return o, badinput.Errorf("the number of seeds is between 1 and %d, not %d", maxSeeds, o.Seeds)
	case o.Seed > math.MaxUint64-uint64(o.Seeds-1):
		return o, badinput.Errorf("%d seeds from %d go past the largest seed", o.Seeds, o.Seed)
	case o.Jobs < 0:
		return o, badinput.Errorf("the number of jobs is at least 1, not %d", o.Jobs)
	}
	return o, nil
}
