package checks

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/kube/observe"
)

// expression is CEL on an object. It is false where it cannot be evaluated, and keeps track of that,
// because a misspelt field would otherwise satisfy a never for ever.
type expression struct {
	world *World
	// onSecret says that self is a Secret.
	onSecret bool
	compiled *expr.Expression

	everEvaluated bool
	lastError     error
	tooCostly     bool
}

// compile returns nil for an empty source.
func (w *World) compile(key, source string) (*expression, error) {
	if source == "" {
		return nil, nil
	}
	compiled, err := w.compiler(source)
	if err != nil {
		return nil, badinput.Errorf("%s: %v", key, err)
	}
	return &expression{world: w, compiled: compiled}, nil
}

func (e *expression) uses(name string) bool {
	return e != nil && e.compiled.Uses(name)
}

func (e *expression) eval(v *observe.Version) (bool, error) {
	vars, readsSecret := e.world.Remembered(e.compiled)
	e.onSecret = e.onSecret || isSecret(v.Object)
	set := func(name string, object *observe.Object) {
		if object != nil && e.uses(name) {
			vars[name] = object.Content()
			readsSecret = readsSecret || isSecret(object)
		}
	}
	set(expr.Self, v.Object)
	set(expr.OldSelf, v.Previous)
	holds, err := e.compiled.Eval(vars)
	switch {
	case err == nil:
		e.everEvaluated = true
		return holds, nil
	case errors.Is(err, expr.ErrTooCostly):
		e.tooCostly = true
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

// doubt says why its being false may mean nothing, or returns "".
func (e *expression) doubt() string {
	switch {
	case e == nil:
	case e.tooCostly:
		return e.String() + " was too costly to evaluate, and counted as false; select fewer objects, or use match"
	case !e.everEvaluated && e.lastError != nil:
		return fmt.Sprintf("%s could never be evaluated (%s); guard a field that may be absent with has(), or use match", e, Shorten(e.lastError.Error(), maxValueLength))
	}
	return ""
}

// readings returns what it reads of the object itself, without the variable.
func (e *expression) readings() []expr.Reading {
	if e == nil {
		return nil
	}
	readings := slices.DeleteFunc(expr.Readings(e.compiled), func(r expr.Reading) bool { return r.Path[0] != expr.Self && r.Path[0] != expr.OldSelf })
	for i := range readings {
		readings[i].Path = readings[i].Path[1:]
	}
	return readings
}

func (e *expression) String() string {
	return "`" + Shorten(e.world.shownCEL(e.compiled.String(), e.onSecret), maxValueLength) + "`"
}

func isSecret(object *observe.Object) bool {
	return object.Kind.GroupKind() == observe.SecretKind
}
