package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/scenarios"
)

func applyChange(name string, change audit.Change) scenarios.Step {
	return apply(name, append(slices.Clip(change.Needs), change.Sample)...)
}

// leg is a step from one spec to another.
type leg struct {
	step scenarios.Step
	// words say what has happened up to its end.
	words string
	// isBack says that it leads to the sample as it was.
	isBack bool
}

func (p *probe) change(ctx context.Context, change audit.Change) error {
	p.Field = p.kind.Name + " " + change.Field
	when := fmt.Sprintf("When %s in a running %s", change.Words, p.kind.Name)
	legs := []leg{
		{step: applyChange("change", change), words: when},
		{step: apply("change-back", p.sample), words: when + " and then changed back", isBack: true},
	}
	if change.Scales {
		legs = append(legs, leg{step: applyChange("change-again", change), words: when + ", changed back, and changed again"})
	}
	seen, err := p.follow(ctx, legs)
	if err != nil {
		return err
	}
	if hasPanicked(seen.Run) {
		return p.reportPanicAlong(ctx, legs, seen)
	}
	// A change that is refused is no finding. The way back may be refused alone, as when a volume would shrink.
	legs = slices.DeleteFunc(legs, func(l leg) bool { return seen.StartOf("after-"+l.step.Name) == audit.End })
	if len(legs) == 0 {
		p.conclude(Inconclusive, "it is refused: "+problemOf(seen.Run))
		return nil
	}
	p.Writes = writesOf(seen, seen.StartOf("change"), seen.StartOf("after-change")+p.Takes)

	fresh := p.base
	fresh.Steps = []scenarios.Step{apply("create", slices.Concat(p.sample.Needs, change.Needs, []project.Sample{change.Sample})...), sleep("come-up", p.settled.Round(time.Second)+restWindow/4)}
	made, ok, err := p.explore(ctx, fresh, fmt.Sprintf("When %s is created in which %s", p.aKind(), change.Words))
	if !ok {
		return err
	}
	if complaint := p.complaintAt(made, audit.End); p.isHealthy && complaint != "" {
		p.conclude(Inconclusive, "it is not healthy with that value from the start either: "+complaint)
		return nil
	}
	usual, err := p.usual(ctx, p)
	if err != nil {
		return err
	}
	changed := *usual
	changed.usual = stateAt(made.events, forEver)
	changed.known = fieldsOf(changed.usual)
	for i, l := range legs {
		goal, start, reference := comparison{changed, made.Conduct, fresh}, usual.usual, p.aKind()+" that is created with that spec"
		if l.isBack {
			goal, start, reference = comparison{*usual, p.rested, p.base}, changed.usual, "one that was never changed"
		}
		if refusal := p.refusalOf(seen, l); refusal != "" {
			if i == 0 {
				p.conclude(Inconclusive, "it is refused, or leaves the sample unhealthy: "+refusal)
			}
			return nil
		}
		// A default that the API server has filled in stays when an apply no longer calls for it.
		if d := history.FirstChange(p.specAt(seen.Conduct, p.endOf(l, seen)), p.specAt(goal.conduct, audit.End), nil); d != nil {
			if i == 0 {
				p.conclude(Inconclusive, fmt.Sprintf("the stored %s is %s, and %s in a sample that is created with the change",
					d.Path, audit.Show(d.From, longestQuote), audit.Show(d.To, longestQuote)))
			}
			return nil
		}
		if found := p.leftover(seen, l, goal, start); found != nil {
			if undone, err := p.isUndoneByOpposite(ctx, change, legs[:i+1], *found); undone || err != nil {
				return err
			}
			return p.blameChange(ctx, legs[:i+1], *found, goal, reference, seen)
		}
	}
	return nil
}

