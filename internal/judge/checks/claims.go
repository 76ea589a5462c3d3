package checks

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/health"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

// claims are what a check says of each object. All that are set must hold.
type claims struct {
	// condition has the fields that are demanded, and is zero if none is.
	condition condition
	healthy   *bool
	match     any
	cel       *expression
}

type condition struct{ kind, status, reason, message string }

func (w *World) newClaims(check scenarios.Check) (c claims, err error) {
	c.condition.reason, c.healthy = check.Reason, check.Healthy
	if check.Condition != "" {
		kind, status := check.ConditionParts()
		c.condition.kind, c.condition.status = kind, string(status)
	}
	if len(check.Match) > 0 {
		if err := utiljson.Unmarshal(check.Match, &c.match); err != nil {
			return c, badinput.Errorf("match: %v", err)
		}
	}
	c.cel, err = w.compile("cel", check.CEL)
	return c, err
}

func (c *claims) isEmpty() bool {
	return c.condition == condition{} && c.healthy == nil && c.match == nil && c.cel == nil
}

func (c *claims) metBy(v *observe.Version) bool {
	if !c.hasCondition(v.Object) || c.match != nil && !isSubset(c.match, v.Content()) {
		return false
	}
	if c.healthy != nil && *c.healthy != (health.Complaint(v.Content()) == "") {
		return false
	}
	if c.cel == nil {
		return true
	}
	holds, _ := c.cel.eval(v)
	return holds
}

func (c *claims) hasCondition(object *observe.Object) bool {
	want := c.condition
	if want == (condition{}) {
		return true
	}
	for _, got := range conditionsOf(object) {
		if want.isAbout(got) && (want.status == "" || want.status == got.status) && (want.reason == "" || want.reason == got.reason) {
			return true
		}
	}
	return false
}

// isAbout ignores case, as "kubectl wait" does.
func (c condition) isAbout(other condition) bool {
	return c.kind == "" || strings.EqualFold(c.kind, other.kind)
}

// explain says how an object stands to the claims.
func (c *claims) explain(v *observe.Version) string {
	var p phrase
	if c.condition != (condition{}) {
		p.add("", c.explainCondition(v.Object))
	}
	if c.healthy != nil {
		p.add("", cmp.Or(Shorten(health.Complaint(v.Content()), 3*maxValueLength), "is healthy"))
	}
	if c.match != nil {
		show := showValue
		if isSecret(v.Object) {
			show = hideValue
		}
		p = append(p, differences("", c.match, v.Content(), show)...)
	}
	if c.cel != nil {
		p.add("", c.cel.whyNot(v))
	}
	if len(p) == 0 && !c.isEmpty() {
		p.add("", "matches")
	}
	if c.isEmpty() {
		phase, _, _ := unstructured.NestedString(v.Content(), "status", "phase")
		p.add("", Shorten(phase, maxValueLength))
	}
	if v.DeletionTimestamp != nil {
		p.add("", "is being deleted")
		p.add("has the finalizers ", strings.Join(v.Finalizers, ", "))
	}
	if len(p) == 0 {
		return Name(v.Object)
	}
	return Name(v.Object) + ": " + strings.Join(p, "; ")
}

func (c *claims) explainCondition(object *observe.Object) string {
	var others []string
	for _, got := range conditionsOf(object) {
		if c.condition.kind != "" && c.condition.isAbout(got) {
			return got.String()
		}
		others = append(others, got.String())
	}
	if len(others) == 0 {
		return "has no conditions"
	}
	return "has only " + strings.Join(others, ", ")
}

func (c condition) String() string {
	var why phrase
	why.add("", c.reason)
	why.add("", c.message)
	text := c.kind + "=" + c.status
	if len(why) > 0 {
		text = fmt.Sprintf("%s (%s)", text, strings.Join(why, ": "))
	}
	return Shorten(text, maxValueLength)
}

func conditionsOf(object *observe.Object) []condition {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Content(), "status", "conditions")
	items, _ := field.([]any)
	conditions := make([]condition, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		text := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		conditions[i] = condition{kind: text("type"), status: text("status"), reason: text("reason"), message: text("message")}
	}
	return conditions
}

// HasCondition reports whether a status condition is True.
func HasCondition(object *observe.Object, conditionType string) bool {
	return (&claims{condition: condition{kind: conditionType, status: "True"}}).hasCondition(object)
}
