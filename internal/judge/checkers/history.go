package checkers

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/action"
	"github.com/lockstep/lockstep/reports/trace"
)

// history is a trace, indexed for the checkers.
type history struct {
	events []trace.Event
	logs   fs.FS
	// versions are in the order in which they were stored, and latest has the last of each UID.
	versions []*version
	latest   map[string]*version
	// disturbed is when a fault, a process or a step last did anything.
	disturbed, end time.Duration
	// unsettled says that a fault still acts, or a process is down, at the end.
	unsettled bool
	// origin is the cluster's time at the first step.
	origin time.Time
}

type version struct {
	*trace.Object
	at   time.Duration
	meta metav1.ObjectMeta
}

func newHistory(events []trace.Event, logs fs.FS) *history {
	h := &history{events: events, logs: logs, latest: map[string]*version{}}
	lasting := map[string]bool{}
	for _, event := range events {
		h.end = max(h.end, event.At)
		if !event.Origin.IsZero() {
			h.origin = event.Origin
		}
		switch {
		case event.Object != nil:
			h.add(event)
		case event.Fault != nil:
			h.disturbed = event.At
			if fault := event.Fault; fault.State == trace.FaultHealed {
				delete(lasting, "fault "+fault.Name)
			} else if fault.State == trace.FaultFired && slices.Contains(holdingEffects, fault.Effect) {
				lasting["fault "+fault.Name] = true
			}
		case event.Process != nil:
			h.disturbed = event.At
			switch event.Process.State {
			case trace.ProcessKilled, trace.ProcessExited:
				lasting[event.Process.Name] = true
			case trace.ProcessReady:
				delete(lasting, event.Process.Name)
			}
		case event.Step != nil && action.Acts(event.Step.Action):
			h.disturbed = event.At
		}
	}
	h.unsettled = len(lasting) > 0
	return h
}

// holdingEffects go on acting, without a trace, until they are healed.
var holdingEffects = []string{"freeze", "hold-request", "hold-response", "timeout"}

func (h *history) add(event trace.Event) {
	if event.Object.Kind == "Event" || event.Object.Kind == "Lease" {
		return
	}
	v := &version{Object: event.Object, at: event.At}
	if content, ok := decode[metav1.PartialObjectMetadata](v); ok {
		v.meta = content.ObjectMeta
	}
	h.versions = append(h.versions, v)
	h.latest[v.UID] = v
}

func (h *history) isCalm() bool { return !h.unsettled && h.end-h.disturbed >= Calm }

// isOld says whether controllers have had time to react to the version.
func (h *history) isOld(v *version) bool { return h.end-v.at >= Calm }

// alive returns the last version of each object that exists at the end.
func (h *history) alive() []*version {
	return slices.DeleteFunc(slices.Clone(h.versions), func(v *version) bool { return v.Deleted || h.latest[v.UID] != v })
}

func (v *version) is(group, kind string) bool {
	return v.Kind == kind && strings.HasPrefix(v.APIVersion, group+"/")
}

// decode fails for a deletion, which has no content.
func decode[T any](v *version) (content T, ok bool) {
	err := json.Unmarshal(v.Content, &content)
	return content, err == nil
}
