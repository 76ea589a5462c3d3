package chaos

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/health"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

// slowestChurn is the longest time between writes at rest that is a finding.
const slowestChurn = 10 * time.Second

func selectorOf(v *history.Version) scenarios.Selector {
	selector := scenarios.Selector{Object: audit.Selector(v)}
	if v.Namespace != "default" {
		selector.Namespace = v.Namespace
	}
	return selector
}

func remember(v *history.Version) scenarios.Step {
	selector := selectorOf(v)
	selector.As = "before"
	return scenarios.Step{Name: "remember", Expect: &scenarios.Check{Selector: selector}}
}

// keep is about the object that was remembered.
func keep(name, cel string, length time.Duration) scenarios.Step {
	return scenarios.Step{Name: name, Keep: &scenarios.Keep{Check: scenarios.Check{Selector: scenarios.Selector{Object: "$before"}, CEL: cel}, For: *duration(length)}}
}

const notDeleted = "!has(self.metadata.deletionTimestamp)"

func (p *probe) rest(ctx context.Context) error {
	scenario := p.then(sleep("wait", restWindow), sleep("rest", restWindow))
	scenario.Checkers = []string{noPanic, "no-hot-loop"}
	when := "While the " + p.kind.Name + " is left alone"
	seen, err := p.look(ctx, scenario, p.Seed)
	if err != nil {
		return err
	}
	from := seen.StartOf("rest")
	if hasPanicked(seen.Run) {
		return p.reportPanic(ctx, scenario, seen.Run, when)
	}
	if from == audit.End {
		p.conclude(Inconclusive, problemOf(seen.Run))
		return nil
	}
	p.RequestsPerMinute = new(len(seen.Requests(from)) - len(seen.Requests(from+restWindow)))
	edits := map[*history.Object][]audit.Edit{}
	for _, edit := range seen.Edits(from) {
		earlier := edits[edit.Of]
		edits[edit.Of] = append(earlier, edit)
		// An operator that is waiting for something may poll, and note each try.
		isRunaway := len(earlier) > int(restWindow/time.Second)
		if edit.At >= from+restWindow || len(earlier) <= int(restWindow/slowestChurn) || p.isBlocked && !isRunaway {
			continue
		}
		sentence := fmt.Sprintf("%s, the operator keeps changing %s, about every %s. %s",
			when, edit, ((edit.At - earlier[0].At) / time.Duration(len(earlier))).Round(time.Millisecond), seen.Trigger(edit))
		unchanged := keep("stays-unchanged", "self.metadata.resourceVersion == before.metadata.resourceVersion", slowestChurn)
		return p.accuse(ctx, "rest "+placeOfEdit(edit), sentence, p.then(sleep("wait", restWindow), remember(edit.Version), unchanged))
	}
	if pod := seen.LostPod(from); pod != nil && !p.isBlocked {
		place, cause := p.causeOfLoss(seen, from)
		sentence := fmt.Sprintf("%s, %s is deleted.%s", when, pod.Label(), cause)
		return p.accuse(ctx, place, sentence, p.then(sleep("wait", restWindow), remember(pod), keep("pod-stays", notDeleted, restWindow)))
	}
	if seen.FailedAt == "no-hot-loop" && !onlyUnjudged(seen.Run) {
		return p.publish(ctx, "rest "+p.title()+" loops", when+", the operator is in a loop. "+problemOf(seen.Run)+".", scenario, seen.Run)
	}
	return nil
}

func placeOfEdit(edit audit.Edit) string { return strings.ToLower(edit.Kind) + " " + edit.Path }

// causeOfLoss is a sentence on what the operator did that may have cost a pod. The place is the same for each kind
// whose sample has that pod.
func (p *probe) causeOfLoss(seen sighting, since time.Duration) (place, sentence string) {
	for _, edit := range seen.Edits(since) {
		if change := templateChange(edit); change != nil {
			edit.Change = *change
			return fmt.Sprint(p.Stage, " replaces pods by ", placeOfEdit(edit)), " The operator has changed " + edit.String() + "."
		}
	}
	place = fmt.Sprint(p.Stage, " ", p.title(), " replaces pods")
	for _, r := range seen.Requests(since) {
		if r.Verb == "delete" && r.Succeeded() {
			return place, fmt.Sprintf(" The operator has deleted %s/%s, at %s.", r.Resource, r.Name, path.Base(r.Site))
		}
	}
	return place, ""
}

// templateChange returns nil unless an edit has changed a workload's pods.
func templateChange(edit audit.Edit) *history.Change {
	template := func(v *history.Version) map[string]any {
		spec, _ := audit.Content(v)["spec"].(map[string]any)
		return map[string]any{"spec": map[string]any{"template": spec["template"]}}
	}
	return history.FirstChange(template(edit.Previous), template(edit.Version), nil)
}

// changesAnyway says that an object does not stay as it is even when nothing happens.
func (l *life) changesAnyway(v *history.Version) bool {
	same := l.rested.Find(v, l.settled)
	return same == nil || same.Of.Last().Deleted || slices.ContainsFunc(l.rested.Edits(l.settled), func(e audit.Edit) bool { return e.Of == same.Of })
}

