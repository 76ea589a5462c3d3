package reports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/reports/trace"
)

// content is the part of an object that timing needs.
type content struct {
	Metadata struct {
		GenerateName      string `json:"generateName"`
		CreationTimestamp string `json:"creationTimestamp"`
		OwnerReferences   []struct {
			Kind, Name, UID string
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Status struct {
		Conditions []builtin.Condition `json:"conditions"`
	} `json:"status"`
}

// object is one object's life in a trace.
type object struct {
	label, namespace, group, apiGroup string
	created                           *float64
	owners                            []*object
	conditions                        []*Condition
	// own and dependents remember changes that may be the cause of a later transition.
	own, dependents lastChanges
}

type change struct {
	at             float64
	object, writer string
}

// lastChanges holds the last change, and the last by another writer than that one's. So the last change
// by anyone but a given writer is always among them.
type lastChanges [2]*change

func (l *lastChanges) add(c *change) {
	if l[0] != nil && l[0].writer != c.writer {
		l[1] = l[0]
	}
	l[0] = c
}

func (l *lastChanges) notBy(writer string) *change {
	if l[0] != nil && l[0].writer != writer {
		return l[0]
	}
	return l[1]
}

// conditionTracker follows the conditions of all objects through a trace.
type conditionTracker struct {
	run     *Run
	history *objects.History
	origin  time.Time
	// acted is the last step that did more than look.
	acted   Step
	objects map[*history.Object]*object
	all     []*Condition
}

// conditionsOf returns the conditions that changed during the steps, in the order in which they settled.
func conditionsOf(events []trace.Event, index *objects.History, run *Run) []Condition {
	t := conditionTracker{run: run, history: index, objects: map[*history.Object]*object{}}
	next := 0
	for _, version := range index.Versions {
		for ; next <= version.Place; next++ {
			t.follow(events[next])
		}
		t.see(version)
	}
	conditions := []Condition{}
	for _, condition := range t.all {
		if condition.Step != "" {
			conditions = append(conditions, *condition)
		}
	}
	slices.SortStableFunc(conditions, func(a, b Condition) int { return cmp.Compare(a.AtSeconds, b.AtSeconds) })
	return conditions
}

func (t *conditionTracker) follow(event trace.Event) {
	if !event.Origin.IsZero() {
		t.origin = event.Origin
	}
	if s := event.Step; s != nil && s.State == trace.StepStarted && trace.StepActs(s.Action) {
		t.acted = Step{Number: s.Number, Name: s.Name, AtSeconds: event.At.Seconds()}
	}
}

func (t *conditionTracker) see(version *history.Version) {
	at := version.At.Seconds()
	c := history.As[content](version)
	if version.Previous == nil {
		t.objects[version.Of] = t.meet(at, version.Object, c)
	}
	o := t.objects[version.Of]
	current := &change{at: at, object: o.label}
	if author := t.history.Author(version.ResourceVersion); author != nil {
		current.writer = author.Caller()
	}
	if version.Deleted {
		for _, condition := range o.conditions {
			condition.Deleted = true
		}
	} else {
		t.link(o, c)
		t.compare(o, c.Status.Conditions, current, version.Previous == nil && o.created == nil)
	}
	o.own.add(current)
	for _, owner := range o.owners {
		owner.dependents.add(current)
	}
}

func (t *conditionTracker) meet(at float64, version *trace.Object, c *content) *object {
	o := &object{label: version.Label(), namespace: version.Namespace, group: version.Label()}
	o.apiGroup = schema.FromAPIVersionAndKind(version.APIVersion, version.Kind).Group
	if !t.isPast(c.Metadata.CreationTimestamp, at) {
		o.created = &at
	}
	kind := strings.ToLower(version.Kind)
	if c.Metadata.GenerateName != "" {
		o.group = kind + "/" + c.Metadata.GenerateName + "*"
	}
	if o.namespace != "" && o.namespace != "default" {
		o.group += " in " + o.namespace
	}
	if references := c.Metadata.OwnerReferences; len(references) > 0 {
		o.group = kind + " of " + strings.ToLower(references[0].Kind) + "/" + references[0].Name
		if owner := t.objects[t.history.ByUID(references[0].UID)]; owner != nil {
			o.group = kind + " of " + owner.group
		}
	}
	return o
}

// isPast says that a timestamp is older than the version, seen at the given moment, that carries it.
// Kubernetes keeps only whole seconds, and a write takes a moment to be seen.
func (t *conditionTracker) isPast(timestamp string, at float64) bool {
	const leeway = 2.0
	moment, err := time.Parse(time.RFC3339, timestamp)
	return err == nil && !t.origin.IsZero() && moment.Sub(t.origin).Seconds() < max(at-leeway, -1)
}

func (t *conditionTracker) link(o *object, c *content) {
	o.owners = o.owners[:0]
	for _, reference := range c.Metadata.OwnerReferences {
		if owner := t.objects[t.history.ByUID(reference.UID)]; owner != nil {
			o.owners = append(o.owners, owner)
		}
	}
}

// compare records how a version's conditions differ from the one before. An object that is older than the
// trace has no version before, so its timestamps tell what is new.
func (t *conditionTracker) compare(o *object, now []builtin.Condition, current *change, firstOfOldObject bool) {
	for i, seen := range now {
		if seen.Type == "" || slices.ContainsFunc(now[:i], func(c builtin.Condition) bool { return c.Type == seen.Type }) {
			continue
		}
		condition := t.condition(o, seen.Type)
		next := Transition{Status: seen.Status, Reason: seen.Reason, AtSeconds: current.at}
		switch {
		case firstOfOldObject && (seen.LastTransitionTime == "" || t.isPast(seen.LastTransitionTime, current.at)):
			next.AtSeconds = 0
			condition.moveTo(next)
		case len(condition.History) == 0 || condition.Status != seen.Status || condition.Reason != seen.Reason:
			condition.moveTo(next)
			t.time(o, condition, current)
		}
	}
	for _, condition := range o.conditions {
		present := slices.ContainsFunc(now, func(c builtin.Condition) bool { return c.Type == condition.Type })
		if !present && condition.Status != Removed {
			condition.moveTo(Transition{Status: Removed, AtSeconds: current.at})
			t.time(o, condition, current)
		}
	}
}

func (t *conditionTracker) condition(o *object, conditionType string) *Condition {
	for _, condition := range o.conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	condition := &Condition{Object: o.label, Namespace: o.namespace, APIGroup: o.apiGroup, Group: o.group, Type: conditionType}
	o.conditions, t.all = append(o.conditions, condition), append(t.all, condition)
	return condition
}

func (c *Condition) moveTo(next Transition) {
	if next.Status != c.Status && slices.ContainsFunc(c.History, func(t Transition) bool { return t.Status == next.Status }) {
		c.Flaps++
	}
	c.Transition, c.History = next, append(c.History, next)
}

// time measures the transition that current made. One from before the first step is left without a Step.
func (t *conditionTracker) time(o *object, c *Condition, current *change) {
	if t.origin.IsZero() && t.acted.Number == 0 {
		return
	}
	if t.acted.Number == 0 {
		t.acted.Number = 1
	}
	c.Step, c.SinceStepSeconds = t.acted.Label(), between(t.acted.AtSeconds, current.at)
	c.SinceHealSeconds = t.run.sinceHeal(current.at)
	if o.created != nil {
		c.SinceCreationSeconds = new(between(*o.created, current.at))
	}
	c.LagSeconds, c.Cause = nil, ""
	if cause := o.lastChangeNotBy(current.writer); cause != nil {
		c.LagSeconds, c.Cause = new(between(cause.at, current.at)), cause.object+" changed"
		if cause.writer != "" {
			c.Cause += " by " + cause.writer
		}
	}
}

func (o *object) lastChangeNotBy(writer string) *change {
	var last *change
	consider := func(changes *lastChanges) {
		if c := changes.notBy(writer); c != nil && (last == nil || c.at > last.at) {
			last = c
		}
	}
	consider(&o.own)
	consider(&o.dependents)
	for _, owner := range o.owners {
		consider(&owner.own)
	}
	return last
}
