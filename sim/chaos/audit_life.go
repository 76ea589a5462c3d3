package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// life is the audit of one kind, through one of its samples.
type life struct {
	*auditor
	search *search
	kind   project.Kind
	sample project.Sample
	// base brings the sample to where every stage begins. isHealthy says that it awaits its health.
	base      scenarios.Scenario
	isHealthy bool
	// isBlocked says that the operator is still waiting for something, or failing, at its end.
	isBlocked bool
	// isFailing says that it never gets through a reconcile. Its back-off is then longer than a plan waits, and its
	// status only shows how far it happened to get, so a fault cannot be judged.
	isFailing bool
	// hasFinished says that the sample stands for a piece of work, which is done. Nobody expects that to follow its spec.
	hasFinished bool
	// alwaysUsed has the permissions that the base needs.
	alwaysUsed []string
	// rested is what the operator does when the base is left alone, and settled when that begins.
	rested  audit.Conduct
	settled time.Duration
	// usualErrors are those that it keeps logging even then, and that so explain nothing.
	usualErrors []trace.LoggedError
	// usual is the state then, and what varies in it.
	usual func(context.Context, *probe) (*endState, error)

	// tasks are what units stand for. Only batch adds to them.
	tasks   []func(ctx context.Context, worker int) error
	changes []audit.Change
	others  []project.Sample
	// changed has the changes of the last batch, and written the writes that a scenario with faults has so far.
	changed []audit.Change
	written map[string]bool
	faulted []*faulted
	turn    int
	// position counts the units that the shards share out.
	position int
}

// A batch has this many changes, further samples and plans.
const changesPerBatch, samplesPerBatch, plansPerBatch = 10, 2, 14

func (l *life) title() string { return l.kind.Samples[0].Variant(l.Kinds) }

func sleep(name string, length time.Duration) scenarios.Step {
	return scenarios.Step{Name: name, Sleep: duration(length)}
}

func await(name string, check scenarios.Check, within time.Duration) scenarios.Step {
	return scenarios.Step{Name: name, Await: &scenarios.Await{Check: check, Within: duration(within)}}
}

func apply(name string, samples ...project.Sample) scenarios.Step {
	var manifests scenarios.Apply
	for _, sample := range samples {
		content, _ := sample.MarshalJSON() // it was JSON
		manifests = append(manifests, scenarios.Manifest{Object: content})
	}
	return scenarios.Step{Name: name, Apply: &manifests}
}

func isGone(selector scenarios.Selector) scenarios.Check {
	return scenarios.Check{Selector: selector, Count: new(0)}
}

func (l *life) selector() scenarios.Selector { return scenarios.Selector{Object: l.sample.Selector()} }

// takingEffect is how long the operator is left alone with a change: long enough to replace the pods.
func (l *life) takingEffect() time.Duration {
	return max(l.settled.Round(time.Second)-15*time.Second, 30*time.Second)
}

func (l *life) aKind() string {
	if strings.ContainsAny(l.kind.Name[:1], "AEIO") {
		return "an " + l.kind.Name
	}
	return "a " + l.kind.Name
}

// then returns the base with further steps.
func (l *life) then(steps ...scenarios.Step) scenarios.Scenario {
	scenario := l.base
	scenario.Steps = slices.Concat(scenario.Steps, steps)
	return scenario
}

func (l *life) batch(number, share int) (units []unit) {
	add := func(isOwn bool, task func(context.Context, int) error) {
		if len(l.tasks) < share {
			units = append(units, unit{position: l.position, number: len(l.tasks), isOwn: isOwn})
			l.tasks = append(l.tasks, task)
		}
		if !isOwn {
			l.position++
		}
	}
	stage := func(stage Stage, name string, try func(*probe, context.Context) error) {
		add(false, func(ctx context.Context, worker int) error { return l.attempt(ctx, stage, name, worker, try) })
	}
	if number == 0 {
		stage(StageRest, "", (*probe).rest)
		stage(StageRestart, "", (*probe).restart)
		stage(StageDelete, "", (*probe).delete)
		stage(StageDelete, "slow-pods", (*probe).deleteSlowly)
		stage(StageDelete, "namespace", (*probe).deleteNamespace)
		stage(StageUpgrade, "", (*probe).upgrade)
		if l.hasFinished {
			stage(StageChange, "", func(p *probe, _ context.Context) error {
				p.conclude(Skipped, "no change of "+l.aKind()+" is tried, since its status says that its work is complete")
				return nil
			})
		}
		for _, d := range l.drifts() {
			stage(StageDrift, d.name(), func(p *probe, ctx context.Context) error { return p.drift(ctx, d) })
		}
		return units
	}
	l.faultNewWrites()
	l.changed = slices.Clone(l.changes[:min(len(l.changes), changesPerBatch)])
	l.changes = l.changes[len(l.changed):]
	for _, change := range l.changed {
		stage(StageChange, nameOf(change), func(p *probe, ctx context.Context) error { return p.change(ctx, change) })
	}
	for _, other := range l.others[:min(len(l.others), samplesPerBatch)] {
		l.others = l.others[1:]
		stage(StageCreate, sampleName(other), func(p *probe, ctx context.Context) error {
			_, err := p.create(ctx, other)
			return err
		})
	}
	if l.isFailing {
		return units
	}
	l.faulted = slices.DeleteFunc(l.faulted, (*faulted).isSpent)
	for i := 0; i < plansPerBatch && len(l.faulted) > 0; i++ {
		f := l.faulted[l.turn%len(l.faulted)]
		l.turn++
		add(f.isOwn, f.next())
	}
	return units
}

