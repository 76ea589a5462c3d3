package checkers

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
)

// record is a trace, as the checkers read it.
type record struct {
	events []trace.Event
	Outside
	*history.Index
	// versions are those of the index that a checker judges.
	versions []*version
	end      time.Duration
	// unrest says why the state at the end cannot be judged, or is "".
	unrest string
	// doubt is set by a checker that met a wrong state which is too new to judge.
	doubt string
}

type version = history.Version

func newRecord(events []trace.Event, outside Outside) *record {
	h := &record{events: events, Outside: outside, Index: history.Of(events)}
	h.versions = slices.DeleteFunc(slices.Clone(h.Versions), isHousekeeping)
	for _, event := range events {
		h.end = max(h.end, event.At)
	}
	h.unrest = CourseOf(events).Unrest(h.end)
	return h
}

func isHousekeeping(v *version) bool { return v.Kind == "Event" || v.Kind == "Lease" }

// latest returns the last version of an object, or nil.
func (h *record) latest(uid string) *version {
	o := h.ByUID(uid)
	if o == nil || isHousekeeping(o.Last()) {
		return nil
	}
	return o.Last()
}

// areOld says whether controllers have had time to react to the versions that show a wrong state. If they have
// not, the checker has no answer.
func (h *record) areOld(versions ...*version) bool {
	for _, v := range versions {
		if h.end-v.At < Calm {
			h.doubt = fmt.Sprintf("%s looks wrong, but changed within the last %s", v.Label(), Calm)
			return false
		}
	}
	return true
}

// alive returns the last version of each object that exists at the end.
func (h *record) alive() []*version {
	return slices.DeleteFunc(slices.Clone(h.versions), func(v *version) bool { return v.Deleted || v.Of.Last() != v })
}

func metaOf(v *version) *metav1.ObjectMeta {
	return &history.As[metav1.PartialObjectMetadata](v).ObjectMeta
}

// decode fails for a deletion, which has no content.
func decode[T any](v *version) (content T, ok bool) {
	err := json.Unmarshal(v.Content, &content)
	return content, err == nil
}
