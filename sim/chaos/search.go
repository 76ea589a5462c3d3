package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/pool"
	"github.com/lockstep/lockstep/internal/results"
	"github.com/lockstep/lockstep/scenarios"
)

// Each variant has an endless sequence of plans, which is cut into batches. A batch is some single faults,
// while there are any left, and then walks.
const (
	batchLength     = 36
	singlesPerBatch = 24
	walkLength      = 6
)

// unit is what a shard or a worker takes whole: one single fault, or a walk.
type unit struct {
	// position counts the units of a variant, and number those of its sort.
	position, number int
	batch            int
	// walkPlans is 0 for a single fault.
	walkPlans int
}

// unitsOf returns a batch's units, without the plans beyond the limit. Raising that changes no earlier plan.
func unitsOf(batch, singles, limit int) []unit {
	var units []unit
	var position, single, walks, plans int
	for current := range batch + 1 {
		units = units[:0]
		for taken := 0; taken < batchLength && plans < limit; position++ {
			next := unit{position: position, number: single, batch: current}
			if taken < singlesPerBatch && single < singles {
				single++
			} else {
				next.number, next.walkPlans = walks, min(walkLength, limit-plans)
				walks++
			}
			taken, plans = taken+max(next.walkPlans, 1), plans+max(next.walkPlans, 1)
			if current == batch {
				units = append(units, next)
			}
		}
	}
	return units
}

type search struct {
	Options
	run   Runner
	began time.Time
	// controls has how each control ended that was played to a verdict.
	controls sync.Map
	// lists says, for a cluster and a process, whether that is one of a survey's listers.
	lists map[string]bool
	// writing is held while a finding is written, so that two workers do not write the same.
	writing sync.Mutex

	mu      sync.Mutex
	journal *journal
	// removeReports does so once.
	removeReports func() error
	done          map[string]Record
	findings      []Finding
	summary       Summary
}

// Search tries plans on each variant that passes. It goes round the variants, so that a search which ends
// early has met them all. After an error, or when ctx ends, the summary has what was done until then.
// The summary and the reports are saved in Out.
func Search(ctx context.Context, run Runner, all []scenarios.Scenario, options Options) (*Summary, error) {
	variants, err := Standalones(all, options.Variant)
	if err != nil {
		return nil, err
	}
	return searchIn(ctx, run, variants, options)
}

func searchIn(ctx context.Context, run Runner, variants []Standalone, options Options) (*Summary, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if variants = slices.DeleteFunc(variants, func(v Standalone) bool { return v.hadKnownBug }); len(variants) == 0 {
		return nil, badinput.Errorf("every variant reproduces a known bug, and a search needs one that passes")
	}
	slices.SortStableFunc(variants, byCluster)
	folder, err := claim(options.Out)
	if err != nil {
		return nil, err
	}
	defer folder.Release()
	journal, earlier, err := openJournal(options.Out, settings{journalVersion, options.Seed, options.Patience, options.Shard}, options.Resume)
	if err != nil {
		return nil, err
	}
	s := &search{Options: options, run: run, began: time.Now(), journal: journal, done: map[string]Record{}, lists: map[string]bool{}}
	s.removeReports = sync.OnceValue(folder.RemoveReports)
	for _, record := range earlier {
		s.done[record.key()] = record
		s.summary.add(record)
		if record.Finding != nil {
			s.remember(*record.Finding)
		}
	}
	err = errors.Join(s.goRound(ctx, variants), journal.file.Close())
	if badinput.Is(err) {
		return &s.summary, err
	}
	return &s.summary, errors.Join(err, s.summary.save(folder, options.Out))
}

// claim refuses a folder in which a search would overwrite someone else's file.
func claim(out string) (*results.Folder, error) {
	folder, err := results.Claim(out)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(folder.MayWrite(results.ReportFiles...), folder.MayWrite(results.SearchSummaryFile)); err != nil {
		folder.Release()
		return nil, err
	}
	return folder, nil
}

func (s *search) goRound(ctx context.Context, variants []Standalone) error {
	subjects := make([]*subject, len(variants))
	for batch, more := 0, true; more; batch++ {
		more = false
		for i, variant := range variants {
			if s.isOver() {
				return nil
			}
			share := s.shareOf(i, len(variants))
			if batch == 0 && share > 0 {
				var err error
				if subjects[i], err = s.meet(ctx, variant); err != nil {
					return err
				}
			}
			if subjects[i] == nil {
				continue
			}
			units := unitsOf(batch, len(subjects[i].plans), share)
			more = more || len(units) > 0
			if err := s.playBatch(ctx, subjects[i], units); err != nil {
				return err
			}
		}
	}
	return nil
}

