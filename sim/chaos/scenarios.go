package chaos

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/scenarios"
)

// Each variant has an endless sequence of plans, which is cut into batches. A batch is some single faults,
// while there are any left, and then walks.
const (
	batchLength     = 36
	singlesPerBatch = 30
	walkLength      = 6
)

// Search tries plans on each variant that passes. After an error, or when ctx ends, the summary has what was done
// until then. The summary and the reports are saved in Out.
func Search(ctx context.Context, run Runner, all []scenarios.Scenario, options Options) (*Summary, error) {
	variants, err := Standalones(all, options.Variant)
	if err != nil {
		return nil, err
	}
	return searchIn(ctx, run, variants, options)
}

func searchIn(ctx context.Context, run Runner, variants []Standalone, options Options) (*Summary, error) {
	variants = slices.DeleteFunc(variants, func(v Standalone) bool { return v.hadKnownBug })
	if len(variants) == 0 {
		return nil, badinput.Errorf("every variant reproduces a known bug, and a search needs one that passes")
	}
	slices.SortStableFunc(variants, byCluster)
	var meetings []meeting
	for _, variant := range variants {
		meetings = append(meetings, func(ctx context.Context, s *search) (searchable, error) {
			return (&subject{search: s, run: run, Standalone: variant}).meet(ctx)
		})
	}
	return conduct(ctx, meetings, options)
}

func (s *subject) title() string { return s.Title }

func (s *subject) batch(number, share int) []unit {
	var units []unit
	var position, single, walks, plans int
	for current := range number + 1 {
		for taken := 0; taken < batchLength && plans < share; position++ {
			next := unit{position: position, number: single, batch: current}
			if taken < singlesPerBatch && single < len(s.plans) {
				single++
			} else {
				next.number = walks
				next.walkPlans = min(walkLength, share-plans)
				walks++
			}
			taken += max(next.walkPlans, 1)
			plans += max(next.walkPlans, 1)
			if current == number {
				units = append(units, next)
			}
		}
	}
	return units
}

func (s *subject) play(ctx context.Context, u unit, worker int) error {
	if u.walkPlans == 0 {
		_, err := s.try(ctx, s.plans[u.number], Record{Trial: fmt.Sprint("single-", u.number+1), Seed: s.search.Seed}, worker)
		return err
	}
	name := fmt.Sprint("walk-", u.number+1)
	rng := rngFor(s.search.Seed, s.Title, name)
	// The walks of a batch have one seed, and so can share their beginnings.
	seed := uint64(rngFor(s.search.Seed, s.Title, fmt.Sprint("batch-", u.batch)).Uint32())
	w := newWalk(&s.survey, s.signature, rng)
	for i := 0; i < u.walkPlans && len(w.kinds) > 0; i++ {
		next := w.next()
		record, err := s.try(ctx, next, Record{Trial: fmt.Sprint(name, ".", i+1), Seed: seed}, worker)
		if err != nil {
			return err
		}
		w.learn(next, record)
	}
	return nil
}

func (s *subject) try(ctx context.Context, p plan, record Record, worker int) (Record, error) {
	record.Subject, record.Plan = s.Title, p.String()
	return s.search.once(record, func(record *Record) error {
		stage := s.stageFor(p)
		t := trial{search: s.search, subject: stage, disturbed: stage.disturb(p, s.search.Patience), worker: worker, record: record}
		return t.try(ctx)
	})
}
