package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
)

// Conduct is what one operator has done in a run.
type Conduct struct {
	*history.Index
	operator string
	events   []trace.Event
	authors  map[string]*trace.Request
}

// ConductOf takes the name of the operator's Controller.
func ConductOf(operator string, events []trace.Event) Conduct {
	return Conduct{history.Of(events), operator, events, trace.Authors(events)}
}

// End is later than all that happens.
const End = 1000 * time.Hour

func (c Conduct) isOwn(r *trace.Request) bool {
	return r != nil && strings.HasPrefix(r.From, c.operator+"/")
}

// StartOf returns when a step began, or End.
func (c Conduct) StartOf(step string) time.Duration {
	for _, event := range c.events {
		if event.Step != nil && event.Step.Name == step {
			return event.At
		}
	}
	return End
}

// Requests returns the operator's since a time.
func (c Conduct) Requests(since time.Duration) (requests []*trace.Request) {
	for _, event := range c.events {
		if event.At >= since && c.isOwn(event.Request) {
			requests = append(requests, event.Request)
		}
	}
	return requests
}

// HasLookedAt says that the operator has been told of an object of a resource, or has asked for one.
func (c Conduct) HasLookedAt(resource string) bool {
	return slices.ContainsFunc(c.events, func(event trace.Event) bool {
		if w := event.Watch; w != nil {
			return w.Resource == resource && strings.HasPrefix(w.To, c.operator+"/")
		}
		return c.isOwn(event.Request) && event.Request.Resource == resource
	})
}

// WasRefused says that the API server has called a request of the operator's forbidden or invalid since a time.
func (c Conduct) WasRefused(since time.Duration) bool {
	return slices.ContainsFunc(c.Requests(since), func(r *trace.Request) bool {
		return r.Resource != faults.PodCalls && (r.Code == http.StatusForbidden || r.Code == http.StatusUnprocessableEntity)
	})
}

// Meta is that of the last version that had content.
func Meta(v *history.Version) *metav1.ObjectMeta {
	if v.Deleted && v.Previous != nil {
		v = v.Previous
	}
	return &history.As[metav1.PartialObjectMetadata](v).ObjectMeta
}

// Selector is how a scenario names an object.
func Selector(v *history.Version) string {
	if group, _, hasGroup := strings.Cut(v.APIVersion, "/"); hasGroup {
		return strings.ToLower(v.Kind) + "." + group + "/" + v.Name
	}
	return v.Label()
}

// isBackground says that an object is housekeeping, or older than the first step.
func (c Conduct) isBackground(v *history.Version) bool {
	return v.Kind == "Event" || v.Kind == "Lease" || Meta(v).CreationTimestamp.Time.Before(c.Origin.Truncate(time.Second))
}

// Alive returns the objects that the run has made, and that are there at a time.
func (c Conduct) Alive(at time.Duration) []*history.Version {
	return slices.DeleteFunc(c.AliveAt(at), c.isBackground)
}

// Children returns those of them that the operator has created.
func (c Conduct) Children(at time.Duration) []*history.Version {
	return slices.DeleteFunc(c.Alive(at), func(v *history.Version) bool { return !c.isOwn(c.authors[v.Of.Versions[0].ResourceVersion]) })
}

// HasUpdated says that the operator has sent an update or a patch of a child since a time, even one that changed nothing.
func (c Conduct) HasUpdated(label string, since time.Duration) bool {
	children := c.Children(since)
	i := slices.IndexFunc(children, func(v *history.Version) bool { return v.Label() == label })
	if i < 0 {
		return false
	}
	creation := c.authors[children[i].Of.Versions[0].ResourceVersion]
	return slices.ContainsFunc(c.Requests(since), func(r *trace.Request) bool {
		return (r.Verb == "update" || r.Verb == "patch") && r.Resource == creation.Resource && r.Name == children[i].Name
	})
}

// Find returns the object with the kind and the name of another, which may be from another run, or nil.
func (c Conduct) Find(like *history.Version, at time.Duration) *history.Version {
	for _, v := range c.Alive(at) {
		if Selector(v) == Selector(like) && v.Namespace == like.Namespace {
			return v
		}
	}
	return nil
}

