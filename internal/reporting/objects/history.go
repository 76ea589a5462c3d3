// Package objects reads the objects of a trace: who wrote each version, which of them a check is about, and
// what they say about being stuck.
package objects

import (
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/reports/trace"
)

// History is every version of every object in a trace. Its moments are seconds from the first step.
type History struct {
	kinds   []trace.Kind
	authors map[string]*trace.Request
	all     []*object
	byUID   map[string]*object
	// byName has several objects where a name was used again.
	byName map[name][]*object
	// events are the Kubernetes Events, which all leaves out.
	events []*object
}

type name struct{ resource, namespace, name string }

type object struct {
	name
	kind     string
	versions []*version
}

type version struct {
	*trace.Object
	at      float64
	decoded *content
}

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
		Running *struct{}
		Waiting *struct{ Reason, Message string }
	}
}

// HistoryOf indexes a trace. Contents are decoded only when they are asked for.
func HistoryOf(events []trace.Event, kinds []trace.Kind) *History {
	h := &History{kinds: kinds, authors: trace.Authors(events), byUID: map[string]*object{}, byName: map[name][]*object{}}
	if kinds == nil {
		h.kinds = h.writtenKinds(events)
	}
	for _, event := range events {
		if event.Object != nil {
			h.add(&version{Object: event.Object, at: event.At.Seconds()})
		}
	}
	for _, event := range events {
		if r := event.Request; r != nil && r.IsWrite() && r.Succeeded() && r.ResourceVersion == "" {
			h.credit(r, (event.At - r.Took).Seconds(), event.At.Seconds())
		}
	}
	return h
}

// writtenKinds is for a trace that lists none. A write names the resource of the kind that it stores.
func (h *History) writtenKinds(events []trace.Event) (kinds []trace.Kind) {
	seen := map[string]bool{}
	for _, event := range events {
		if version := event.Object; version != nil && !seen[version.Kind] && h.authors[version.ResourceVersion] != nil {
			author := h.authors[version.ResourceVersion]
			seen[version.Kind] = true
			kinds = append(kinds, trace.Kind{Group: author.Group, Kind: version.Kind, Resource: targetOf(author).resource})
		}
	}
	return kinds
}

func (h *History) add(v *version) {
	key := cmp.Or(v.UID, v.Namespace+"/"+v.Label())
	o := h.byUID[key]
	if o == nil {
		o = &object{name: name{h.kindNamed(v.Kind).Resource, v.Namespace, v.Name}, kind: v.Kind}
		h.byUID[key], h.byName[o.name] = o, append(h.byName[o.name], o)
		if v.Kind == "Event" {
			h.events = append(h.events, o)
		} else {
			h.all = append(h.all, o)
		}
	}
	o.versions = append(o.versions, v)
}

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
		for _, v := range o.versions {
			if v.at >= sent && v.at <= answered+leeway && h.authors[v.ResourceVersion] == nil {
				h.authors[v.ResourceVersion] = r
				return
			}
		}
	}
}

// Author is the write that made a resourceVersion, or nil.
func (h *History) Author(resourceVersion string) *trace.Request { return h.authors[resourceVersion] }

func (v *version) content() *content {
	if v.decoded == nil {
		// A custom resource may give these fields any shape. What does not fit is skipped, and the rest is read.
		v.decoded = &content{}
		_ = json.Unmarshal(v.Content, v.decoded)
	}
	return v.decoded
}

func (o *object) upTo(at float64) []*version {
	return o.versions[:sort.Search(len(o.versions), func(i int) bool { return o.versions[i].at > at })]
}

// contentAt is the last that the object had by then, even if it was deleted.
func (o *object) contentAt(at float64) *content {
	for _, v := range slices.Backward(o.upTo(at)) {
		if !v.Deleted {
			return v.content()
		}
	}
	return &content{}
}

func (o *object) existsAt(at float64) bool {
	versions := o.upTo(at)
	return len(versions) > 0 && !versions[len(versions)-1].Deleted
}

// since is the version from which something has been true, up to a moment at which it is.
func (o *object) since(at float64, holds func(*version) bool) *version {
	versions := o.upTo(at)
	i := len(versions) - 1
	for i > 0 && holds(versions[i-1]) {
		i--
	}
	return versions[i]
}

func (o *object) label() string {
	label := o.versions[0].Label()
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