// meet learns a variant. A resumed search does that again, which also shows whether it is still the same.
func (s *search) meet(ctx context.Context, variant Standalone) (*subject, error) {
	sub, broken, record, err := s.learn(ctx, variant)
	if err != nil {
		return nil, err
	}
	earlier, known := s.lookUp(record)
	if !known {
		err = s.note(record)
	} else if earlier.Hash != record.Hash {
		err = badinput.Errorf("%s no longer runs as it did in %s; after a change of a scenario or a build, choose another folder", variant.Title, s.Out)
	}
	if err != nil {
		return nil, err
	}
	for _, checker := range broken {
		if err := s.reportWithoutFault(ctx, variant, checker); err != nil {
			return nil, err
		}
	}
	return sub, nil
}

func (s *search) playBatch(ctx context.Context, sub *subject, units []unit) error {
	// Variants start at different shards, or the first would get more than its share.
	offset := rngFor(0, sub.Title).IntN(s.Shard.Count)
	// Single faults go in the order of the run, so that each beginning is forked from the one before it.
	slices.SortStableFunc(units, func(a, b unit) int {
		if a.walkPlans > 0 || b.walkPlans > 0 {
			return cmp.Compare(min(a.walkPlans, 1), min(b.walkPlans, 1))
		}
		return byTime(sub.plans[a.number].first(), sub.plans[b.number].first())
	})
	units = slices.DeleteFunc(units, func(u unit) bool { return (u.position+offset)%s.Shard.Count != s.Shard.Index })
	return pool.Each(ctx, s.Workers, units, func(ctx context.Context, worker int, u unit) error {
		return s.playUnit(ctx, sub, u, worker)
	})
}

func (s *search) playUnit(ctx context.Context, sub *subject, u unit, worker int) error {
	if u.walkPlans == 0 {
		_, err := s.tryOnce(ctx, sub, sub.plans[u.number], Record{Trial: fmt.Sprint("single-", u.number+1), Seed: s.Seed}, worker)
		return err
	}
	name := fmt.Sprint("walk-", u.number+1)
	rng := rngFor(s.Seed, sub.Title, name)
	// The walks of a batch have one seed, and so can share their beginnings.
	seed := uint64(rngFor(s.Seed, sub.Title, fmt.Sprint("batch-", u.batch)).Uint32())
	w := newWalk(&sub.survey, sub.signature, rng)
	for i := 0; i < u.walkPlans && len(w.kinds) > 0; i++ {
		next := w.next()
		record, err := s.tryOnce(ctx, sub, next, Record{Trial: fmt.Sprint(name, ".", i+1), Seed: seed}, worker)
		if err != nil {
			return err
		}
		w.learn(next, record)
	}
	return nil
}

// tryOnce completes the record, from the journal if it is there.
func (s *search) tryOnce(ctx context.Context, sub *subject, p plan, record Record, worker int) (Record, error) {
	record.Subject, record.Plan = sub.Title, p.String()
	if earlier, known := s.lookUp(record); known || s.isOver() {
		return earlier, nil
	}
	t := trial{search: s, subject: sub, disturbed: sub.disturb(p, s.Patience), worker: worker, record: record}
	if err := t.try(ctx); err != nil {
		return record, fmt.Errorf("%s, when %s: %w", sub.Title, p, err)
	}
	return t.record, s.note(t.record)
}

func (s *search) isOver() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.For > 0 && time.Since(s.began) >= s.For || s.MaxFindings > 0 && len(s.findings) >= s.MaxFindings
}

func (s *search) lookUp(record Record) (Record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, known := s.done[record.key()]
	return earlier, known
}

func (s *search) note(record Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// From the first new record on, the reports of the search that is resumed would tell less than the journal.
	if err := s.removeReports(); err != nil {
		return err
	}
	if err := appendLine(s.journal.file, record); err != nil {
		return err
	}
	s.summary.add(record)
	if s.OnRecord != nil {
		s.OnRecord(record, &s.summary)
	}
	return nil
}

func (s *search) remember(finding Finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.findings, func(known Finding) bool { return known.Name == finding.Name }) {
		s.findings = append(s.findings, finding)
	}
}

// explaining returns a finding at the place that needs no more than these targets, or nil.
func (s *search) explaining(place string, targets []string) *Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.findings {
		if known.Place == place && !slices.ContainsFunc(known.Targets, func(target string) bool { return !slices.Contains(targets, target) }) {
			return &known
		}
	}
	return nil
}
