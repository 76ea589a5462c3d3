package checks

import (
	"context"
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
	// versions are those of the API in which it has looked at objects.
	versions []string

	// gaps are oldest first. unknown has the objects of which nothing can be said now, for a gap without a stand-in.
	gaps    []*gap
	unknown map[observe.Key]bool

	holds, refuted, violated bool
	// judged is the time of the latest state that was.
	since, judged time.Time
}

type member struct {
	*observe.Version
	meets bool
}

// Watch starts to follow a check. A check on requests counts them from now.
func (w *World) Watch(ctx context.Context, check scenarios.Check) (*Watch, error) {
	watch, err := w.Prepare(ctx, check)
	if err != nil {
		return nil, err
	}
	watch.rescan()
	w.watches = append(w.watches, watch)
	return watch, nil
}

// Prepare returns a watch that does not look at the world, for [Watch.Judge].
func (w *World) Prepare(ctx context.Context, check scenarios.Check) (watch *Watch, err error) {
	watch = &Watch{world: w, check: check, refuted: true}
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
	return watch, err
}

// Close stops following the world. The watch keeps its last result.
func (w *Watch) Close() {
	w.world.watches = slices.DeleteFunc(w.world.watches, func(other *Watch) bool { return other == w })
}

// Judge judges what the API server has answered instead of the world's objects.
func (w *Watch) Judge(answer []*observe.Version, subresource string) {
	w.answer, w.isAnswered, w.otherKind = answer, true, subresource != "" && subresource != "status"
	w.rescan()
}

// Holds reports whether the check is true.
func (w *Watch) Holds() bool { return w.holds }

// Refuted reports whether the check is false. It is neither while an object that may decide cannot be read.
func (w *Watch) Refuted() bool { return w.refuted }

// Since is when Holds last changed, as far as the watch has seen.
func (w *Watch) Since() time.Time { return w.since }

// Violated reports whether the check fails as a never.
func (w *Watch) Violated() bool { return w.violated || w.lateViolation() != nil }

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
	kind, changed := w.selector.scope().Kind.Stored(), false
	for _, version := range affected {
		if version.Kind.GroupKind() == kind {
			w.overtake(version)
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
	w.members, w.unknown, w.meeting = map[observe.Key]member{}, map[observe.Key]bool{}, 0
	for _, v := range w.candidates() {
		w.evaluate(v)
	}
	w.judge()
}

func (w *Watch) candidates() []*observe.Version {
	if w.isAnswered || w.selector == nil {
		return w.answer
	}
	return w.world.state.List(w.selector.scope().Kind.Stored())
}

func (w *Watch) evaluate(v *observe.Version) {
	w.drop(v.Key())
	w.gaps = slices.DeleteFunc(w.gaps, func(g *gap) bool { return g.stored == v && !g.overtaken })
	if v.Deleted || w.selector.whyNotAsStored(v) != "" {
		return
	}
	kind := w.selector.scope().Kind
	if !slices.Contains(w.versions, kind.Version) {
		w.versions = append(w.versions, kind.Version)
	}
	if served, err := w.view(v, kind); err == nil {
		w.admit(served, w.outcomeOf(served))
	} else {
		w.admit(v, w.leaveGap(v, kind, err))
	}
}

func (w *Watch) drop(key observe.Key) {
	if w.members[key].meets {
		w.meeting--
	}
	delete(w.members, key)
	delete(w.unknown, key)
}

func (w *Watch) admit(v *observe.Version, found outcome) {
	if found.selected {
		w.members[v.Key()], w.everSelected = member{Version: v, meets: found.meets}, true
	}
	if found.meets {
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

func (w *Watch) judge() { w.judgeAt(w.world.now) }

func (w *Watch) judgeAt(at time.Time) {
	selected, meeting := w.count()
	held, certain := w.holds, len(w.unknown) == 0
	if want := w.check.Count; want == nil {
		w.holds, w.violated = certain && selected > 0 && meeting == selected, meeting > 0
		w.refuted = certain && !w.holds || meeting < selected
	} else {
		// One version can move the count by more than one, and must not carry it past a never.
		w.holds = certain && meeting == *want
		w.refuted, w.violated = certain && !w.holds || meeting > *want, w.holds || *want > 0 && meeting >= *want
	}
	// A version that is read late is older than others that the result rests on.
	if at.After(w.judged) {
		w.judged = at
	}
	if w.holds != held {
		w.since = w.judged
	}
}
