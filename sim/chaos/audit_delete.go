package chaos

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/project"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

func deleteStep(name, object string) scenarios.Step {
	return scenarios.Step{Name: name, Delete: &scenarios.Delete{Selector: scenarios.Selector{Object: object}}}
}

// deletion takes away the sample, and then those of the operator's own kinds that it needs.
func (l *life) deletion() []scenarios.Step {
	steps := []scenarios.Step{deleteStep("delete", l.sample.Selector()), await("is-gone", isGone(l.selector()), comingUp)}
	for i, need := range slices.Backward(l.sample.Needs) {
		if need.Schema != nil {
			steps = append(steps, deleteStep(fmt.Sprint("delete-", i+1), need.Selector()))
		}
	}
	return steps
}

func (p *probe) delete(ctx context.Context) error {
	return p.judgeDeletion(ctx, p.then(p.deletion()...), "When "+p.aKind()+" is deleted")
}

// deleteSlowly gives the operator time to see the object while it goes.
func (p *probe) deleteSlowly(ctx context.Context) error {
	lag := faults.Fault{Name: "lag", Watch: &faults.WatchMatcher{From: p.Name(), Resource: p.kind.Plural}, Do: faults.Delay, By: duration(100 * time.Millisecond)}
	scenario := p.then(slices.Insert(p.deletion(), 0, scenarios.Step{Name: lag.Name, Inject: &lag})...)
	scenario.Pods = append(slices.Clip(scenario.Pods), scenarios.PodRule{
		Where: `self.spec.restartPolicy == "Always"`, OnTerm: &scenarios.OnTerm{After: *duration(10 * time.Second)},
	})
	return p.judgeDeletion(ctx, scenario, "When "+p.aKind()+" is deleted while its pods take 10s to stop and the operator's cache of it lags by 100ms")
}

func (p *probe) judgeDeletion(ctx context.Context, scenario scenarios.Scenario, when string) error {
	judged := scenario
	judged.Steps = append(slices.Clip(judged.Steps), sleep("clean-up", p.takingEffect()))
	judged.Checkers = []string{noPanic, "no-resurrection", "no-stuck-finalizer"}
	seen, err := p.look(ctx, judged, p.Seed)
	switch {
	case err != nil:
		return err
	case hasPanicked(seen.Run):
		return p.reportPanic(ctx, judged, seen.Run, when)
	case seen.FailedAt == "no-resurrection" && !onlyUnjudged(seen.Run):
		return p.publish(ctx, "no-resurrection", when+", it comes back. "+problemOf(seen.Run)+".", judged, seen.Run)
	case seen.FailedAt == "is-gone", seen.FailedAt == "no-stuck-finalizer" && !onlyUnjudged(seen.Run):
		return p.reportStuck(ctx, "delete "+p.title()+" sticks", when, judged, seen)
	case !brokeNothing(seen.Run):
		p.conclude(Inconclusive, problemOf(seen.Run))
		return nil
	}
	for _, child := range seen.Children(audit.End) {
		// Data is meant to outlive its owner.
		if child.Kind == "PersistentVolumeClaim" || child.Kind == "Secret" && len(audit.Meta(child).OwnerReferences) == 0 || audit.Meta(child).DeletionTimestamp != nil {
			continue
		}
		// An operator also makes objects for itself, or for each node.
		if !bytes.Contains(child.Content, []byte(p.sample.GetName())) {
			continue
		}
		scenario.Steps = append(scenario.Steps, await("child-is-gone", isGone(selectorOf(child)), comingUp))
		sentence := fmt.Sprintf("%s, %s stays, which the operator had created.", when, child.Label())
		return p.accuse(ctx, "delete "+p.title()+" leaves "+strings.ToLower(child.Kind), sentence, scenario)
	}
	return nil
}

// reportStuck does not blame an operator that waits for what it cannot have here.
func (p *probe) reportStuck(ctx context.Context, place, when string, scenario scenarios.Scenario, seen sighting) error {
	found, logged := problemOf(seen.Run), loggedError(seen.observed)
	for _, v := range seen.Alive(audit.End) {
		if meta := audit.Meta(v); meta.DeletionTimestamp != nil && len(meta.Finalizers) > 0 && v.Kind != "PersistentVolumeClaim" {
			found = v.Label() + " keeps the finalizer " + strings.Join(meta.Finalizers, ", ")
		}
	}
	if p.isBlocked && !strings.Contains(logged, "because it is being terminated") {
		p.conclude(Unjudged, "it is not deleted, but the sample was blocked anyway: "+found)
		return nil
	}
	sentence := when + ", it does not go away: " + found + "."
	if logged != "" {
		sentence += " The operator keeps logging: " + logged
	}
	return p.publish(ctx, place, sentence, scenario, seen.Run)
}

func (p *probe) deleteNamespace(ctx context.Context) error {
	const name = "audited"
	namespace := project.Sample{Unstructured: &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}}
	namespace.SetName(name)
	moved := []project.Sample{namespace}
	for _, object := range append(slices.Clip(p.sample.Needs), p.sample) {
		object.Unstructured = object.DeepCopy()
		object.SetNamespace(name)
		moved = append(moved, object)
	}
	gone := isGone(scenarios.Selector{Object: "namespace/" + name})
	scenario := p.base
	scenario.Steps = []scenarios.Step{
		apply("create", moved...), sleep("come-up", p.settled.Round(time.Second)), deleteStep("delete", gone.Object), await("is-gone", gone, comingUp+time.Minute),
	}
	when := "When the namespace of " + p.aKind() + " is deleted"
	seen, err := p.look(ctx, scenario, p.Seed)
	switch {
	case err != nil:
		return err
	case hasPanicked(seen.Run):
		return p.reportPanic(ctx, scenario, seen.Run, when)
	case !slices.ContainsFunc(seen.Requests(0), func(r *trace.Request) bool { return r.Namespace == name }):
		p.conclude(Inconclusive, "the operator does nothing in another namespace")
	case seen.FailedAt == "is-gone":
		return p.reportStuck(ctx, "delete "+p.title()+" sticks", when, scenario, seen)
	case !brokeNothing(seen.Run):
		p.conclude(Inconclusive, problemOf(seen.Run))
	}
	return nil
}
