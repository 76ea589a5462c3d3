package checks

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/kube/observe"
)

// expression is CEL on an object. It is false where it cannot be evaluated, and keeps track of that,
// because a misspelt field would otherwise satisfy a never for ever.
type expression struct {
	world *World
	// place names the step or the never.
	place    string
	compiled *expr.Expression

	everEvaluated bool
	lastError     error
}

// compile returns nil for an empty source.
func (w *World) compile(place, key, source string) (*expression, error) {
	if source == "" {
		return nil, nil
	}
	compiled, err := expr.Compile(source, append([]string{expr.Self, expr.OldSelf}, w.names...)...)
	if err != nil {
		return nil, badinput.Errorf("%s: %v", key, err)
	}
	e := &expression{world: w, place: place, compiled: compiled}
	w.expressions = append(w.expressions, e)
	return e, nil
}

func (e *expression) uses(name string) bool {
	return e != nil && e.compiled.Uses(name)
}

func (e *expression) eval(v *observe.Version) (bool, error) {
	vars, readsSecret := expr.Vars{}, false
	set := func(name string, object *observe.Object) {
		if object != nil && e.uses(name) {
			vars[name] = object.Content()
			readsSecret = readsSecret || isSecret(object)
		}
	}
	set(expr.Self, v.Object)
	set(expr.OldSelf, v.Previous)
	for name, bound := range e.world.bindings {
		set(name, bound.Object)
	}
	holds, err := e.compiled.Eval(vars)
	switch {
	case err == nil:
		e.everEvaluated = true
		return holds, nil
	case errors.Is(err, expr.ErrTooCostly):
		e.world.note(fmt.Sprintf("%s: %s was too costly to evaluate, and counted as false", e.place, e))
	case readsSecret:
		err = errors.New("the reason is left out, as it may quote a Secret")
	}
	e.lastError = err
	return false, err
}

// whyNot returns "" if the expression holds.
func (e *expression) whyNot(v *observe.Version) string {
	switch holds, err := e.eval(v); {
	case err != nil:
		return fmt.Sprintf("%s cannot be evaluated (%s)", e, Shorten(err.Error(), maxValueLength))
	case !holds:
		return e.String() + " is false"
	}
	return ""
}

func (e *expression) doubt() string {
	if e.everEvaluated || e.lastError == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s could never be evaluated (%s)", e.place, e, Shorten(e.lastError.Error(), maxValueLength))
}

func (e *expression) String() string {
	return "`" + Shorten(e.compiled.String(), maxValueLength) + "`"
}

func isSecret(object *observe.Object) bool {
	return object.Kind.GroupKind() == observe.SecretKind
}