func (l *life) play(ctx context.Context, u unit, worker int) error {
	return l.tasks[u.number](ctx, worker)
}

func nameOf(change audit.Change) string { return change.Field + "-" + digest(change.Words)[:6] }

func sampleName(s project.Sample) string { return s.File + ":" + s.GetName() }

// faulted is a scenario whose plans take turns with those of others.
type faulted struct {
	*subject
	// from is the first step that its plans may disturb. Only a scenario that is disturbed from the start has walks.
	from int
	// isOwn says that no other shard has it.
	isOwn bool
	taken int

	meeting  sync.Once
	wasAsked atomic.Bool
	isMet    bool
	err      error
}

func (l *life) withFaults(name string, from int, steps ...scenarios.Step) *faulted {
	variant := Standalone{Title: l.title() + "/" + name, Scenario: l.then(steps...)}
	// A stage has judged what happens without a fault.
	return &faulted{subject: &subject{Standalone: variant, search: l.search, run: l.run, isAudited: true}, from: from, isOwn: from > 0}
}

// faultNewWrites adds a scenario for each change that has made the operator write in a new way.
func (l *life) faultNewWrites() {
	for _, change := range l.changed {
		record, _ := l.search.lookUp(l.recordOf(StageChange, nameOf(change)))
		if record.Verdict != Survived || !slices.ContainsFunc(record.Writes, func(write string) bool { return !l.written[write] }) {
			continue
		}
		for _, write := range record.Writes {
			l.written[write] = true
		}
		steps := []scenarios.Step{applyChange("change", change), sleep("take-effect", record.Takes)}
		l.faulted = append(l.faulted, l.withFaults(strings.TrimPrefix(nameOf(change), "spec."), len(l.base.Steps), steps...))
	}
}

// isSpent is asked between batches.
func (f *faulted) isSpent() bool {
	return f.taken > 0 && f.wasAsked.Load() && (!f.isMet || f.from > 0 && f.taken >= len(f.plans))
}

func (f *faulted) next() func(context.Context, int) error {
	number := f.taken
	f.taken++
	return func(ctx context.Context, worker int) error {
		if f.search.isOver() {
			return nil
		}
		f.meeting.Do(func() {
			var met searchable
			met, f.err = f.meet(ctx)
			f.isMet = met != nil
			f.plans = slices.DeleteFunc(f.plans, func(p plan) bool { return p[0].before < f.from })
			f.wasAsked.Store(true)
		})
		switch walk := number - len(f.plans); {
		case !f.isMet:
			return f.err
		case walk < 0:
			return f.play(ctx, unit{number: number}, worker)
		case f.from == 0:
			return f.play(ctx, unit{number: walk, batch: walk / plansPerBatch, walkPlans: walkLength}, worker)
		}
		return nil
	}
}

func (l *life) recordOf(stage Stage, name string) Record {
	return Record{Subject: l.title(), Trial: strings.TrimSuffix(fmt.Sprint(stage, ".", name), "."), StageRecord: StageRecord{Stage: stage}, Seed: l.search.Seed}
}

// attempt plays one stage, unless the journal has it.
func (l *life) attempt(ctx context.Context, stage Stage, name string, worker int, try func(*probe, context.Context) error) error {
	record := l.recordOf(stage, name)
	record.Plan = record.Trial
	_, err := l.search.once(record, func(record *Record) error { return try(l.newProbe(record, worker), ctx) })
	return err
}
