package objects

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/reports/trace"
)

// Family is what a check is about: the objects that it selects, their owners, all that those own, and the
// claims of their pods. It is empty if the check selects nothing that the trace knows.
type Family struct {
	history *History
	// resource is that of the selected objects, and claims is what the check says of them.
	resource, claims string
	selected         []*object
	members          map[*object]bool
}

// A trace keeps a check only in words, as in "pods in a labelled b=c owned by job/d where …: Ready".
var described = regexp.MustCompile(
	`^(?:the oldest \d+ of )?(\S+?)(?: in (all namespaces|\S+?))?(?: labelled (\S+?))?(?: owned by (\S+?))?(?: where .*?)?(?:: (.*))?$`)

// FamilyOf reads the summary of a step, and takes the objects as they were at the given moment.
func (h *History) FamilyOf(summary string, at float64) Family {
	f := Family{history: h, members: map[*object]bool{}}
	match := described.FindStringSubmatch(summary)
	if match == nil {
		return f
	}
	subject, namespace, labels, ownedBy := match[1], match[2], match[3], match[4]
	f.resource, _ = h.split(subject)
	f.claims = match[5]
	owners := h.named(ownedBy, namespace, at)
	for _, o := range h.named(subject, namespace, at) {
		// A remembered owner, such as $victim, has no name here.
		owned := ownedBy == "" || strings.HasPrefix(ownedBy, "$") ||
			slices.ContainsFunc(h.lineage(o, at), func(above *object) bool { return slices.Contains(owners, above) })
		if owned && hasLabels(o.contentAt(at), labels) {
			f.selected = append(f.selected, o)
		}
	}
	f.gather(slices.Concat(f.selected, owners), at)
	return f
}

func (h *History) split(subject string) (resource, name string) {
	word, name, _ := strings.Cut(subject, "/")
	kind := h.kindNamed(word)
	if slices.ContainsFunc(h.all, func(o *object) bool { return o.resource == word }) {
		return word, name
	}
	return kind.Resource, name
}

// named returns the objects that "pods" or "job/train" has stood for by then.
func (h *History) named(subject, namespace string, at float64) []*object {
	resource, name := h.split(subject)
	var found []*object
	for _, o := range h.all {
		inNamespace := namespace == "all namespaces" || o.namespace == "" || o.namespace == namespace || (namespace == "" && o.namespace == "default")
		if o.resource == resource && (name == "" || o.name.name == name) && inNamespace && o.Versions[0].At.Seconds() <= at {
			found = append(found, o)
		}
	}
	return found
}

func hasLabels(c *content, labels string) bool {
	for label := range strings.SplitSeq(labels, ",") {
		if key, value, _ := strings.Cut(label, "="); c.Metadata.Labels[key] != value {
			return false
		}
	}
	return true
}

// lineage is the object and its owners at any height.
func (h *History) lineage(o *object, at float64) []*object {
	line := []*object{o}
	for i := 0; i < len(line); i++ {
		for _, reference := range line[i].contentAt(at).Metadata.OwnerReferences {
			if owner := h.byUID(reference.UID); owner != nil && !slices.Contains(line, owner) {
				line = append(line, owner)
			}
		}
	}
	return line
}

func (f Family) gather(seeds []*object, at float64) {
	h, heads, namespaces := f.history, map[*object]bool{}, map[string]bool{}
	for _, seed := range seeds {
		for _, o := range h.lineage(seed, at) {
			heads[o] = true
		}
		if seed.kind == "Namespace" {
			namespaces[seed.name.name] = true
		}
	}
	for _, o := range h.all {
		if !namespaces[o.namespace] && !slices.ContainsFunc(h.lineage(o, at), func(above *object) bool { return heads[above] }) {
			continue
		}
		f.members[o] = true
		for _, volume := range o.contentAt(at).Spec.Volumes {
			for _, claim := range h.byName[name{"persistentvolumeclaims", o.namespace, volume.PersistentVolumeClaim.ClaimName}] {
				f.members[claim] = true
			}
		}
	}
}

// Known says whether the family has any member.
func (f Family) Known() bool { return len(f.members) > 0 }

// Selects says whether the request is about the type that the check selects.
func (f Family) Selects(r *trace.Request) bool { return targetOf(r).resource == f.resource }

// Targets says whether the request is about a selected object that was there before a moment.
func (f Family) Targets(r *trace.Request, before float64) bool {
	return slices.ContainsFunc(f.history.byName[targetOf(r)], func(o *object) bool {
		return slices.Contains(f.selected, o) && o.Versions[0].At.Seconds() < before
	})
}

// TargetsOwner says whether the request is about an object that owns a selected one, at any height.
func (f Family) TargetsOwner(r *trace.Request, at float64) bool {
	targets := f.history.byName[targetOf(r)]
	return slices.ContainsFunc(f.selected, func(o *object) bool {
		return slices.ContainsFunc(f.history.lineage(o, at)[1:], func(owner *object) bool { return slices.Contains(targets, owner) })
	})
}

// Excludes says that the request is certainly about an object of another family. A Lease is its holder's
// licence to work, so it matters to all.
func (f Family) Excludes(r *trace.Request) bool {
	targets := f.history.byName[targetOf(r)]
	return f.Known() && len(targets) > 0 && r.Resource != "leases" && !slices.ContainsFunc(targets, func(o *object) bool { return f.members[o] })
}

// Avoids says that the family has pods, and that each was on another node by then.
func (f Family) Avoids(node string, at float64) bool {
	pods := false
	for o := range f.members {
		if o.kind == "Pod" && o.Versions[0].At.Seconds() <= at {
			if on := o.contentAt(at).Spec.NodeName; on == node || on == "" {
				return false
			}
			pods = true
		}
	}
	return pods
}
