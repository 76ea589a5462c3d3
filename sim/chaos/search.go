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
)

// searchable is a variant of a scenario, or a test package, whose clean run has passed.
type searchable interface {
	title() string
	// batch returns the units of one turn in the order in which to play them, and none when there are no more. Share is
	// how many plans it gets in all. Raising that changes no earlier plan.
	batch(number, share int) []unit
	play(ctx context.Context, u unit, worker int) error
}

// meeting plays a clean run. It returns nil for what cannot be searched.
type meeting func(context.Context, *search) (searchable, error)

// unit is what a shard or a worker takes whole: one single fault, or a walk.
type unit struct {
	// position counts the units of a variant, and number those of its sort.
	position, number int
	batch            int
	// walkPlans is 0 for a single fault.
	walkPlans int
	// isOwn says that only this shard knows of it.
	isOwn bool
}

type search struct {
	Options
	began time.Time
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

// conduct goes round what it meets, so that a search which ends early has met them all.
func conduct(ctx context.Context, meetings []meeting, options Options) (*Summary, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	accepted, err := readAccepted(options.Accepted)
	if err != nil {
		return nil, err
	}
	folder, err := claim(options.Out)
	if err != nil {
		return nil, err
	}
	defer folder.Release()
	journal, earlier, err := openJournal(options.Out, settings{journalVersion, options.Seed, options.Patience, options.Shard}, options.Resume)
	if err != nil {
		return nil, err
	}
	s := &search{Options: options, began: time.Now(), journal: journal, done: map[string]Record{}, summary: Summary{accepted: accepted}}
	s.removeReports = sync.OnceValue(folder.RemoveReports)
	for _, record := range earlier {
		s.done[record.key()] = record
		s.summary.add(record)
		if record.Finding != nil {
			s.remember(*record.Finding)
		}
	}
	err = errors.Join(s.goRound(ctx, meetings), journal.file.Close())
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

func (s *search) goRound(ctx context.Context, meetings []meeting) error {
	met := make([]searchable, len(meetings))
	for batch, more := 0, true; more; batch++ {
		more = false
		for i, meet := range meetings {
			if s.isOver() {
				return nil
			}
			share := s.shareOf(i, len(meetings))
			if batch == 0 && share > 0 {
				var err error
				if met[i], err = meet(ctx, s); err != nil {
					return err
				}
			}
			if met[i] == nil {
				continue
			}
			units := met[i].batch(batch, share)
			more = more || len(units) > 0
			if err := s.playBatch(ctx, met[i], units); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteClean takes the record of a clean run. A resumed search plays that again, which shows whether it is still the same.
func (s *search) noteClean(record Record) error {
	earlier, known := s.lookUp(record)
	switch {
	case !known:
		return s.note(record)
	case earlier.Hash != record.Hash:
		return badinput.Errorf("%s no longer runs as it did in %s; after a change of a scenario or a build, choose another folder", record.Subject, s.Out)
	}
	return nil
}

func (s *search) playBatch(ctx context.Context, subject searchable, units []unit) error {
	// Variants start at different shards, or the first would get more than its share.
	offset := rngFor(0, subject.title()).IntN(s.Shard.Count)
	units = slices.DeleteFunc(units, func(u unit) bool { return !u.isOwn && (u.position+offset)%s.Shard.Count != s.Shard.Index })
	return pool.Each(ctx, s.Workers, units, func(ctx context.Context, worker int, u unit) error { return subject.play(ctx, u, worker) })
}

// once has try complete the record, unless the journal has it already.
func (s *search) once(record Record, try func(*Record) error) (Record, error) {
	if earlier, known := s.lookUp(record); known || s.isOver() {
		return earlier, nil
	}
	if err := try(&record); err != nil {
		return record, fmt.Errorf("%s, when %s: %w", record.Subject, record.Plan, err)
	}
	return record, s.note(record)
}

// repeats says whether a plan is one of those that are played twice.
func (s *search) repeats(record *Record) bool {
	return rngFor(s.Seed, record.Subject, record.Trial).Float64() < s.Repeat
}

func (s *search) isOver() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.For > 0 && time.Since(s.began) >= s.For || s.MaxFindings > 0 && len(s.summary.Groups) >= s.MaxFindings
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
	s.done[record.key()] = record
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

// explaining returns a known finding with the same symptom whose faults are among those of another, or were at the
// same call sites. Otherwise it returns nil.
func (s *search) explaining(other Finding) *Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	among := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
	}
	for _, known := range s.findings {
		sameSites := len(known.Sites) > 0 && len(known.Sites) == len(known.Targets) && among(known.Sites, other.Sites)
		if known.Place == other.Place && (among(known.Targets, other.Targets) || sameSites) {
			return &known
		}
	}
	return nil
}
