package checks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

func TestChecks(t *testing.T) {
	RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "checks")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func discoverCore(context.Context) ([]*restmapper.APIGroupResources, error) {
	v1 := metav1.GroupVersionForDiscovery{GroupVersion: "v1", Version: "v1"}
	return []*restmapper.APIGroupResources{{
		Group: metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{v1}, PreferredVersion: v1},
		VersionedResources: map[string][]metav1.APIResource{"v1": {
			{Name: "pods", SingularName: "pod", Kind: "Pod", Namespaced: true, ShortNames: []string{"po"}},
			{Name: "secrets", SingularName: "secret", Kind: "Secret", Namespaced: true},
			{Name: "services", SingularName: "service", Kind: "Service", Namespaced: true},
			{Name: "nodes", SingularName: "node", Kind: "Node"},
		}},
	}}, nil
}

// history writes versions into a world. Objects are named as in "Pod/a".
type history struct {
	*World
	server   *fakeServer
	revision int64
	current  map[string]*observe.Object
}

func newHistory() *history {
	kinds := must(NewKinds(context.Background(), discoverCore, nil))
	server := &fakeServer{}
	return &history{World: NewWorld(kinds, server, nil, []string{"victim"}), server: server, current: map[string]*observe.Object{}}
}

func (h *history) put(id, content string, owners ...string) {
	h.revision++
	created, previous := h.revision, h.current[id]
	if previous != nil {
		created = previous.Created
	}
	var object unstructured.Unstructured
	must(0, yaml.Unmarshal([]byte(content), &object.Object))
	kind, name, _ := strings.Cut(id, "/")
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(cmp.Or(object.GetAPIVersion(), "v1"), kind))
	object.SetName(name)
	object.SetUID(types.UID(fmt.Sprint(created)))
	if kind != "Node" && object.GetNamespace() == "" {
		object.SetNamespace("default")
	}
	for _, id := range owners {
		if owner := h.current[id]; owner != nil {
			object.SetOwnerReferences(append(object.GetOwnerReferences(),
				metav1.OwnerReference{APIVersion: "v1", Kind: owner.Kind.Kind, Name: owner.Name, UID: owner.UID}))
		}
	}
	h.current[id] = must(observe.Decode(must(json.Marshal(object.Object)), created, h.revision))
	h.Apply(&observe.Version{Object: h.current[id], Previous: previous})
}

func (h *history) remove(id string) {
	if last := h.current[id]; last != nil {
		delete(h.current, id)
		h.Apply(&observe.Version{Object: last, Previous: last, Deleted: true})
	}
}

func (h *history) watch(text string) *Watch {
	var check scenarios.Check
	must(0, yaml.UnmarshalStrict([]byte("{"+text+"}"), &check))
	return must(h.Watch(context.Background(), check))
}

