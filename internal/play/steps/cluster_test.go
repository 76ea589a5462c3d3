package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

var servedKinds = map[string]string{
	"pods": "Pod", "configmaps": "ConfigMap", "secrets": "Secret", "namespaces": "Namespace", "serviceaccounts": "ServiceAccount",
}

// fakeCluster stores what it is sent, with no rules, and notes what it is asked to do.
type fakeCluster struct {
	clock *clocktesting.FakeClock
	// refuse may fail a request, and afterWrite runs before the answer to a write is sent.
	refuse     func(*http.Request) *apierrors.StatusError
	afterWrite func()
	// asServed may change what the checks are sent, or fail their read.
	asServed func(content map[string]any) error
	// onControl stands in for the processes and the kubelet.
	onControl func(context.Context) error

	mu       sync.Mutex
	objects  map[string]*observe.Version
	revision int64
	history  []*observe.Version
	follower func(*observe.Version)
	calls    []string
	bodies   []string
	steps    []trace.Step
	events   []trace.Event
	began    time.Time
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c *fakeCluster) current(name string) *observe.Version {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects[name]
}

// set merges YAML into an object such as "pods/a", and creates it if need be.
func (c *fakeCluster) set(name, change string) []byte {
	content := []byte("{}")
	if v := c.current(name); v != nil {
		content = must(json.Marshal(v.Content()))
	}
	return c.store(name, must(jsonpatch.MergePatch(content, must(yaml.YAMLToJSON([]byte(change))))), false)
}

func (c *fakeCluster) remove(name string) {
	c.store(name, must(json.Marshal(c.current(name).Content())), true)
}

func (c *fakeCluster) store(name string, content []byte, deleted bool) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revision++
	version, created := &observe.Version{Deleted: deleted, At: c.clock.Now()}, c.revision
	if previous := c.objects[name]; previous != nil {
		version.Previous, created = previous.Object, previous.Created
	}
	var object unstructured.Unstructured
	must(0, json.Unmarshal(content, &object.Object))
	resource, objectName, _ := strings.Cut(name, "/")
	object.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: servedKinds[resource]})
	object.SetName(objectName)
	object.SetUID(types.UID(fmt.Sprint("uid-", created)))
	object.SetResourceVersion(strconv.FormatInt(c.revision, 10))
	if resource != "namespaces" && object.GetNamespace() == "" {
		object.SetNamespace("default")
	}
	content = must(object.MarshalJSON())
	version.Object = must(observe.Decode(content, created, c.revision))
	c.history = append(c.history, version)
	if c.objects[name] = version; deleted {
		delete(c.objects, name)
	}
	if c.follower != nil {
		c.follower(version)
	}
	return content
}

func (c *fakeCluster) Follow(take func(*observe.Version)) ([]*observe.Version, func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.follower = take
	return slices.SortedFunc(maps.Values(c.objects), observe.OldestFirst), func() {}
}

func (c *fakeCluster) Sync(context.Context) error { return nil }

func (c *fakeCluster) Record(e trace.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.At = c.clock.Since(c.began)
	c.events = append(c.events, e)
	if e.Step != nil {
		c.steps = append(c.steps, *e.Step)
	}
}

func (c *fakeCluster) note(call, body string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls, c.bodies = append(c.calls, call), append(c.bodies, body)
}

func (c *fakeCluster) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	answer, refusal := c.serve(r)
	if refusal != nil {
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(int(status.Code))
		answer = status
	}
	must(0, json.NewEncoder(w).Encode(answer))
	return w.Result(), nil
}