// Content is untyped JSON, without what changes with every write.
func Content(v *history.Version) map[string]any {
	var content map[string]any
	_ = json.Unmarshal(v.Content, &content) // a deletion has none
	if metadata, has := content["metadata"].(map[string]any); has {
		maps.DeleteFunc(metadata, func(key string, _ any) bool { return key != "labels" && key != "annotations" })
	}
	return content
}

// Edit is a write of the operator's that has changed an object.
type Edit struct {
	*history.Version
	history.Change
	Request *trace.Request
}

func (e Edit) String() string {
	if e.Kind == "Secret" {
		return fmt.Sprintf("%s of %s, at %s", e.Path, e.Label(), path.Base(e.Request.Site))
	}
	return fmt.Sprintf("%s of %s from %s to %s, at %s", e.Path, e.Label(), Show(e.From, longestValue), Show(e.To, longestValue), path.Base(e.Request.Site))
}

// Edits returns those since a time, to the objects that the run has made.
func (c Conduct) Edits(since time.Duration) (edits []Edit) {
	for _, v := range c.Versions {
		author := c.authors[v.ResourceVersion]
		if v.At < since || v.Deleted || v.Previous == nil || !c.isOwn(author) || c.isBackground(v) {
			continue
		}
		change := history.FirstChange(Content(v.Previous), Content(v), nil)
		if change == nil {
			change = &history.Change{Path: map[bool]string{true: "data", false: "metadata"}[v.Kind == "Secret"]}
		}
		edits = append(edits, Edit{v, *change, author})
	}
	return edits
}

// Trigger says what has probably set off the reconcile that made an edit.
func (c Conduct) Trigger(edit Edit) string {
	const reaction = time.Second
	for _, v := range slices.Backward(c.Versions) {
		switch {
		case v.Place >= edit.Place || v.Kind == "Event" || v.Kind == "Lease" || v.Kind == "Node":
		case edit.At-v.At > reaction:
			return "No change of an object comes just before each write, so a timer sets it off."
		case v.Of == edit.Of:
			return "Each write follows the last one at once, so the write itself sets off the next reconcile."
		default:
			return "Each write follows a change of " + v.Label() + ", which sets off the reconcile."
		}
	}
	return ""
}

// LostPod returns one that was running at a time, and has been deleted since, or nil.
func (c Conduct) LostPod(since time.Duration) *history.Version {
	for _, v := range c.Alive(since) {
		isForGood := v.Kind == "Pod" && history.As[corev1.Pod](v).Spec.RestartPolicy == corev1.RestartPolicyAlways && Meta(v).DeletionTimestamp == nil
		if last := v.Of.Last(); isForGood && (last.Deleted || Meta(last).DeletionTimestamp != nil) {
			return v
		}
	}
	return nil
}

// Warning returns what the operator has complained about an object since a time, in a Warning Event.
func (c Conduct) Warning(about string, since time.Duration) string {
	for _, v := range c.Versions {
		if v.Kind != "Event" || v.At < since || v.Deleted || !c.isOwn(c.authors[v.ResourceVersion]) {
			continue
		}
		if event := history.As[corev1.Event](v); event.Type == corev1.EventTypeWarning && event.InvolvedObject.Name == about {
			return event.Message
		}
	}
	return ""
}

// EndlessJobs returns the containers of Jobs that are still running an image's own program.
func (c Conduct) EndlessJobs() (containers []corev1.Container) {
	for _, v := range c.Alive(End) {
		isOfJob := slices.ContainsFunc(Meta(v).OwnerReferences, func(r metav1.OwnerReference) bool { return r.Kind == "Job" })
		if v.Kind != "Pod" || !isOfJob || history.As[corev1.Pod](v).Status.Phase != corev1.PodRunning {
			continue
		}
		for _, container := range history.As[corev1.Pod](v).Spec.Containers {
			isKnown := slices.ContainsFunc(containers, func(other corev1.Container) bool { return other.Name == container.Name })
			if words := slices.Concat(container.Command, container.Args); !isKnown && (len(words) == 0 || words[0] != "sleep") {
				containers = append(containers, container)
			}
		}
	}
	return containers
}
