// Package objects reads the objects of a trace: who wrote each version, which of them a check is about, and
// what they say about being stuck.
package objects

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
)

// History adds authors and resources to the index of a trace. Its moments are seconds from the first step.
type History struct {
	*history.Index
	kinds   []trace.Kind
	authors map[string]*trace.Request
	all     []*object
	known   map[*history.Object]*object
	// byName has several objects where a name was used again.
	byName map[name][]*object
	// events are the Kubernetes Events, which all leaves out.
	events []*object
}

type name struct{ resource, namespace, name string }

type object struct {
	*history.Object
	name
	kind string
}

type version = history.Version

// content is what this package reads of any kind of object.
type content struct {
	Metadata struct {
		Labels            map[string]string
		Finalizers        []string
		DeletionTimestamp string
		OwnerReferences   []struct{ UID string }
	}
	Spec struct {
		NodeName   string
		Containers []container
		Volumes    []struct{ PersistentVolumeClaim struct{ ClaimName string } }
	}
	Status struct {
		Phase                                    string
		Conditions                               []condition
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
	// The rest is of an Event.
	InvolvedObject        struct{ UID string }
	Type, Reason, Message string
}

type condition struct{ Type, Status, Reason, Message string }

type container struct {
	Name          string
	Command, Args []string
}

type containerStatus struct {
	Name  string
	Ready bool
	State struct {
		Running    *struct{}
		Waiting    *struct{ Reason, Message string }
		Terminated *termination
	}
	LastState struct{ Terminated *termination }
}

type termination struct {
	ExitCode        int
	Reason, Message string
}

// HistoryOf indexes a trace.
func HistoryOf(events []trace.Event, kinds []trace.Kind) *History {
	h := &History{Index: history.Of(events), kinds: kinds, authors: trace.Authors(events), known: map[*history.Object]*object{}, byName: map[name][]*object{}}
	if kinds == nil {
		h.kinds = h.writtenKinds()
	}
	for _, life := range h.Objects {
		h.add(life)
	}
	for _, event := range events {
		if r := event.Request; r != nil && r.IsWrite() && r.Succeeded() && r.ResourceVersion == "" {
			h.credit(r, (event.At - r.Took).Seconds(), event.At.Seconds())
		}
	}
	return h
}

// writtenKinds is for a trace that lists none. A write names the resource of the kind that it stores.
func (h *History) writtenKinds() (kinds []trace.Kind) {
	seen := map[string]bool{}
	for _, version := range h.Versions {
		if author := h.authors[version.ResourceVersion]; author != nil && !seen[version.Kind] {
			seen[version.Kind] = true
			kinds = append(kinds, trace.Kind{Group: author.Group, Kind: version.Kind, Resource: targetOf(author).resource})
		}
	}
	return kinds
}

func (h *History) add(life *history.Object) {
	v := life.Versions[0]
	o := &object{Object: life, name: name{h.kindNamed(v.Kind).Resource, v.Namespace, v.Name}, kind: v.Kind}
	h.known[life] = o
	h.byName[o.name] = append(h.byName[o.name], o)
	if v.Kind == "Event" {
		h.events = append(h.events, o)
	} else {
		h.all = append(h.all, o)
	}
}

func (h *History) byUID(uid string) *object { return h.known[h.ByUID(uid)] }

func (h *History) kindNamed(word string) trace.Kind {
	if kind, found := builtin.Find(h.kinds, word); found {
		return kind
	}
	return builtin.Guess(word)
}

func targetOf(r *trace.Request) name {
	resource, _, _ := strings.Cut(r.Resource, "/")
	return name{resource, r.Namespace, r.Name}
}

// credit finds the version that a write made whose answer names none, as with a binding or an eviction.
func (h *History) credit(r *trace.Request, sent, answered float64) {
	// Under the real clock a version may be seen after its answer.
	const leeway = 1.0
	for _, o := range h.byName[targetOf(r)] {
		for _, v := range o.Versions {
			if v.At.Seconds() >= sent && v.At.Seconds() <= answered+leeway && h.authors[v.ResourceVersion] == nil {
				h.authors[v.ResourceVersion] = r
				return
			}
		}
	}
}

// Author is the write that made a resourceVersion, or nil.
func (h *History) Author(resourceVersion string) *trace.Request { return h.authors[resourceVersion] }

func contentOf(v *version) *content { return history.As[content](v) }

// contentAt is the last that the object had by then, even if it was deleted.
func (o *object) contentAt(at float64) *content {
	for _, v := range slices.Backward(o.UpTo(at)) {
		if !v.Deleted {
			return contentOf(v)
		}
	}
	return &content{}
}

func (o *object) existsAt(at float64) bool { return o.At(at) != nil }

// since is the version from which something has been true, up to a moment at which it is.
func (o *object) since(at float64, holds func(*version) bool) *version {
	versions := o.UpTo(at)
	i := len(versions) - 1
	for i > 0 && holds(versions[i-1]) {
		i--
	}
	return versions[i]
}

func (o *object) label() string {
	label := o.Versions[0].Label()
	if o.namespace != "" && o.namespace != "default" {
		label += " in " + o.namespace
	}
	return label
}

// Landings are the second events of writes that a "land-late" fault took. They say when the write was stored,
// and are no new try.
func Landings(events []trace.Event) map[*trace.Request]bool {
	late, landings := map[string]bool{}, map[*trace.Request]bool{}
	for _, event := range events {
		if f := event.Fault; f != nil && f.State == trace.FaultInjected {
			late[f.Name] = f.Effect == "land-late"
		}
		if r := event.Request; r != nil && late[r.Fault] && r.ResourceVersion != "" {
			landings[r] = true
		}
	}
	return landings
}