func (p *probe) restart(ctx context.Context) error {
	const takingOver = time.Minute
	restart := scenarios.Step{Name: "restart", Restart: &scenarios.ProcessChange{Process: p.Name()}}
	when := "When the operator restarts while " + p.aKind() + " is at rest"
	seen, ok, err := p.explore(ctx, p.then(restart, sleep("take-over", takingOver)), when)
	if !ok {
		return err
	}
	from := seen.StartOf("restart")
	if pod := seen.LostPod(from); pod != nil && !p.changesAnyway(pod) {
		place, cause := p.causeOfLoss(seen, from)
		sentence := fmt.Sprintf("%s, %s is replaced.%s", when, pod.Label(), cause)
		return p.accuse(ctx, place, sentence, p.then(remember(pod), restart, keep("pod-stays", notDeleted, takingOver)))
	}
	children := seen.Children(from)
	for _, edit := range seen.Edits(from) {
		part, _, _ := strings.Cut(edit.Path, ".")
		if part == "status" || edit.Path == "metadata" || p.changesAnyway(edit.Version) || !slices.ContainsFunc(children, func(v *history.Version) bool { return v.Of == edit.Of }) {
			continue
		}
		same := fmt.Sprintf("self.?%s == before.?%[1]s", part)
		if part == "metadata" {
			same = "self.metadata.?labels == before.metadata.?labels && self.metadata.?annotations == before.metadata.?annotations"
		}
		sentence := fmt.Sprintf("%s, it changes %s.", when, edit)
		return p.accuse(ctx, "restart "+placeOfEdit(edit), sentence, p.then(remember(edit.Version), restart, keep("stays-unchanged", same, takingOver)))
	}
	return nil
}

func (p *probe) upgrade(ctx context.Context) error {
	if p.from == "" {
		p.conclude(Skipped, "no upgrade is tried: "+p.whyNoUpgrade)
		return nil
	}
	upgrade := scenarios.Step{Name: "upgrade", Restart: &scenarios.ProcessChange{Process: p.Name(), Version: reconcilers.WorkingTree}}
	fromOld := func(steps ...scenarios.Step) scenarios.Scenario {
		scenario := p.then(steps...)
		scenario.Controllers = []scenarios.ControllerUse{{Use: p.controller, Version: p.from}}
		return scenario
	}
	when := fmt.Sprintf("When the operator is upgraded from %s while %s is at rest", p.from, p.aKind())
	scenario := fromOld(upgrade, sleep("take-over", p.search.Patience))
	seen, err := p.look(ctx, scenario, p.Seed)
	from := seen.StartOf("upgrade")
	switch {
	case err != nil:
		return err
	case from == audit.End:
		p.conclude(Skipped, fmt.Sprintf("no upgrade of %s is tried, since it does not come up under %s: %s", p.kind.Name, p.from, problemOf(seen.Run)))
		return nil
	case hasPanicked(seen.Run):
		return p.reportPanic(ctx, scenario, seen.Run, when)
	case !brokeNothing(seen.Run):
		p.conclude(Inconclusive, "the upgrade could not be played: "+problemOf(seen.Run))
		return nil
	}
	if pod := seen.LostPod(from); pod != nil && p.rested.LostPod(p.settled) == nil {
		place, cause := p.causeOfLoss(seen, from)
		sentence := fmt.Sprintf("%s, %s is replaced.%s", when, pod.Label(), cause)
		return p.accuse(ctx, place, sentence, fromOld(remember(pod), upgrade, keep("pod-stays", notDeleted, p.search.Patience)))
	}
	for _, child := range seen.Children(audit.End) {
		if seen.Find(child, from) != nil && p.rested.Find(child, audit.End) == nil && hasLastingName(child) && !p.hasNamesake(child) {
			sentence := fmt.Sprintf("%s, %s is left behind. The new version does not make it.", when, child.Label())
			return p.accuse(ctx, "upgrade strands "+child.Label(), sentence, fromOld(upgrade, await("is-removed", isGone(selectorOf(child)), p.search.Patience)))
		}
	}
	if complaint := p.complaintAt(seen, audit.End); complaint != "" && p.isHealthy {
		healthy := await("healthy-again", scenarios.Check{Selector: p.selector(), Healthy: new(true)}, comingUp)
		return p.accuse(ctx, "upgrade "+p.title()+" is unhealthy", when+", it does not stay healthy: "+complaint+".", fromOld(upgrade, sleep("take-over", p.search.Patience), healthy))
	}
	return nil
}

func hasLastingName(v *history.Version) bool {
	return audit.Meta(v).GenerateName == "" && !slices.Contains([]string{"Pod", "Job", "ReplicaSet", controllerRevision}, v.Kind)
}

// hasNamesake says that an object is only called otherwise from run to run: the usual run has one of its kind with a name as long.
func (p *probe) hasNamesake(v *history.Version) bool {
	for _, other := range p.rested.Children(audit.End) {
		if other.Kind == v.Kind && len(other.Name) == len(v.Name) {
			return true
		}
	}
	return false
}

// complaintAt says why the sample is not healthy at a time, or is "".
func (p *probe) complaintAt(seen sighting, at time.Duration) string {
	v := p.sampleAt(seen.Conduct, at)
	if v == nil {
		return "it is gone"
	}
	var content unstructured.Unstructured
	_ = content.UnmarshalJSON(v.Content) // it is the API server's
	// Some operators write it only along with another change of the status, so an old one is no refusal.
	unstructured.RemoveNestedField(content.Object, "status", "observedGeneration")
	return health.Complaint(content.Object)
}

// sampleAt returns nil if there is none.
func (l *life) sampleAt(conduct audit.Conduct, at time.Duration) *history.Version {
	for _, v := range conduct.Alive(at) {
		if v.Kind == l.kind.Name && v.Name == l.sample.GetName() {
			return v
		}
	}
	return nil
}
