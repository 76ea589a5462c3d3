package html

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
)

// timeline is all that the page knows of one run. Times are in seconds from the first step.
type timeline struct {
	End       float64         `json:"end"`
	Steps     []reports.Step  `json:"steps"`
	Faults    []reports.Fault `json:"faults"`
	Processes []processChange `json:"processes"`
	Objects   []*objectLane   `json:"objects"`
	Logs      []processLog    `json:"logs"`
	Rulings   []trace.Ruling  `json:"rulings"`
	// Specs are all that the run of a test package has.
	Specs []specView `json:"specs,omitempty"`
}

type processChange struct {
	At    float64            `json:"at"`
	Name  string             `json:"name"`
	State trace.ProcessState `json:"state"`
	// For is the length of a pause, or of a time of stalls.
	For float64 `json:"for,omitempty"`
}

type objectLane struct {
	Label string `json:"label"`
	// Background marks what changes whatever the scenario does, which is hidden at first.
	Background bool                `json:"background,omitempty"`
	Writes     []write             `json:"writes"`
	Conditions []reports.Condition `json:"conditions,omitempty"`
}

// write is a new version of an object, or a request for one that failed.
type write struct {
	At float64 `json:"at"`
	// What is created, changed, deleted or failed, or "first seen" for an object older than the trace.
	What    string         `json:"what"`
	Request *trace.Request `json:"request,omitempty"`
	Fault   string         `json:"fault,omitempty"`
	Changes []fieldChange  `json:"changes,omitempty"`
	// Deleting marks the version in which the object is first on its way out.
	Deleting bool `json:"deleting,omitempty"`
}

type timelineBuilder struct {
	timeline
	history *objects.History
	faults  map[int]string
	lanes   map[string]*objectLane
	// kinds maps a resource to its kind in lower case, as far as the trace's successful writes show it.
	kinds    map[string]string
	previous map[*objectLane]any
}

func timelineOf(run reports.Run, events []trace.Event) timeline {
	b := timelineBuilder{
		timeline: timeline{End: run.SimulatedSeconds, Steps: run.Steps, Faults: run.Faults, Rulings: run.Rulings},
		history:  objects.HistoryOf(events, run.Kinds), faults: trace.FaultsBehind(events),
		lanes: map[string]*objectLane{}, kinds: map[string]string{}, previous: map[*objectLane]any{},
	}
	for _, version := range b.history.Versions {
		b.addVersion(version)
	}
	for _, event := range events {
		if p := event.Process; p != nil && event.At >= 0 {
			b.Processes = append(b.Processes, processChange{event.At.Seconds(), p.Name, p.State, p.For.Seconds()})
		}
	}
	landings := objects.Landings(events)
	for _, event := range events {
		if r := event.Request; r != nil && r.IsWrite() && !r.Succeeded() && !landings[r] && event.At >= 0 {
			b.addFailure(event.At.Seconds(), r)
		}
	}
	for _, condition := range run.Conditions {
		lane := b.lane(condition.Object, condition.Namespace)
		lane.Conditions, lane.Background = append(lane.Conditions, condition), false
	}
	b.Objects = slices.DeleteFunc(b.Objects, func(lane *objectLane) bool { return len(lane.Writes) == 0 })
	for _, lane := range b.Objects {
		slices.SortStableFunc(lane.Writes, func(a, b write) int { return cmp.Compare(a.At, b.At) })
	}
	slices.SortStableFunc(b.Objects, func(x, y *objectLane) int {
		return cmp.Or(cmp.Compare(y.interest(), x.interest()), cmp.Compare(x.Writes[0].At, y.Writes[0].At))
	})
	return b.timeline
}

// interest puts first the objects that a fault touched, and then those with conditions.
func (l *objectLane) interest() int {
	if slices.ContainsFunc(l.Writes, func(w write) bool { return w.Fault != "" }) {
		return 2
	}
	return min(len(l.Conditions), 1)
}

func (b *timelineBuilder) lane(label, namespace string) *objectLane {
	kind, _, _ := strings.Cut(label, "/")
	if namespace != "" && namespace != "default" {
		label += " in " + namespace
	}
	if b.lanes[label] == nil {
		background := slices.Contains([]string{"lease", "event", "node", "events", "leases"}, kind) || namespace == "kube-system"
		b.lanes[label] = &objectLane{Label: label, Background: background}
		b.Objects = append(b.Objects, b.lanes[label])
	}
	return b.lanes[label]
}

func (b *timelineBuilder) addVersion(version *history.Version) {
	at := version.At.Seconds()
	lane := b.lane(version.Label(), version.Namespace)
	before, content := b.previous[lane], decodeContent(version.Content)
	b.previous[lane] = content
	w := write{At: at, What: "changed", Request: b.history.Author(version.ResourceVersion)}
	if w.Request != nil {
		resource, _, _ := strings.Cut(w.Request.Resource, "/")
		b.kinds[resource], w.Fault = strings.ToLower(version.Kind), b.faults[w.Request.ID]
	}
	if at < 0 {
		return
	}
	switch {
	case version.Deleted:
		w.What = "deleted"
	case before == nil && w.Request != nil && w.Request.Verb != "create" && w.Request.Code != http.StatusCreated:
		w.What = "first seen"
	case before == nil:
		w.What = "created"
	}
	if !version.Deleted {
		w.Changes = changesBetween(before, content)
		w.Deleting = isDeleting(version) && (version.Previous == nil || !isDeleting(version.Previous))
	}
	lane.Writes = append(lane.Writes, w)
}

func isDeleting(version *history.Version) bool {
	return history.As[struct {
		Metadata struct{ DeletionTimestamp string }
	}](version).Metadata.DeletionTimestamp != ""
}

func (b *timelineBuilder) addFailure(at float64, r *trace.Request) {
	resource, _, _ := strings.Cut(r.Resource, "/")
	lane := b.lane(cmp.Or(b.kinds[resource], resource)+"/"+cmp.Or(r.Name, "(new)"), r.Namespace)
	lane.Writes = append(lane.Writes, write{At: at, What: "failed", Request: r, Fault: b.faults[r.ID]})
	lane.Background = lane.Background && b.faults[r.ID] == ""
}
