package chaos

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/reports/trace"
)

// fact is one value of one field, in objects of a kind. With an empty path it only says that they exist.
type fact struct {
	field
	namespace string
	// match is a check's, for the objects that have the fact.
	match string
}

type field struct {
	kind schema.GroupVersionKind
	// path has a separator before each key and each element of a list.
	path string
}

const separator = "\x00"

// anyTime is the match of an annotation that holds a time. Only that it is there counts.
const anyTime = "a time"

func (f field) parent() field {
	f.path = f.path[:max(strings.LastIndex(f.path, separator), 0)]
	return f
}

func (f field) String() string {
	path := strings.NewReplacer(separator+"[", "[", separator, ".").Replace(f.path)
	return strings.ToLower(f.kind.Kind) + " " + cmp.Or(strings.TrimPrefix(path, "."), "exists")
}

// state has the names of the objects that have each fact. It is about those that a run has created.
type state map[fact][]string

func stateAt(events []trace.Event, at time.Duration) state {
	index := history.Of(events)
	origin := index.Origin.Truncate(time.Second)
	return stateOf(slices.DeleteFunc(index.AliveAt(at), func(v *history.Version) bool {
		return v.Kind != "Node" && metaOf(v).CreationTimestamp.Time.Before(origin)
	}))
}

func stateOf(objects []*history.Version) state {
	s := state{}
	revisions := revisionsIn(objects)
	var nodes []string
	for _, object := range objects {
		if object.Kind == "Node" {
			nodes = append(nodes, object.Name)
		}
	}
	for _, object := range objects {
		var content unstructured.Unstructured
		if isHousekeepingKind(object.Kind) || content.UnmarshalJSON(object.Content) != nil {
			continue
		}
		if object.Kind == controllerRevision {
			// A gap in the numbers only records the way that a run took. Their order counts.
			owner, number := revisionOf(object)
			earlier, _ := slices.BinarySearch(revisions[owner], number)
			content.Object["revision"] = earlier + 1
			// Its annotations are a copy of the owner's at that moment, so they too only record the way.
			content.SetAnnotations(nil)
		}
		r := reader{s, object, nodes}
		exists := field{kind: content.GroupVersionKind()}
		r.add(exists, "")
		r.read(exists, withoutHistory(content, builtin.ConditionsOf(object.Content)), func(whole any) any { return whole })
	}
	return s
}

const controllerRevision = "ControllerRevision"

func revisionOf(object *history.Version) (owner types.UID, number int64) {
	revision := history.As[appsv1.ControllerRevision](object)
	return ptr.Deref(metav1.GetControllerOf(revision), metav1.OwnerReference{}).UID, revision.Revision
}

// revisionsIn returns the sorted numbers of each owner's.
func revisionsIn(objects []*history.Version) map[types.UID][]int64 {
	numbers := map[types.UID][]int64{}
	for _, object := range objects {
		if object.Kind == controllerRevision {
			owner, number := revisionOf(object)
			numbers[owner] = append(numbers[owner], number)
			slices.Sort(numbers[owner])
		}
	}
	return numbers
}

// withoutHistory takes out what only records the way that a run took. Conditions are counted by finalConditions.
func withoutHistory(content unstructured.Unstructured, conditions builtin.Conditions) map[string]any {
	// The status of what has failed says how far it got, which a retry may rightly change.
	if conditions.IsTrue("Failed") {
		delete(content.Object, "status")
	}
	if phase, _, _ := unstructured.NestedString(content.Object, "status", "phase"); content.GetKind() == "Pod" {
		content.Object["status"] = map[string]any{"phase": phase}
	}
	if content.GetGenerateName() != "" {
		content.SetName("")
	}
	for _, path := range [][]string{
		{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"status", "conditions"},
	} {
		unstructured.RemoveNestedField(content.Object, path...)
	}
	return content.Object
}

// Counters of writes, digests of what went before, and values that are drawn or read off the clock, can agree in a few runs by chance.
// What is redacted cannot be checked for.
var (
	volatileKey = regexp.MustCompile(`^(resourceVersion|generation|observedGeneration|message)$|(?i:hash|checksum)$`)
	// elapsed finds the fields of a status that add up time.
	elapsed = regexp.MustCompile(`^\x00status\x00.*(Seconds|Duration|Millis)$`)
	// stamped finds the annotations in which a controller notes that it has done something, or has yet to.
	stamped      = regexp.MustCompile(`^(\x00spec\x00template)?\x00metadata\x00annotations\x00[^\x00]+$`)
	instant      = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:`)
	volatileText = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:|[0-9a-f]{8}(-[0-9a-f]{4}){3}-|\b\d+(\.\d+){3}\b|` + regexp.QuoteMeta(redact.Mark))
)

// reader adds the facts of one object to a state.
type reader struct {
	state  state
	object *history.Version
	nodes  []string
}

func (r reader) add(at field, match string) {
	f := fact{at, r.object.Namespace, match}
	r.state[f] = addNew(r.state[f], r.object.Name)
}

// read takes the value of a field, and what puts a value in its place in an otherwise empty object.
func (r reader) read(at field, value any, wrap func(any) any) {
	within := func(part string) field { return field{at.kind, at.path + separator + part} }
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if !volatileKey.MatchString(key) && !volatileText.MatchString(key) {
				r.read(within(key), inner, func(v any) any { return wrap(map[string]any{key: v}) })
			}
		}
	case []any:
		for _, element := range value {
			fields, _ := element.(map[string]any)
			name, _ := fields["name"].(string)
			r.read(within("["+name+"]"), element, func(v any) any {
				if part, isMap := v.(map[string]any); isMap && name != "" {
					part["name"] = name
				}
				return wrap([]any{v})
			})
		}
	default:
		// To a check, a zero is the same as nothing.
		text, _ := value.(string)
		if instant.MatchString(text) && stamped.MatchString(at.path) && !strings.Contains(at.path, "kubernetes.io/") {
			r.add(at, anyTime)
			return
		}
		if value != nil && !elapsed.MatchString(at.path) && !reflect.ValueOf(value).IsZero() && !volatileText.MatchString(text) && !slices.Contains(r.nodes, text) {
			match, _ := json.Marshal(wrap(value)) // it was JSON
			r.add(at, string(match))
		}
	}
}
