package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

// writes is what a step has written, in the terms by which its versions are recognised.
type writes struct {
	// revision is the latest that an answer has named.
	revision int64
	// deleted are the objects whose deletion was asked for. The answer to that may name no revision.
	deleted map[types.UID]bool
}

// add takes the answer to a create, an update or a patch.
func (w *writes) add(answer []byte) {
	var object metav1.PartialObjectMetadata
	if utiljson.Unmarshal(answer, &object) != nil {
		return
	}
	revision, _ := strconv.ParseInt(object.ResourceVersion, 10, 64)
	w.revision = max(w.revision, revision)
	if isDoomed(&object.ObjectMeta) {
		// Taking the last finalizer off deletes the object, and the answer has the revision before that.
		w.deleted[object.UID] = true
	}
}

// isDoomed reports whether nothing keeps the API server from removing an object within the same request.
func isDoomed(object *metav1.ObjectMeta) bool {
	grace := object.DeletionGracePeriodSeconds
	return object.DeletionTimestamp != nil && len(object.Finalizers) == 0 && (grace == nil || *grace == 0)
}

// end returns how many of the events there are up to and including the last that the step wrote.
func (w *writes) end(events []event) int {
	end := 0
	for i, e := range events {
		v := e.version
		switch {
		case v == nil:
		case v.Revision <= w.revision:
			end = i + 1
		case w.deleted[v.UID] && (v.Deleted || startsDeletion(v)):
			end = i + 1
			w.deleted[v.UID] = isDoomed(&v.ObjectMeta)
		}
	}
	return end
}

// startsDeletion is also true when a deletion is brought forward.
func startsDeletion(v *observe.Version) bool {
	return v.DeletionTimestamp != nil && (v.Previous == nil || !v.DeletionTimestamp.Equal(v.Previous.DeletionTimestamp))
}

// write plays a step that changes objects. It stops at the first request that fails.
func (p *player) write(ctx context.Context, at place, step *scenarios.Step) error {
	if err := p.catchUp(); err != nil {
		return err
	}
	w := &writes{deleted: map[types.UID]bool{}}
	var err error
	if step.Manifests() != nil {
		err = p.apply(ctx, step, w)
	} else {
		err = p.writeSelected(ctx, at, step, w)
	}
	if _, isRefusal := errors.AsType[*refusal](err); err != nil && !isRefusal {
		return err
	}
	if err := judgeRejection(step, err); err != nil {
		// A never that failed while the request was under way failed first.
		if violation := p.catchUp(); violation != nil {
			return violation
		}
		return err
	}
	if step.Rejected != "" {
		// No version marks the end of this step, which may have waited long for its answer.
		if err := p.seeWrites(ctx, w); err != nil {
			return err
		}
		return p.catchUp()
	}
	return p.seeWrites(ctx, w)
}

func (p *player) writeSelected(ctx context.Context, at place, step *scenarios.Step, w *writes) error {
	scope, targets, err := p.selectTargets(ctx, at, step.Selector())
	if err != nil {
		return err
	}
	if step.Delete != nil && step.Delete.Collection {
		return p.deleteCollection(ctx, step.Delete, scope, targets, w)
	}
	change := cmp.Or(step.Patch, step.Replace)
	if change != nil {
		if change, err = p.fillPatch(*change); err != nil {
			return err
		}
	}
	for _, target := range targets {
		switch {
		case step.Patch != nil:
			err = p.patch(ctx, change, target, w)
		case step.Replace != nil:
			err = p.replace(ctx, change, target, w)
		case step.Delete != nil:
			err = p.delete(ctx, step.Delete, target, w)
		default:
			err = p.evict(ctx, target, w)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", checks.Name(target.Object), err)
		}
	}
	return nil
}

// selectTargets returns the objects that a step acts on, and fails if there are none.
func (p *player) selectTargets(ctx context.Context, at place, selector scenarios.Selector) (checks.Scope, []checks.Target, error) {
	watch, err := p.world.Watch(ctx, scenarios.Check{Selector: selector})
	if err != nil {
		return checks.Scope{}, nil, err
	}
	watch.Close()
	scope, _ := watch.Scope()
	targets := watch.Targets()
	if len(targets) == 0 {
		return scope, nil, &failure{
			message: "there is nothing to act on", expected: p.describe(scenarios.Check{Selector: selector}), found: watch.Found(),
		}
	}
	if unseen := watch.Unseen(); unseen != "" {
		p.misaimed[at.name] = "it may have acted on other objects than it says, as " + unseen
	}
	return scope, targets, p.remember(watch)
}

// seeWrites moves the world on to the step's last write and no further, so that the next check sees all
// that the write brings about.
func (p *player) seeWrites(ctx context.Context, w *writes) error {
	if w.revision == 0 && len(w.deleted) == 0 {
		return nil
	}
	if err := p.sync(ctx); err != nil {
		return err
	}
	left := w.end(p.inbox.peek())
	_, err := p.seeUntil(p.Clock.Now(), func() bool {
		left--
		return left < 0
	})
	return err
}
