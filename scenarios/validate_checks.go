package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"
)

var (
	// Names follow each kind's own rules, so only the type is checked closely.
	objectReference = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]*(/[^/]+)?$`)
	rememberedName  = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
)

// checkSelector also brings the selector's `as` into scope, so call it after checking the CEL beside it.
func (p *planner) checkSelector(at place, selector Selector) {
	if selector.Object == "" {
		at.failf("needs an object, such as job/train or pods")
	}
	at.filled("namespace", "labels", "ownedBy", "where", "limit", "as")
	p.checkReference(at.key("object"), selector.Object)
	p.checkReference(at.key("ownedBy"), selector.OwnedBy)
	if selector.Namespace != "" && selector.Namespace != AllNamespaces {
		checkSyntax(at.key("namespace"), selector.Namespace, validation.IsDNS1123Label)
	}
	checkLabels(at.key("labels"), selector.Labels)
	p.checkCEL(at.key("where"), selector.Where)
	at.key("limit").optionalCount(selector.Limit, math.MaxInt32)
	p.remember(at.key("as"), selector.As)
}

func (p *planner) checkCheck(at place, check Check) {
	typeName, _, _ := strings.Cut(check.Object, "/")
	p.checkCheckOn(at, check, typeName)
}

// checkCheckOn holds the match against the schema of a type, unless that is "".
func (p *planner) checkCheckOn(at place, check Check, typeName string) {
	p.checkCEL(at.key("cel"), check.CEL)
	at.filled("condition", "reason", "healthy", "match", "cel", "count", "request")
	for _, claim := range []key{{"condition", check.Condition != ""}, {"reason", check.Reason != ""}, {"cel", check.CEL != ""}} {
		if claimAt := at.key(claim.name); !claim.set && at.document != nil && at.document.Has(claimAt.path) && !slices.Contains(at.blankKeys(false), claimAt.path) {
			claimAt.failf("is empty; give it a value, or remove it")
		}
	}
	if check.Match != nil {
		checkMatch(at.key("match"), check.Match, typeName)
	}
	if check.Count != nil {
		at.key("count").between(*check.Count, 0, math.MaxInt32)
		if check.Limit > 0 && *check.Count > check.Limit {
			at.key("count").failf("can never be %d with limit: %d", *check.Count, check.Limit)
		}
	}
	if check.Request != nil {
		p.checkRequestCheck(at, check)
		return
	}
	if check.Condition != "" {
		conditionType, status := check.ConditionParts()
		if conditionType == "" {
			at.key("condition").failf("needs a type, as in Ready=False")
		}
		isTyped := checkConditionType(at.key("condition"), conditionType) && checkWord(at.key("reason"), check.Reason)
		if kind, known := builtin.Named(typeName); known && isTyped {
			if found := builtin.AnyVersion(kind.Schemas()).Condition(conditionType, check.Reason); found != nil {
				at.key(found.Path).failf("%s", found.Problem)
			}
		}
		oneOf(at.key("condition"), "status", status, conditionStatuses...)
	} else {
		at.forbid("goes only with condition", key{"reason", check.Reason != ""})
	}
	p.checkSelector(at, check.Selector)
}

func (p *planner) checkRequestCheck(at place, check Check) {
	at.forbid("is for objects, and cannot stand beside request", check.objectKeys()...)
	at = at.key("request")
	at.report(check.Request.Validate())
	p.checkRequest(at, check.Request.RequestMatcher)
	if check.Request.Skip < 0 {
		at.key("skip").failf("must be 0 or more, not %d", check.Request.Skip)
	}
	if check.Request.Code != 0 {
		at.key("code").between(check.Request.Code, 100, 599)
	}
}

// objectKeys lists the keys of a check that have a meaning only for objects.
func (c Check) objectKeys() []key {
	return []key{
		{"object", c.Object != ""}, {"namespace", c.Namespace != ""}, {"labels", c.Labels != nil},
		{"ownedBy", c.OwnedBy != ""}, {"where", c.Where != ""}, {"limit", c.Limit != 0}, {"as", c.As != ""},
		{"condition", c.Condition != ""}, {"reason", c.Reason != ""}, {"match", c.Match != nil}, {"cel", c.CEL != ""}, {"healthy", c.Healthy != nil},
	}
}

func (p *planner) checkNever(at place, never Never) {
	if at.key("name").required(never.Name) {
		p.declare(at.key("name"), never.Name)
	}
	at.forbid("a check under never ends the run, so it has nothing to remember for", key{"as", never.As != ""})
	p.checkCheck(at, never.Check)
}

func (p *planner) checkReference(at place, reference string) {
	if name, isRemembered := strings.CutPrefix(reference, "$"); isRemembered {
		p.later(func(s *scope) {
			if !s.remembered[name] {
				at.failf("no earlier step says `as: %s`%s", name, hint(s, at, name, s.remembered))
			}
		})
	} else if reference != "" && !objectReference.MatchString(reference) {
		at.failf("%q is not like pods, job/train or $remembered", reference)
	} else {
		_, name, _ := strings.Cut(reference, "/")
		checkWord(at, name)
	}
}

// gatherRemembered lets every expression be compiled once, with all the variables that any variant has.
func (p *planner) gatherRemembered() {
	for _, step := range p.Steps {
		name := step.Selector().As
		if len(p.remembered) < MaxRemembered && rememberedName.MatchString(name) && !slices.Contains(p.remembered, name) && isFreeInCEL(name) {
			p.remembered = append(p.remembered, name)
		}
	}
	p.compile = expr.Compiler(append([]string{expr.Self, expr.OldSelf}, p.remembered...)...)
	p.compileValue = expr.ValueCompiler(p.remembered...)
}

func isFreeInCEL(name string) bool {
	_, err := expr.Compile("true", name)
	return err == nil && name != expr.Self && name != expr.OldSelf
}

func (p *planner) remember(at place, name string) {
	switch {
	case name == "":
	case slices.Contains(p.remembered, name):
		p.later(func(s *scope) { s.remembered[name] = true })
	case !rememberedName.MatchString(name):
		at.failf("%q is not a plain word such as victim", name)
	case len(p.remembered) == MaxRemembered:
		at.failf("this makes more than the limit of %d remembered names", MaxRemembered)
	default:
		at.failf("%q already has a meaning in CEL; pick another name", name)
	}
}

func (p *planner) checkCEL(at place, source string) {
	if source == "" {
		return
	}
	compiled := compileAt(at, source, p.compile, append([]string{expr.Self, expr.OldSelf}, p.remembered...))
	p.requireRemembered(at, compiled)
	checkComparisons(at, compiled)
}

// requireRemembered checks that earlier steps bring the objects that an expression, which may be nil, uses.
func (p *planner) requireRemembered(at place, compiled *expr.Expression) {
	for _, name := range p.remembered {
		if compiled != nil && compiled.Uses(name) {
			p.later(func(s *scope) {
				if !s.remembered[name] {
					at.failf("bad CEL: unknown name %q; no earlier step says `as: %s`", name, name)
				}
			})
		}
	}
}

// compileAt returns nil for an expression that is empty or wrong.
func compileAt(at place, source string, compile func(string) (*expr.Expression, error), variables []string) *expr.Expression {
	if source == "" || at.full() {
		return nil
	}
	compiled, err := compile(source)
	if unknown, ok := errors.AsType[*expr.UnknownNameError](err); ok {
		hint := spelling.Hint(unknown.Name, variables)
		if slices.Contains([]string{"metadata", "spec", "status"}, unknown.Name) {
			hint = fmt.Sprintf("; did you mean %q?", expr.Self+"."+unknown.Name)
		}
		at.failf("bad CEL: %v%s", err, hint)
	} else if err != nil {
		at.failf("bad CEL: %v", err)
	}
	return compiled
}

func checkMatch(at place, match json.RawMessage, typeName string) {
	var subset map[string]any
	if utiljson.Unmarshal(match, &subset) != nil {
		at.failf("must be a part of the object, such as {status: {succeeded: 2}}")
		return
	}
	for _, path := range at.blankKeys(true) {
		place{path, at.file, at.document, at.errs}.failf("is empty; give it a value, or write null if it must be absent")
		return
	}
	if !claimsAnything(subset) {
		at.failf("names no value, so every object would match")
	}
	if !checkWordsIn(at, "", subset) {
		return
	}
	if kind, known := builtin.Named(typeName); known {
		if found := builtin.AnyVersion(kind.Schemas()).Match(subset); found != nil {
			at.key(found.Path).failf("%s", found.Problem)
		}
	}
}

func claimsAnything(value any) bool {
	fields, isMap := value.(map[string]any)
	return !isMap || slices.ContainsFunc(slices.Collect(maps.Values(fields)), claimsAnything)
}