// follow allows more time if the sample is unhealthy after the first leg, since a rollout looks like a refusal.
func (p *probe) follow(ctx context.Context, legs []leg) (sighting, error) {
	p.Takes = p.takingEffect()
	seen, err := p.look(ctx, p.along(legs), p.Seed)
	if err != nil || !brokeNothing(seen.Run) || p.warningOf(seen, legs[0]) != "" || p.refusalOf(seen, legs[0]) == "" {
		return seen, err
	}
	p.Takes *= 2
	return p.look(ctx, p.along(legs), p.Seed)
}

func (p *probe) along(legs []leg) scenarios.Scenario {
	var steps []scenarios.Step
	for _, l := range legs {
		steps = append(steps, l.step, sleep("after-"+l.step.Name, p.Takes))
	}
	return p.then(steps...)
}

func (p *probe) endOf(l leg, seen sighting) time.Duration {
	return seen.StartOf("after-"+l.step.Name) + p.Takes
}

// reportPanicAlong looks for the first leg with which the operator panics.
func (p *probe) reportPanicAlong(ctx context.Context, legs []leg, whole sighting) error {
	for i, l := range legs[:len(legs)-1] {
		if _, ok, err := p.explore(ctx, p.along(legs[:i+1]), l.words); !ok {
			return err
		}
	}
	return p.reportPanic(ctx, p.along(legs), whole.Run, legs[len(legs)-1].words)
}

// refusalOf returns how the operator has told the user that it will not follow, or "".
func (p *probe) refusalOf(seen sighting, l leg) string {
	if warning := p.warningOf(seen, l); warning != "" {
		return warning
	}
	if complaint := p.complaintAt(seen, p.endOf(l, seen)); complaint != p.complaintAt(seen, seen.StartOf("change")) {
		return complaint
	}
	return ""
}

// warningOf leaves out those of an operator that always warns.
func (p *probe) warningOf(seen sighting, l leg) string {
	if p.rested.Warning(p.sample.GetName(), p.settled) != "" {
		return ""
	}
	return seen.Warning(p.sample.GetName(), seen.StartOf(l.step.Name))
}

// specAt returns the sample's as it is stored, without empty values. An operator's update drops or adds those, as its Go
// type has it.
func (p *probe) specAt(conduct audit.Conduct, at time.Duration) map[string]any {
	if v := p.sampleAt(conduct, at); v != nil {
		return map[string]any{"spec": withoutEmpty(audit.Content(v)["spec"])}
	}
	return nil
}

