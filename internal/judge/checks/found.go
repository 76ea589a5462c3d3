package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/observe"
)

// Found says what is there, with the objects that keep the check from holding first.
func (w *Watch) Found() string {
	_, meeting := w.count()
	return w.found(w.check.Count != nil && meeting > *w.check.Count)
}

// Violation says what is there, with the objects that violate a never first.
func (w *Watch) Violation() string {
	if late := w.lateViolation(); late != nil && !w.violated {
		return w.claims.explain(late) + "\nthat is an earlier version, which the API server has served only now"
	}
	return w.found(true)
}

func (w *Watch) found(meetingFirst bool) string {
	switch unseen := w.Unseen(); {
	case unseen == "":
		return w.seen(meetingFirst)
	case len(w.members) == 0 && len(w.unknown) > 0:
		return unseen
	default:
		return w.seen(meetingFirst) + "\n" + unseen
	}
}

func (w *Watch) seen(meetingFirst bool) string {
	if w.requests != nil {
		return w.requests.found()
	}
	if name := w.selector.unbound(); name != "" {
		return fmt.Sprintf("no step has remembered an object as %q", name)
	}
	selection := w.selection()
	switch len(selection) {
	case 0:
		return w.nearMisses()
	case 1:
		return w.claims.explain(selection[0].Version)
	}
	var first, last []*observe.Version
	for _, m := range selection {
		if m.meets == meetingFirst {
			first = append(first, m.Version)
		} else {
			last = append(last, m.Version)
		}
	}
	selected, meeting := w.count()
	heading := fmt.Sprintf("%d are selected", selected)
	if !w.claims.isEmpty() {
		heading += fmt.Sprintf(", and the assertions hold for %d", meeting)
	}
	return listed(heading, append(first, last...), w.claims.explain)
}

// nearMisses explains an empty selection by the other objects of the kind.
func (w *Watch) nearMisses() string {
	scope := w.selector.scope()
	candidates := slices.Clone(w.candidates())
	if len(candidates) == 0 {
		if w.isAnswered {
			return "the API server returned nothing"
		}
		return "nothing is selected: there is no " + strings.ToLower(scope.Kind.Kind) + " in any namespace"
	}
	distance := func(v *observe.Version) int {
		switch {
		case v.Name == scope.Name:
			return 0
		case v.Namespace == scope.Namespace:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(candidates, func(a, b *observe.Version) int { return distance(a) - distance(b) })
	return listed("nothing is selected", candidates, func(v *observe.Version) string {
		return Name(v.Object) + ": " + w.whyNot(v)
	})
}

func (w *Watch) whyNot(v *observe.Version) string {
	if why := w.selector.whyNotAsStored(v); why != "" {
		return why
	}
	served, err := w.view(v, w.selector.scope().Kind)
	if err != nil {
		return "could not be read as it is served"
	}
	return w.selector.whyNotByContent(served)
}