var _ = ginkgo.Describe("a check", func() {
	var h *history
	ginkgo.BeforeEach(func() {
		h = newHistory()
		h.put("Node/w", "{}")
		h.put("Service/top", "{}")
		h.put("Secret/middle", "{data: {key: hunter2}}", "Service/top")
		h.put("Pod/b", `{metadata: {labels: {app: web}}, spec: {cpu: 500m}, status: {ready: 1, conditions: [
			{type: Ready, status: "False", reason: Slow, message: "not \e[31m\n yet"}]}}`, "Secret/middle")
		h.put("Pod/a", `{status: {ready: 2, conditions: [{type: Scheduled, status: "True"}, {type: Ready, status: "True"}]}}`)
		h.put("Pod/far", "{metadata: {namespace: other}}")
	})

	ginkgo.DescribeTable("holds or not",
		func(check string, holds bool) { Expect(h.watch(check).Holds()).To(Equal(holds)) },
		func(check string, _ bool) string { return check },
		ginkgo.Entry(nil, "object: po, count: 2", true),
		ginkgo.Entry(nil, "object: pods, namespace: '*', count: 3", true),
		ginkgo.Entry(nil, "object: pod/far", false),
		ginkgo.Entry(nil, "object: pod/far, namespace: other", true),
		ginkgo.Entry(nil, "object: node/w, namespace: other", true),
		ginkgo.Entry(nil, "object: pod/gone, count: 0", true),
		ginkgo.Entry(nil, "object: pods, labels: {app: web}, count: 1", true),
		ginkgo.Entry(nil, "object: pods, labels: {absent: ''}", false),
		ginkgo.Entry(nil, "object: pods, ownedBy: service/top, count: 1", true),
		ginkgo.Entry(nil, "object: pods, where: self.status.ready > 1, condition: Ready", true),
		ginkgo.Entry(nil, "object: pods, condition: Ready", false),
		ginkgo.Entry(nil, "object: pods, condition: ready, count: 1", true),
		ginkgo.Entry(nil, "object: pods, limit: 1, condition: Ready=False, reason: Slow", true),
		ginkgo.Entry(nil, "object: pod/b, condition: Ready=False, reason: Fast", false),
		ginkgo.Entry(nil, "object: pod/b, condition: Scheduled=False", false),
		ginkgo.Entry(nil, "object: pods, match: {status: {failed: 0, phase: '', done: false}}", true),
		ginkgo.Entry(nil, "object: pod/a, match: {status: {conditions: [{type: Ready}]}}", true),
		ginkgo.Entry(nil, "object: pod/a, match: {status: {conditions: []}}", false),
		ginkgo.Entry(nil, "object: pod/b, match: {spec: {cpu: 0.5}}", true),
		ginkgo.Entry(nil, "object: pod/a, cel: self.status.missing == 0", false),
		ginkgo.Entry(nil, "object: $victim, count: 0", false),
	)

	ginkgo.DescribeTable("says what it found",
		func(check, found string) { Expect(h.watch(check).Found()).To(Equal(found)) },
		func(check, _ string) string { return check },
		ginkgo.Entry(nil, "object: pods, condition: Ready",
			"2 are selected, and the assertions hold for 1\npod/b: Ready=False (Slow: not [31m yet)\npod/a: Ready=True"),
		ginkgo.Entry(nil, "object: pod/a, condition: Done", "pod/a: has only Scheduled=True, Ready=True"),
		ginkgo.Entry(nil, "object: pod/a, match: {status: {ready: 3, failed: 1}}", "pod/a: status.failed is absent; status.ready is 2"),
		ginkgo.Entry(nil, "object: pod/a, cel: self.status.redy == 2", "pod/a: `self.status.redy == 2` cannot be evaluated (no such key: redy)"),
		ginkgo.Entry(nil, "object: pod/far",
			"nothing is selected\npod/far in other: is in another namespace\npod/b: has another name\npod/a: has another name"),
		ginkgo.Entry(nil, "object: secrets, match: {data: {key: x}}", "secret/middle: data.key is different"),
		ginkgo.Entry(nil, "object: secrets, cel: 'self.data[self.data.key] == 1'",
			"secret/middle: `self.data[self.data.key] == 1` cannot be evaluated (the reason is left out, as it may quote a Secret)"),
	)

	ginkgo.It("compares a version with the one before", func() {
		watch := h.watch("object: pods, cel: self.status.ready < oldSelf.status.ready")
		h.put("Pod/a", "{status: {ready: 3}}")
		Expect(watch.Violated()).To(BeFalse())
		h.put("Pod/a", "{status: {ready: 2}}")
		Expect(watch.Violated()).To(BeTrue())
		Expect(watch.claims.cel.doubt()).To(BeEmpty())
	})

	ginkgo.It("keeps a deleted owner's dependents, and does not give them to its namesake", func() {
		watch := h.watch("object: pods, ownedBy: service/top")
		h.remove("Service/top")
		h.remove("Secret/middle")
		Expect(watch.Holds()).To(BeTrue())
		h.put("Service/top", "{}")
		Expect(watch.Holds()).To(BeFalse())
	})

	ginkgo.It("remembers the oldest object that meets the claims, as it was", func() {
		dropped := h.watch("object: $victim, cel: self.status.ready < victim.status.ready")
		h.watch("object: pods, condition: Ready, count: 1, as: victim").Remember()
		Expect(dropped.Violated()).To(BeFalse())
		h.put("Pod/a", "{status: {ready: 0}}")
		Expect(dropped.Violated()).To(BeTrue())
	})

	ginkgo.It("is violated as a never by a count that is passed", func() {
		Expect(h.watch("object: pods, count: 1").Violated()).To(BeTrue())
		Expect(h.watch("object: pods, count: 3").Violated()).To(BeFalse())
		Expect(h.watch("object: pods, count: 0").Violated()).To(BeFalse())
	})
})
