package scenarios

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"
)

var (
	// Names follow each kind's own rules, so only the type is checked closely.
	objectReference = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]*(/[^/]+)?$`)
	rememberedName  = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
)

// checkSelector also brings the selector's `as` into scope, so call it after checking the CEL beside it.
func (s *scope) checkSelector(at place, selector Selector) {
	if selector.Object == "" {
		at.failf("needs an object, such as job/train or pods")
	}
	s.checkReference(at.key("object"), selector.Object)
	s.checkReference(at.key("ownedBy"), selector.OwnedBy)
	if selector.Namespace != "" && selector.Namespace != AllNamespaces {
		checkSyntax(at.key("namespace"), selector.Namespace, validation.IsDNS1123Label)
	}
	checkLabels(at.key("labels"), selector.Labels)
	s.planner.checkCEL(at.key("where"), selector.Where, s.variables())
	at.key("limit").optionalCount(selector.Limit, math.MaxInt32)
	s.remember(at.key("as"), selector.As)
}

func (s *scope) checkReference(at place, reference string) {
	if name, isRemembered := strings.CutPrefix(reference, "$"); isRemembered {
		if !slices.Contains(s.remembered, name) {
			at.failf("no earlier step says `as: %s`%s", name, spelling.Hint(name, s.remembered))
		}
	} else if reference != "" && !objectReference.MatchString(reference) {
		at.failf("%q is not like pods, job/train or $remembered", reference)
	}
}

func (s *scope) remember(at place, name string) {
	switch {
	case name == "" || slices.Contains(s.remembered, name):
	case !rememberedName.MatchString(name):
		at.failf("%q is not a plain word such as victim", name)
	case name == expr.Self || name == expr.OldSelf || s.planner.compile("true", []string{name}) != nil:
		at.failf("%q already has a meaning in CEL; pick another name", name)
	case len(s.remembered) == MaxRemembered:
		at.failf("this makes more than the limit of %d remembered names", MaxRemembered)
	default:
		s.remembered = append(s.remembered, name)
	}
}

func (s *scope) variables() []string {
	return append([]string{expr.Self, expr.OldSelf}, s.remembered...)
}

func (s *scope) checkCheck(at place, check Check) {
	s.planner.checkCEL(at.key("cel"), check.CEL, s.variables())
	if check.Match != nil && firstByte(check.Match) != '{' {
		at.key("match").failf("must be a part of the object, such as {status: {succeeded: 2}}")
	}
	if check.Count != nil {
		at.key("count").between(*check.Count, 0, math.MaxInt32)
		if check.Limit > 0 && *check.Count > check.Limit {
			at.key("count").failf("can never be %d with limit: %d", *check.Count, check.Limit)
		}
	}
	if check.Request != nil {
		s.checkRequestCheck(at, check)
		return
	}
	if check.Condition != "" {
		conditionType, status := check.ConditionParts()
		if conditionType == "" {
			at.key("condition").failf("needs a type, as in Ready=False")
		}
		oneOf(at.key("condition"), "status", status, conditionStatuses...)
	} else {
		at.forbid("goes only with condition", key{"reason", check.Reason != ""})
	}
	s.checkSelector(at, check.Selector)
}

func (s *scope) checkRequestCheck(at place, check Check) {
	at.forbid("is for objects, and cannot stand beside request", check.objectKeys()...)
	at = at.key("request")
	at.report(check.Request.Validate())
	s.programs.checkCaller(at.key("from"), check.Request.From)
	if check.Request.Code != 0 {
		at.key("code").between(check.Request.Code, 100, 599)
	}
}

// objectKeys lists the keys of a check that have a meaning only for objects.
func (c Check) objectKeys() []key {
	return []key{
		{"object", c.Object != ""}, {"namespace", c.Namespace != ""}, {"labels", c.Labels != nil},
		{"ownedBy", c.OwnedBy != ""}, {"where", c.Where != ""}, {"limit", c.Limit != 0}, {"as", c.As != ""},
		{"condition", c.Condition != ""}, {"reason", c.Reason != ""}, {"match", c.Match != nil}, {"cel", c.CEL != ""},
	}
}

func (s *scope) checkNever(at place, never Never) {
	if at.key("name").required(never.Name) {
		s.declare(at.key("name"), never.Name)
	}
	at.forbid("a never ends the run, so it has nothing to remember for", key{"as", never.As != ""})
	s.checkCheck(at, never.Check)
}

func (p *planner) checkCEL(at place, source string, variables []string) {
	if source == "" {
		return
	}
	err := p.compile(source, variables)
	if unknown, ok := errors.AsType[*expr.UnknownNameError](err); ok {
		hint := spelling.Hint(unknown.Name, variables)
		if slices.Contains([]string{"metadata", "spec", "status"}, unknown.Name) {
			hint = spelling.Hint(expr.Self+"."+unknown.Name, []string{expr.Self + "." + unknown.Name})
		}
		at.failf("bad CEL: %v%s", err, hint)
	} else if err != nil {
		at.failf("bad CEL: %v", err)
	}
}

func (p *planner) compile(source string, variables []string) error {
	id := strings.Join(variables, ",") + ":" + source
	err, known := p.compiled[id]
	if !known {
		_, err = expr.Compile(source, variables...)
		p.compiled[id] = err
	}
	return err
}
