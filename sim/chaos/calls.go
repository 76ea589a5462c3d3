package chaos

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

// call is a request of a controller's in a clean run, and what says how likely a fault on it is to do harm.
type call struct {
	*trace.Request
	arrival time.Duration
	// role is a pattern for the names that its object could have in another run, or for another owner.
	role string
	// purpose says what a write changes. It tells apart the writes of one line that sets a whole status.
	purpose string
	// object is the version that it made or, failing that, the latest of its object. It may be nil.
	object *history.Version
	// changes says that it made a version or deleted something, and unnamed that the server made up the name.
	changes, unnamed bool
	// sequel is what else its caller does next, which a lost answer could keep it from. It may be nil.
	sequel *trace.Request
	// isFleeting says that its object is deleted later, and any harm to it with it.
	isFleeting bool
	// isWatched says that its process has a cache of the resource.
	isWatched bool
}

// soon is how close two requests of one caller are if one reconcile makes both.
const soon = 200 * time.Millisecond

// callsIn returns the requests of controllers that a fault could take, in the order of their arrival. The versions
// may begin before the events.
func callsIn(events []trace.Event, versions []*history.Version) []call {
	watched := map[[2]string]bool{}
	var calls []call
	var given []string
	var prompts []time.Duration
	for _, event := range events {
		switch r := event.Request; {
		case event.Watch != nil:
			watched[[2]string{event.Watch.To, event.Watch.Resource}] = true
		case r == nil:
		case r.By == trace.BySpec && r.IsWrite() && r.Name != "":
			given = addNew(given, r.Name)
			prompts = append(prompts, event.At-r.Took)
		case isController(r) && isFaultable(r):
			calls = append(calls, call{Request: r, arrival: event.At - r.Took})
		}
	}
	// A fault counts requests as they arrive, and the trace has them as they are answered.
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.ID, b.ID) })
	authors, objects := trace.Authors(events), objectsOf(versions)
	for i := range calls {
		c := &calls[i]
		made := objects.byVersion[c.ResourceVersion]
		c.object = cmp.Or(made, objects.byName[c.Namespace+"/"+c.Name])
		isAuthor := made != nil && authors[c.ResourceVersion] == c.Request && made.At >= c.arrival
		c.changes = c.Succeeded() && (isAuthor || c.IsWrite() && c.Verb != "update" && c.Verb != "patch")
		if isAuthor {
			c.purpose = purposeOf(made)
		}
		if objects.isLetGo(c) {
			c.changes, c.purpose = true, finalizers
		}
		c.role, c.unnamed = roleOf(c.Name, c.object, given)
		c.isFleeting = c.object != nil && c.object.Of.Last().Deleted
		c.isWatched = watched[[2]string{c.From, parentOf(c.Resource)}]
	}
	slices.Sort(prompts)
	findSequels(calls, prompts)
	return calls
}

// findSequels takes the times of the user's writes. What comes after one of those answers it, and no earlier call.
func findSequels(calls []call, prompts []time.Duration) {
	answers := func(c *call) int {
		prompt, _ := slices.BinarySearch(prompts, c.arrival)
		return prompt
	}
	next := map[string]*call{}
	for i := range slices.Backward(calls) {
		c := &calls[i]
		if later := next[c.Caller()]; later != nil && later.arrival-c.arrival < soon && later.target() != c.target() && answers(later) == answers(c) {
			c.sequel = later.Request
		}
		if c.changes || c.isExec() {
			next[c.Caller()] = c
		}
	}
}

func processOf(r *trace.Request) string {
	process, _, _ := strings.Cut(r.From, "/")
	return process
}

func parentOf(resource string) string {
	parent, _, _ := strings.Cut(resource, "/")
	return parent
}

func isController(r *trace.Request) bool {
	return r.By == trace.ByController && processOf(r) != reconcilers.APIServer && (r.From == faults.Test || strings.Contains(r.From, "/"))
}

func isHousekeeping(r *trace.Request) bool {
	return slices.Contains([]string{"events", "leases", "serviceaccounts/token"}, r.Resource)
}

// ofInformer finds the lists that fill a cache, and that client-go retries by itself.
var ofInformer = regexp.MustCompile(`^$|^k8s\.io/client-go[/@]|^sigs\.k8s\.io/controller-runtime[/@]|/informers/`)

func isFaultable(r *trace.Request) bool {
	if r.Resource == "" || r.Resource == faults.PodCalls || r.Verb == "watch" || isHousekeeping(r) {
		return false
	}
	return r.IsWrite() || !ofInformer.MatchString(r.Site)
}

func (c call) isExec() bool { return c.Resource == "pods/exec" }

// target is the same for the calls that one line makes about objects with one role.
func (c call) target() string {
	return strings.Join([]string{c.Site, c.Caller(), c.Verb, c.Resource, c.role, c.Command}, " ")
}

// state tells apart the calls of one target.
func (c call) state() string { return fmt.Sprint(c.purpose, c.changes, c.isMarked()) }

// isMarked says that its caller next writes to the same object from another line, as one does to note what is left to do.
func (c call) isMarked() bool {
	return c.changes && c.sequel != nil && c.sequel.Site != c.Site && c.sequel.Resource == c.Resource && c.sequel.Name == c.Name
}

