package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

// Watch is a check that is kept up to date with its world.
type Watch struct {
	world *World
	place string
	check scenarios.Check
	// Either requests or selector is set.
	requests *requestCount
	selector *selector
	claims   claims

	// answer replaces the world's objects once isAnswered is set.
	answer     []*observe.Version
	isAnswered bool
	// otherKind says that the answer may be of another kind, as that of a scale subresource is.
	otherKind bool

	// members are the selected objects before the limit, and meeting counts those that meet the claims.
	members      map[observe.Key]member
	meeting      int
	everSelected bool

	holds, violated bool
	since           time.Time
}

type member struct {
	*observe.Version
	meets bool
}

// Watch starts to follow a check. The place names it in warnings. A check on requests counts them from now.
func (w *World) Watch(ctx context.Context, place string, check scenarios.Check) (watch *Watch, err error) {
	watch = &Watch{world: w, place: place, check: check}
	if watch.claims, err = w.newClaims(check); err != nil {
		return nil, err
	}
	switch {
	case check.Request == nil:
		watch.selector, err = w.newSelector(ctx, check.Selector)
	case watch.claims.isEmpty():
		watch.requests, err = newRequestCount(check.Request)
	default:
		err = badinput.Errorf("requests can only be counted; narrow them with request.where")
	}
	if err != nil {
		return nil, err
	}
	watch.rescan()
	w.watches = append(w.watches, watch)
	return watch, nil
}

// Close stops following the world. The watch keeps its last result.
func (w *Watch) Close() {
	w.world.watches = slices.DeleteFunc(w.world.watches, func(other *Watch) bool { return other == w })
}

// Judge closes the watch, and judges what the API server has answered instead of the world's objects.
func (w *Watch) Judge(answer []*observe.Version, subresource string) {
	w.Close()
	w.answer, w.isAnswered, w.otherKind = answer, true, subresource != "" && subresource != "status"
	w.rescan()
}

// Holds reports whether the check is true.
func (w *Watch) Holds() bool { return w.holds }

// Since is when Holds last changed, as far as the watch has seen.
func (w *Watch) Since() time.Time { return w.since }

// Violated reports whether the check fails as a never.
func (w *Watch) Violated() bool { return w.violated }

// Counts reports whether a check on requests is about this one, whatever its answer.
func (w *Watch) Counts(request *faults.Request) bool {
	return w.requests != nil && w.requests.filter.Matches(request)
}

// Scope returns where a check on objects looks, and false while it needs an object that is not remembered.
func (w *Watch) Scope() (Scope, bool) {
	return w.selector.scope(), w.selector.unbound() == ""
}

// Targets returns the selected objects that meet the claims, oldest first.
func (w *Watch) Targets() []Target {
	var targets []Target
	for _, m := range w.selection() {
		if m.meets {
			targets = append(targets, Target{Version: m.Version, API: w.selector.scope().Kind})
		}
	}
	return targets
}

// Remember binds the oldest target to the check's "as", if there are both.
func (w *Watch) Remember() {
	if w.check.As == "" {
		return
	}
	if targets := w.Targets(); len(targets) > 0 {
		w.world.Bind(w.check.As, targets[0])
	}
}

func (w *Watch) uses(name string) bool {
	s := w.selector
	return s != nil && (s.object.remembered == name || s.owner.remembered == name || s.where.uses(name) || w.claims.cel.uses(name))
}

// apply takes a version. The heirs are the objects whose chain of owners it has changed.
func (w *Watch) apply(v *observe.Version, isNew bool, heirs []*observe.Version) {
	if w.selector == nil || w.selector.unbound() != "" {
		return
	}
	if isNew && w.selector.namesOwner(v.Object) {
		w.rescan()
		return
	}
	affected := []*observe.Version{v}
	if w.selector.OwnedBy != "" {
		affected = append(affected, heirs...)
	}
	kind, changed := w.selector.scope().Kind.GroupKind(), false
	for _, version := range affected {
		if version.Kind.GroupKind() == kind {
			w.evaluate(version)
			changed = true
		}
	}
	if changed {
		w.judge()
	}
}

func (w *Watch) rescan() {
	if w.selector != nil && w.selector.unbound() != "" {
		return
	}
	w.members, w.meeting = map[observe.Key]member{}, 0
	for _, v := range w.candidates() {
		w.evaluate(v)
	}
	w.judge()
}

func (w *Watch) candidates() []*observe.Version {
	if w.isAnswered || w.selector == nil {
		return w.answer
	}
	return w.world.state.List(w.selector.scope().Kind.GroupKind())
}

func (w *Watch) evaluate(v *observe.Version) {
	key := v.Key()
	if w.members[key].meets {
		w.meeting--
	}
	delete(w.members, key)
	if v.Deleted || w.selector.whyNot(v) != "" {
		return
	}
	if asked := w.selector.object.kind; asked.pinned && !w.isAnswered && !w.claims.isEmpty() && asked.Version != v.Kind.Version {
		w.world.note(fmt.Sprintf("%s: checks see a %s as it is stored, in %s; a get step reads it in %s",
			w.place, asked.Kind, v.Kind.Version, asked.Version))
	}
	m := member{Version: v, meets: w.claims.metBy(v)}
	w.members[key], w.everSelected = m, true
	if m.meets {
		w.meeting++
	}
}

// selection returns the members within the limit, oldest first.
func (w *Watch) selection() []member {
	all := slices.SortedFunc(maps.Values(w.members), func(a, b member) int { return observe.OldestFirst(a.Version, b.Version) })
	if limit := w.check.Limit; limit > 0 && len(all) > limit {
		return all[:limit]
	}
	return all
}

func (w *Watch) count() (selected, meeting int) {
	if w.requests != nil {
		return w.requests.selected, w.requests.selected
	}
	if limit := w.check.Limit; limit > 0 && len(w.members) > limit {
		return limit, len(w.Targets())
	}
	return len(w.members), w.meeting
}

func (w *Watch) judge() {
	selected, meeting := w.count()
	held := w.holds
	if want := w.check.Count; want == nil {
		w.holds, w.violated = selected > 0 && meeting == selected, meeting > 0
	} else {
		// One version can move the count by more than one, and must not carry it past a never.
		w.holds, w.violated = meeting == *want, meeting == *want || *want > 0 && meeting > *want
	}
	if w.holds != held {
		w.since = w.world.now
	}
}
