package checks

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

const hidden = "…"

var stringLiteral = regexp.MustCompile(expr.StringLiteral)

// Shown returns a check fit to be worded: without the values of a Secret that it may spell out.
func (w *World) Shown(check scenarios.Check) scenarios.Check {
	name, _, _ := strings.Cut(check.Object, "/")
	kind, _ := builtin.Find([]trace.Kind{{Kind: "Secret", Resource: "secrets"}}, name)
	remembered, isRemembered := strings.CutPrefix(name, "$")
	bound, isBound := w.bindings[remembered]
	// A name that is not bound yet may become a Secret's.
	onSecret := kind.Kind != "" || isRemembered && (!isBound || isSecret(bound.Object))

	check.Where, check.CEL = w.shownCEL(check.Where, onSecret), w.shownCEL(check.CEL, onSecret)
	var subset map[string]any
	if onSecret && json.Unmarshal(check.Match, &subset) == nil {
		// An annotation may hold the whole manifest.
		for _, path := range [][]string{{"data"}, {"stringData"}, {"metadata", "annotations"}} {
			switch values, _, _ := unstructured.NestedFieldNoCopy(subset, path...); values := values.(type) {
			case nil:
			case map[string]any:
				for key := range values {
					values[key] = hidden
				}
			default:
				_ = unstructured.SetNestedField(subset, hidden, path...) // the way there is made of maps
			}
		}
		check.Match, _ = json.Marshal(subset) // it came as JSON
	}
	return check
}

func (w *World) shownCEL(source string, onSecret bool) string {
	for name, bound := range w.bindings {
		onSecret = onSecret || isSecret(bound.Object) && strings.Contains(source, name)
	}
	if !onSecret {
		return source
	}
	return withoutStrings(source)
}

// shownWhere hides the strings in an expression that may read the body of a request about a Secret.
func shownWhere(matcher faults.RequestMatcher) string {
	resource, _, _ := strings.Cut(matcher.Resource, "/")
	if slices.Contains([]string{"", "*", "secrets"}, resource) && strings.Contains(matcher.Where, "body") {
		return withoutStrings(matcher.Where)
	}
	return matcher.Where
}

func withoutStrings(source string) string {
	return stringLiteral.ReplaceAllString(source, `"`+hidden+`"`)
}
