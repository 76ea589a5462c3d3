// Package chaos looks for faults that break scenarios or specs which pass, and shrinks what it finds.
//
// A plan is a few ordinary steps to insert into a scenario, so a finding is an ordinary scenario too. In a Go test
// package, it is one fault during one spec. What is tried depends only on the scenarios, the builds and the seed:
// not on timing, on the number of workers, or on how the work is split into shards.
package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checkers"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
)

// Request asks for one run of a scenario that has no variants.
type Request struct {
	Scenario scenarios.Scenario
	Seed     uint64
	// Out, unless empty, gets a folder with the trace and the logs.
	Out string
	// SharedSteps is as in sim.Options: how many of the first steps other requests are likely to have too.
	SharedSteps int
	// Worker differs between requests that overlap.
	Worker int
	// OnTrace is as in sim.Options. A Runner must call it, unless it is nil.
	OnTrace func(events []trace.Event, restless bool)
}

// Runner plays a request. A run that fails is a result, not an error.
type Runner func(context.Context, Request) (reports.Run, error)

// DefaultPatience covers the Job controller's longest back-off after API errors, which is a minute, and an
// election.
const DefaultPatience = 90 * time.Second

// DefaultRuns is enough for the likelier faults at each call site of a short scenario.
const DefaultRuns = 200

// Options say how to search.
type Options struct {
	Seed uint64
	// Runs is how many plans all shards together try. The variants share them equally. Zero means
	// [DefaultRuns] for each variant, or no limit if For is set.
	Runs  int
	Shard Shard
	// Variant, unless empty, leaves out all others.
	Variant string
	// Workers is how many runs go on at once.
	Workers int
	// Patience is how long a cluster may take to converge, on top of twice the time that it was disturbed.
	Patience time.Duration
	// Repeat is the share of plans that are run twice, to check determinism.
	Repeat float64
	// For and MaxFindings, unless zero, end the search early.
	For         time.Duration
	MaxFindings int
	// Out gets the journal, the findings and their traces.
	Out string
	// Resume continues the search that Out holds, if it holds one.
	Resume bool
	// Accepted, unless empty, is a folder of findings that the user knows of. They are listed, and count for nothing else.
	Accepted string
	// OnRecord, unless nil, gets each new record, and the summary that includes it. Calls do not overlap.
	OnRecord func(Record, *Summary)

	// atRandom has single faults come in any order, for a benchmark to compare with.
	atRandom bool
}

// ErrBadInput is wrapped by errors that lie in the options, or in a folder that they name.
var ErrBadInput = badinput.Err

const maxPatience = 24 * time.Hour

// withDefaults fills in what [Run] and [Test] let a caller leave out.
func (o Options) withDefaults(jobs int) Options {
	o.Workers = cmp.Or(o.Workers, sim.Workers(jobs))
	o.Patience = cmp.Or(o.Patience, DefaultPatience)
	o.Shard = cmp.Or(o.Shard, Shard{0, 1})
	return o
}

func (o Options) check() error {
	switch {
	case o.Runs < 0:
		return badinput.Errorf("the number of runs is at least 1, not %d", o.Runs)
	case o.Workers < 1:
		return badinput.Errorf("the number of jobs is at least 1, not %d", o.Workers)
	case o.Patience < checkers.Calm || o.Patience > maxPatience:
		return badinput.Errorf("--patience must be from %s to %s, not %s", checkers.Calm, maxPatience, o.Patience)
	case !(o.Repeat >= 0 && o.Repeat <= 1):
		return badinput.Errorf("the share of runs to repeat is from 0 to 1, not %v", o.Repeat)
	case o.For < 0 || o.MaxFindings < 0:
		return badinput.Errorf("a limit on time or findings cannot be negative")
	case o.Out == "":
		return badinput.Errorf("a search needs a folder for its results")
	}
	return o.Shard.check()
}

// shareOf is how many plans one of the variants gets.
func (o Options) shareOf(index, variants int) int {
	switch {
	case o.Runs > 0 && index < o.Runs%variants:
		return o.Runs/variants + 1
	case o.Runs > 0:
		return o.Runs / variants
	case o.For > 0:
		return math.MaxInt
	}
	return DefaultRuns
}

// Shard is one of Count parts of a search. Index counts from 0, as a Job's completion index does.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

const maxShards = 10_000

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(first)
	count, errCount := strconv.Atoi(second)
	if errIndex != nil || errCount != nil {
		return Shard{}, badinput.Errorf("a shard is written like 0/4, not %q", text)
	}
	shard := Shard{index, count}
	if err := shard.check(); err != nil {
		return Shard{}, err
	}
	return shard, nil
}

func (s Shard) check() error {
	if s.Count < 1 || s.Count > maxShards {
		return badinput.Errorf("the number of shards is from 1 to %d, not %d", maxShards, s.Count)
	}
	if s.Index < 0 || s.Index >= s.Count {
		return badinput.Errorf("there is no shard %s: they go from 0/%d to %d/%[2]d", s, s.Count, s.Count-1)
	}
	return nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }
