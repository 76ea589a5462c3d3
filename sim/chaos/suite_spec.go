package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/play/suite"
	"github.com/lockstep/lockstep/internal/reporting/specs"
	"github.com/lockstep/lockstep/reports/trace"
)

// spec is one that has run without faults.
type spec struct {
	trace.Spec
	of                    *testSuite
	Began, Decided, Ended time.Duration
	// starts are those of the earlier specs, and last its own.
	starts []time.Time
	// lastWrite numbers the last that it makes before it is decided, and is 0 if it makes none. Holding the answer to
	// that lets the controllers come to rest, before the spec looks at what they did and then cleans up.
	lastWrite int
	// older has the objects that were there at its start and changed under it, as they were then.
	older map[string]*history.Version
	// leaving has the UIDs of those that were being deleted. No other spec sees the end of them.
	leaving []string

	// mu is held while usual is learnt.
	mu    sync.Mutex
	usual *usualCourse
}

func specOf(of *testSuite, part specs.Part, events []trace.Event, starts []time.Time) *spec {
	s := &spec{
		Spec: part.Spec, of: of, Began: part.Began, Decided: part.Decided, Ended: part.Ended, starts: slices.Clip(starts),
		older: map[string]*history.Version{},
	}
	from, to := s.placesIn(events)
	s.lastWrite = len(suite.RequestsOf(events[from:to]).Until(s.Decided).Writes())
	for _, v := range of.index.Between(from, to) {
		if v.Previous != nil && v.Previous.Place < from {
			s.older[v.UID] = v.Previous
			if metaOf(v.Previous).DeletionTimestamp != nil {
				s.leaving = append(s.leaving, v.UID)
			}
		}
	}
	return s
}

func (s *spec) Troubled() bool { return s.State == trace.SpecFailed || s.Flaky }

// placesIn returns where its events begin and end in the clean run.
func (s *spec) placesIn(events []trace.Event) (from, to int) {
	byTime := func(event trace.Event, at time.Duration) int { return cmp.Compare(event.At, at) }
	from, _ = slices.BinarySearchFunc(events, s.Began, byTime)
	to, _ = slices.BinarySearchFunc(events, s.Ended+1, byTime)
	return from, to
}

// ownership tells the objects of a spec from those that others have left behind, and that controllers still work on.
type ownership struct {
	*spec
	// written has the namespace and name of what the spec has written to.
	written map[[2]string]bool
	// latest returns nil for an object that is unknown.
	latest func(uid string) *history.Version
}

func (s *spec) ownershipIn(events []trace.Event, latest func(uid string) *history.Version) ownership {
	o := ownership{s, map[[2]string]bool{}, latest}
	for _, write := range suite.RequestsOf(events).Writes() {
		o.written[[2]string{write.Request.Namespace, write.Request.Name}] = true
	}
	return o
}

func (s *spec) isOlder(uid string) bool {
	known := s.of.index.ByUID(uid)
	return known != nil && known.Versions[0].At < s.Began
}

// has finds what the spec has written to, what is leaving, what is new and has no owner, and what belongs to those.
func (o ownership) has(v *history.Version) bool {
	const deepest = 8 // owners may form a ring
	for range deepest {
		owners := metaOf(v).OwnerReferences
		if o.written[[2]string{v.Namespace, v.Name}] || slices.Contains(o.leaving, v.UID) {
			return true
		}
		if len(owners) == 0 {
			return !o.isOlder(v.UID)
		}
		if v = o.latest(string(owners[0].UID)); v == nil {
			return false
		}
	}
	return false
}

// objectsAt has the spec's objects in the trace of one of its own runs.
func (s *spec) objectsAt(events []trace.Event, at time.Duration) (objects []*history.Version) {
	latest := map[string]*history.Version{}
	for uid, v := range s.older {
		// A version keeps what it has decoded, and other workers read the same.
		latest[uid] = &history.Version{Object: v.Object}
	}
	for _, v := range history.Of(events).Versions {
		if v.At <= at && (latest[v.UID] != nil || !s.isOlder(v.UID)) {
			latest[v.UID] = v
		}
	}
	own := s.ownershipIn(events, func(uid string) *history.Version {
		// envtest collects no garbage, so what a deleted owner leaves depends only on how far its controller had got.
		if v := latest[uid]; v != nil && !v.Deleted {
			return v
		}
		return nil
	})
	for _, uid := range slices.Sorted(maps.Keys(latest)) {
		if v := latest[uid]; !v.Deleted && own.has(v) {
			// A spec tends to make up its namespace.
			objects = append(objects, &history.Version{Object: withoutNamespace(*v.Object)})
		}
	}
	return objects
}

func withoutNamespace(object trace.Object) *trace.Object {
	object.Namespace = ""
	return &object
}

const conditionsPath = separator + "conditions" + separator

// addConditions adds what finalConditions checks in a scenario.
func (s state) addConditions(objects []*history.Version) {
	for _, v := range objects {
		conditions := builtin.ConditionsOf(v.Content)
		ended := slices.ContainsFunc(endings, conditions.IsTrue)
		for _, c := range conditions {
			if c.Status == "True" && v.Kind != "Pod" && !isHousekeepingKind(v.Kind) && (!ended || slices.Contains(endings, c.Type)) {
				at := field{schema.FromAPIVersionAndKind(v.APIVersion, v.Kind), conditionsPath + c.Type}
				reader{state: s, object: v}.add(at, fmt.Sprintf("the condition %s=True", c.Type))
			}
		}
	}
}