func withoutEmpty(value any) any {
	if value == false || value == "" || value == 0.0 {
		return nil
	}
	if items, isList := value.([]any); isList {
		if len(items) == 0 {
			return nil
		}
		kept := make([]any, len(items))
		for i, item := range items {
			kept[i] = withoutEmpty(item)
		}
		return kept
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	kept := map[string]any{}
	for key, field := range fields {
		if field = withoutEmpty(field); field != nil {
			kept[key] = field
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// comparison is how a spec ends when it is created as it is, and the scenario that does so.
type comparison struct {
	endState
	conduct  audit.Conduct
	scenario scenarios.Scenario
}

// leftover returns a difference in which a child is still as the earlier spec had it. What neither spec leads to by
// itself only records the way, as a revision or the time of a restart does.
func (p *probe) leftover(seen sighting, l leg, goal comparison, start state) *difference {
	ended := stateAt(seen.events, p.endOf(l, seen))
	children := slices.Concat(seen.Children(p.endOf(l, seen)), goal.conduct.Children(audit.End))
	for _, d := range goal.differences(ended) {
		f := d.fact
		odd := oddOneOut(ended[f], goal.usual[f])
		isOfChild := slices.ContainsFunc(children, func(v *history.Version) bool { return v.Kind == f.kind.Kind && v.Name == odd })
		isData := f.kind.Kind == "PersistentVolumeClaim" || f.kind.Kind == "Job" || keepsHistory(f.field) || aboutRevisions.MatchString(f.path)
		if isOfChild && !isData && f.match != anyTime && !strings.HasPrefix(f.path, separator+"status") && len(ended[f]) == len(start[f]) {
			return &d
		}
	}
	return nil
}

// isUndoneByOpposite is asked when unsetting a boolean has not undone it. Many an API takes unset for "leave it as it is".
func (p *probe) isUndoneByOpposite(ctx context.Context, change audit.Change, legs []leg, d difference) (bool, error) {
	if change.Opposite == nil || !legs[len(legs)-1].isBack {
		return false, nil
	}
	scenario := p.along(legs[:1])
	scenario.Steps = append(scenario.Steps, apply("opposite", *change.Opposite), await("as-if-never-changed", d.check, p.Takes))
	seen, err := p.look(ctx, scenario, p.Seed)
	return err == nil && brokeNothing(seen.Run), err
}

func (p *probe) blameChange(ctx context.Context, legs []leg, d difference, goal comparison, reference string, seen sighting) error {
	// The value may be drawn at random.
	control := goal.scenario
	control.Steps = append(slices.Clip(control.Steps), await("as-if-created-so", d.check, time.Second))
	if other, err := p.look(ctx, control, p.Seed+1); err != nil || !brokeNothing(other.Run) {
		p.conclude(Inconclusive, d.place+" differs from run to run")
		return err
	}
	last := legs[len(legs)-1]
	ended := stateAt(seen.events, p.endOf(last, seen))
	isStale := len(ended[d.fact]) > len(goal.usual[d.fact])
	kind := strings.ToLower(d.fact.kind.Kind)
	child := kind + "/" + oddOneOut(ended[d.fact], goal.usual[d.fact])
	// An operator that waits for its workload may never have come as far as the child.
	if p.isBlocked && !p.isHealthy && !seen.HasUpdated(child, seen.StartOf(last.step.Name)) {
		p.conclude(Unjudged, "the sample is blocked, and the operator has not updated "+child)
		return nil
	}
	place, outcome := placeOfLeftover(seen, child, d), child+" lacks "+text.Clip(d.fact.match, longestQuote)+", which it does get from "+reference
	switch exists := d.fact.path == "" || d.fact.path == namePath; {
	case exists && isStale:
		place, outcome = kind+" stays", child+" stays, though "+reference+" has none"
	case exists:
		place, outcome = kind+" is not created", child+" is missing, though "+reference+" has it"
	case isStale:
		outcome = child + " keeps " + text.Clip(d.fact.match, longestQuote) + ", which it does not get from " + reference
	}
	scenario := p.along(legs)
	scenario.Steps[len(scenario.Steps)-1] = await("as-if-created-so", d.check, comingUp)
	return p.accuse(ctx, "change "+p.title()+" "+place, last.words+", "+outcome+".", scenario)
}

// immutable has what Kubernetes lets nobody update, so that an operator either replaces the object or ignores all of it.
var immutable = map[string]string{"statefulset": "spec.volumeClaimTemplates", "pod": "spec"}

// placeOfLeftover is the same for all the fields that one flaw is likely to be behind.
func placeOfLeftover(seen sighting, child string, d difference) string {
	kind, path, _ := strings.Cut(d.fact.String(), " ")
	if whole, isKnown := immutable[kind]; isKnown && strings.HasPrefix(path, whole) {
		return kind + " " + whole
	}
	isEdited := slices.ContainsFunc(seen.Edits(seen.StartOf("change")), func(e audit.Edit) bool { return e.Label() == child })
	if !isEdited {
		return kind + " is not updated"
	}
	for _, keyed := range []string{"labels", "annotations", "data"} {
		if before, _, found := strings.Cut(path, keyed+"."); found {
			return "keeps " + before + keyed
		}
	}
	return kind + " " + path
}

// writesOf tells apart the ways in which the operator has changed something in a span of time.
func writesOf(seen sighting, from, to time.Duration) (writes []string) {
	for _, edit := range seen.Edits(from) {
		if edit.At < to {
			writes = addNew(writes, digest(edit.Request.Site, edit.Label()))
		}
	}
	for _, child := range seen.Children(to) {
		if seen.Find(child, from) == nil {
			writes = addNew(writes, digest("create", child.Kind))
		}
	}
	return writes
}