func (c *fakeCluster) serve(r *http.Request) (any, *apierrors.StatusError) {
	switch r.URL.Path {
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}, nil
	case "/apis":
		return metav1.APIGroupList{}, nil
	case "/api/v1":
		list := metav1.APIResourceList{GroupVersion: "v1"}
		for _, name := range slices.Sorted(maps.Keys(servedKinds)) {
			kind := servedKinds[name]
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: name, SingularName: strings.ToLower(kind), Kind: kind, Namespaced: kind != "Namespace",
			})
		}
		return list, nil
	}
	var body []byte
	if r.Body != nil {
		body = must(io.ReadAll(r.Body))
	}
	parts := strings.Split(strings.TrimPrefix(r.URL.Path, "/api/v1/"), "/")
	if len(parts) > 2 && parts[0] == "namespaces" {
		parts = parts[2:]
	}
	c.note(strings.TrimSpace(r.Method+" "+strings.Join(parts, "/")+" "+r.URL.Query().Get("labelSelector")), string(body))
	if c.refuse != nil {
		if refusal := c.refuse(r); refusal != nil {
			return nil, refusal
		}
	}
	if r.Method != http.MethodGet && c.afterWrite != nil {
		defer c.afterWrite()
	}
	if len(parts) == 1 {
		return c.serveCollection(r.Method, parts[0], body), nil
	}
	name := parts[0] + "/" + parts[1]
	switch v := c.current(name); {
	case v == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: parts[0]}, parts[1])
	case r.Method == http.MethodGet:
		return v.Content(), nil
	case r.Method == http.MethodPut:
		return json.RawMessage(c.store(name, body, false)), nil
	case r.Header.Get("Content-Type") == string(types.JSONPatchType):
		patched := must(must(jsonpatch.DecodePatch(body)).Apply(must(json.Marshal(v.Content()))))
		return json.RawMessage(c.store(name, patched, false)), nil
	case r.Method == http.MethodPatch:
		return json.RawMessage(c.set(name, string(body))), nil
	case len(v.Finalizers) > 0:
		c.set(name, `{metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}}`)
	default:
		c.remove(name)
	}
	return metav1.Status{Status: metav1.StatusSuccess}, nil
}

func (c *fakeCluster) serveCollection(method, resource string, body []byte) any {
	if method == http.MethodPost {
		var head metav1.PartialObjectMetadata
		must(0, json.Unmarshal(body, &head))
		return json.RawMessage(c.store(resource+"/"+head.Name, body, false))
	}
	items := []any{}
	for _, name := range slices.Sorted(maps.Keys(c.objects)) {
		if !strings.HasPrefix(name, resource+"/") {
			continue
		}
		if items = append(items, c.current(name).Content()); method == http.MethodDelete {
			c.remove(name)
		}
	}
	return map[string]any{"apiVersion": "v1", "kind": servedKinds[resource] + "List", "items": items}
}

func (c *fakeCluster) control(ctx context.Context, words ...any) error {
	c.note(strings.TrimSpace(fmt.Sprintln(words...)), "")
	if c.onControl == nil {
		return nil
	}
	return c.onControl(ctx)
}

func (c *fakeCluster) SetNodeState(ctx context.Context, node string, state scenarios.NodeState) error {
	return c.control(ctx, "node", node, state)
}

func (c *fakeCluster) Change(ctx context.Context, pod types.NamespacedName, change scenarios.ContainerChange) error {
	return c.control(ctx, "change", pod, change.Container)
}

func (c *fakeCluster) Exit(ctx context.Context, pod types.NamespacedName, code int32) error {
	return c.control(ctx, "exit", pod, code)
}

func (c *fakeCluster) Kill(ctx context.Context, change scenarios.ProcessChange) error {
	return c.control(ctx, "kill", change.Process)
}

func (c *fakeCluster) Start(ctx context.Context, change scenarios.ProcessChange) error {
	return c.control(ctx, "start", change.Process)
}

func (c *fakeCluster) Restart(ctx context.Context, change scenarios.ProcessChange) error {
	return c.control(ctx, "restart", change.Process)
}

func (c *fakeCluster) Pause(ctx context.Context, process string, duration time.Duration) error {
	return c.control(ctx, "pause", process, duration)
}

func (c *fakeCluster) Stall(ctx context.Context, process string, duration time.Duration) error {
	return c.control(ctx, "stall", process, duration)
}

func (c *fakeCluster) Recovering() bool { return false }

func (c *fakeCluster) Controllers() []string { return nil }

func (c *fakeCluster) RuleUses() []node.RuleUse             { return nil }
func (c *fakeCluster) Undecided() []node.Undecided          { return nil }
func (c *fakeCluster) Partition([]types.UID, time.Duration) {}