// matcher leaves out the line, which the fix of a bug would move.
func (c call) matcher() faults.RequestMatcher {
	m := faults.RequestMatcher{From: c.Caller(), Verb: c.Verb, Resource: c.Resource, Name: c.role}
	if c.From == faults.Test {
		m.From = faults.Test
	}
	if file, _, _ := strings.Cut(path.Base(c.Site), ":"); strings.HasSuffix(file, ".go") {
		m.Site = file
	}
	return m
}

// tally counts the calls that a matcher takes.
type tally struct {
	calls   []call
	matches map[faults.RequestMatcher][]call
}

// before returns how many matches a fault must skip to reach a call, if it is injected at a time.
func (t *tally) before(c call, since time.Duration) int {
	m := c.matcher()
	if t.matches[m] == nil {
		filter, _ := m.Compile() // a call's matcher is valid
		for _, other := range t.calls {
			resource, subresource, _ := strings.Cut(other.Resource, "/")
			if filter.Matches(&faults.Request{
				From: other.From, Controller: other.Controller, Site: other.Site, Verb: other.Verb, Resource: resource, Subresource: subresource, Name: other.Name,
			}) {
				t.matches[m] = append(t.matches[m], other)
			}
		}
	}
	first, _ := slices.BinarySearchFunc(t.matches[m], since, func(other call, at time.Duration) int { return cmp.Compare(other.arrival, at) })
	own, _ := slices.BinarySearchFunc(t.matches[m], c.ID, func(other call, id int) int { return cmp.Compare(other.ID, id) })
	return max(own-first, 0)
}

func tallyOf(calls []call) *tally { return &tally{calls, map[faults.RequestMatcher][]call{}} }

// objects finds the versions that requests are about.
type objects struct {
	byVersion, byName map[string]*history.Version
}

func objectsOf(versions []*history.Version) objects {
	o := objects{map[string]*history.Version{}, map[string]*history.Version{}}
	for _, v := range versions {
		o.byVersion[v.ResourceVersion] = v
		if !v.Deleted {
			o.byName[v.Namespace+"/"+v.Name] = v
		}
	}
	return o
}

// isLetGo finds the write that removes an object's last finalizer. It makes no version, and is answered with the one before.
func (o objects) isLetGo(c *call) bool {
	before := o.byVersion[c.ResourceVersion]
	if before == nil || !c.IsWrite() || !c.Succeeded() || len(metaOf(before).Finalizers) == 0 {
		return false
	}
	last := before.Of.Last()
	return last.Deleted && last.Previous == before && last.At >= c.arrival && last.At-c.arrival < c.Took+soon
}

func metaOf(v *history.Version) *metav1.ObjectMeta {
	if v.Deleted && v.Previous != nil {
		v = v.Previous
	}
	return &history.As[metav1.PartialObjectMetadata](v).ObjectMeta
}

var (
	// madeUp finds a part that has a digit, or only the letters of a hash or of a generated name.
	madeUp    = regexp.MustCompile(`[a-z0-9]*[0-9][a-z0-9]*|\b([a-f]{5,}|[bcdfghjklmnpqrstvwxz]{5,})\b`)
	manyStars = regexp.MustCompile(`\*([-.]?\*)+`)
)

// roleOf puts a star for the name of an owner or of what the user has made, and for each part that is
// made up. It returns "" if nothing else is left.
func roleOf(name string, object *history.Version, given []string) (role string, unnamed bool) {
	isPart := func(other string) bool { return strings.Contains("-"+name+"-", "-"+other+"-") }
	if object != nil {
		meta := metaOf(object)
		unnamed = meta.GenerateName != "" && strings.HasPrefix(name, meta.GenerateName)
		if unnamed {
			name = meta.GenerateName + "*"
		}
		var owners []string
		for _, owner := range meta.OwnerReferences {
			owners = append(owners, owner.Name)
		}
		// A child keeps its role though the user writes to it, or to a sibling whose name is part of its own.
		if slices.ContainsFunc(owners, isPart) {
			given = owners
		}
	}
	longest := ""
	for _, other := range given {
		if len(other) > len(longest) && isPart(other) {
			longest = other
		}
	}
	if longest != "" {
		name = strings.Trim(strings.Replace("-"+name+"-", "-"+longest+"-", "-*-", 1), "-")
	}
	role = manyStars.ReplaceAllString(madeUp.ReplaceAllString(name, "*"), "*")
	if role == "*" || strings.ContainsAny(role, `?[\`) {
		return "", unnamed
	}
	return role, unnamed
}

const finalizers = "finalizers"

// purposeOf names the conditions that a version sets, or else which part of its object it changes.
func purposeOf(v *history.Version) string {
	if v.Previous == nil {
		return ""
	}
	if v.Deleted || len(metaOf(v).Finalizers) < len(metaOf(v.Previous).Finalizers) {
		return finalizers
	}
	before := builtin.ConditionsOf(v.Previous.Content)
	var set []string
	for _, c := range builtin.ConditionsOf(v.Content) {
		if !slices.ContainsFunc(before, func(old builtin.Condition) bool { return old.Type == c.Type && old.Status == c.Status }) {
			set = append(set, fmt.Sprintf("%s=%s", c.Type, c.Status))
		}
	}
	type phased struct{ Status struct{ Phase string } }
	if phase := history.As[phased](v).Status.Phase; phase != history.As[phased](v.Previous).Status.Phase {
		set = append(set, phase)
	}
	slices.Sort(set)
	return strings.Join(set, ",")
}
