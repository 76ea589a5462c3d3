package checks

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/kube/observe"
)

const maxReasonLength = 300

// gap is a version that a check needed, and that the API server did not serve.
type gap struct {
	stored *observe.Version
	kind   Kind
	reason error
	// assumed is what the stored form came to. That stands in only where it lacks nothing but defaults.
	assumed outcome
	// overtaken says that the check has been judged on a later state.
	overtaken bool
	// late is the version as it was served in the end, or nil.
	late *member
}

// outcome is how one object stands to a check.
type outcome struct{ selected, meets bool }

func (g *gap) hasStandIn() bool { return g.stored.Kind == g.kind.GroupVersionKind }

// view returns a version in the form that the check is about.
func (w *Watch) view(v *observe.Version, kind Kind) (*observe.Version, error) {
	// A conversion may change labels.
	needsServed := readsContent(w.check) || len(w.check.Labels) > 0 && v.Kind != kind.GroupVersionKind
	if w.isAnswered || !needsServed {
		return v, nil
	}
	return w.world.serve(v, kind, w.uses(expr.OldSelf))
}

func (w *Watch) outcomeOf(v *observe.Version) outcome {
	selected := w.selector.whyNotByContent(v) == ""
	return outcome{selected: selected, meets: selected && w.claims.metBy(v)}
}

// leaveGap notes a version that was not served, and returns what to take it for.
func (w *Watch) leaveGap(v *observe.Version, kind Kind, reason error) outcome {
	g := &gap{stored: v, kind: kind, reason: reason}
	if g.hasStandIn() {
		g.assumed = w.outcomeOf(v)
	} else {
		w.unknown[v.Key()] = true
	}
	w.gaps = append(w.gaps, g)
	return g.assumed
}

// overtake marks the gaps whose moment ends with a version. A count is about all objects at once.
func (w *Watch) overtake(v *observe.Version) {
	for _, g := range w.gaps {
		g.overtaken = g.overtaken || w.check.Count != nil || g.stored.Key() == v.Key()
	}
}

// reread closes the gaps that turn out to have hidden nothing. An open watch also takes up the objects that
// are still as they were, as of when they were stored.
func (w *Watch) reread(open bool) {
	// The oldest may be lost for good, so they come last.
	for _, g := range slices.Backward(slices.Clone(w.gaps)) {
		// What was remembered stays as it was seen.
		if g.late != nil || !open && w.check.As != "" {
			continue
		}
		served, err := w.view(g.stored, g.kind)
		if err != nil {
			return
		}
		found := w.outcomeOf(served)
		g.late = &member{Version: served, meets: found.meets}
		current := open && w.world.Get(g.stored.Key()) == g.stored && g.kind == w.selector.scope().Kind
		if current {
			w.drop(served.Key())
			w.admit(served, found)
			w.judgeAt(g.stored.At)
		}
		if current && !g.overtaken || g.hasStandIn() && found == g.assumed {
			w.gaps = slices.DeleteFunc(w.gaps, func(other *gap) bool { return other == g })
		}
	}
}

// judgesEach reports whether each object can be judged without the others.
func (w *Watch) judgesEach() bool { return w.check.Count == nil && w.check.Limit == 0 }

// lateViolation returns a version that was read after its time and breaks the check as a never, or nil.
func (w *Watch) lateViolation() *observe.Version {
	for _, g := range w.gaps {
		if w.judgesEach() && g.late != nil && g.late.meets {
			return g.late.Version
		}
	}
	return nil
}

// closeHarmlessGaps is for a check that has held, and keeps the gaps that may have broken it.
func (w *Watch) closeHarmlessGaps(asNever bool) {
	w.reread(false)
	w.gaps = slices.DeleteFunc(w.gaps, func(g *gap) bool { return w.judgesEach() && g.late != nil && g.late.meets != asNever })
}

// ForgetEarlierGaps is for a check that need only be true now. It says what may have made it true sooner, or returns "".
func (w *Watch) ForgetEarlierGaps() (unseen string) {
	w.gaps = slices.DeleteFunc(w.gaps, func(g *gap) bool {
		if !g.hasStandIn() {
			unseen = g.String()
		}
		return !g.hasStandIn()
	})
	return unseen
}

// Unseen says what the check needed and the API server did not serve, or returns "".
func (w *Watch) Unseen() string {
	if len(w.gaps) == 0 {
		return ""
	}
	return w.gaps[len(w.gaps)-1].String()
}

func (g *gap) String() string {
	text := fmt.Sprintf("a version of %s could not be read in %s", Name(g.stored.Object), g.kind.GroupVersion())
	if g.hasStandIn() {
		text += ", and was taken as it is stored, without defaults"
	}
	return fmt.Sprintf("%s (%s)", text, Shorten(g.reason.Error(), maxReasonLength))
}
