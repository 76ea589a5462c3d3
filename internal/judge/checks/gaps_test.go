package checks

import (
	"errors"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/kube/observe"
)

// fakeServer renames spec.size to spec.width for a version other than the stored one.
type fakeServer struct {
	down  bool
	reads int
}

func (s *fakeServer) Follow(schema.GroupVersionResource, schema.GroupKind) {}
func (s *fakeServer) Pass(*observe.Version)                                {}
func (s *fakeServer) Redefine(schema.GroupResource)                        {}

func (s *fakeServer) Read(stored *observe.Object, resource schema.GroupVersionResource) (*observe.Object, error) {
	if s.reads++; s.down {
		return nil, errors.New("it is down")
	}
	if resource.Version == stored.Kind.Version {
		return stored, nil
	}
	converted := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(stored.Content())}
	converted.SetAPIVersion(resource.GroupVersion().String())
	size, _, _ := unstructured.NestedFieldNoCopy(converted.Object, "spec", "size")
	converted.Object["spec"] = map[string]any{"width": size}
	return observe.Served(converted, stored.Revision), nil
}

var _ = ginkgo.Describe("a check in another version than the stored one", func() {
	const wide = "object: dials.v2.example.com, match: {spec: {width: 9}}"
	var h *history
	// during writes versions of a dial that cannot be read until it returns.
	during := func(outage func(), sizes ...string) {
		h.server.down = true
		for _, size := range sizes {
			h.put("Dial/a", "{apiVersion: example.com/v1, spec: {size: "+size+"}}")
		}
		outage()
		h.server.down = false
		h.Reread()
	}
	ginkgo.BeforeEach(func() {
		h = newHistory()
		h.kinds.declared = []apiextensionsv1.CustomResourceDefinitionSpec{{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Plural: "dials", Singular: "dial", Kind: "Dial"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true}, {Name: "v2", Served: true}},
		}}
		h.put("Dial/a", "{apiVersion: example.com/v1, spec: {size: 1}}")
	})

	ginkgo.It("reads nothing to count objects", func() {
		Expect(h.watch("object: dials.v2.example.com, count: 1").Holds()).To(BeTrue())
		Expect(h.server.reads).To(BeZero())
	})
	ginkgo.It("is neither true nor false until the version is served", func() {
		watch := h.watch(wide)
		during(func() {
			Expect([]bool{watch.Holds(), watch.Refuted(), watch.Violated()}).To(HaveEach(BeFalse()))
			Expect(watch.Found()).To(Equal("a version of dial/a could not be read in example.com/v2 (it is down)"))
		}, "9")
		Expect(watch.Holds()).To(BeTrue())
		Expect(watch.Unseen()).To(BeEmpty())
	})
	ginkgo.It("does not take an object that it cannot read for gone", func() {
		watch := h.watch(wide + ", count: 0")
		during(func() { Expect(watch.Holds()).To(BeFalse()) }, "9")
	})
	ginkgo.It("breaks a never by a version that is read late", func() {
		watch := h.watch(wide)
		during(func() {}, "9", "2")
		Expect(watch.Violated()).To(BeTrue())
		Expect(watch.Violation()).To(ContainSubstring("an earlier version"))
	})
	ginkgo.It("leaves a never in doubt only while a version is missing", func() {
		watch := h.watch(wide)
		during(func() { Expect(watch.Exercise(true).Doubt).To(ContainSubstring("could not be read")) }, "3", "2")
		Expect(watch.Violated()).To(BeFalse())
		Expect(watch.Exercise(true).Doubt).To(BeEmpty())
	})
	ginkgo.It("leaves a count in doubt, as it has missed a moment", func() {
		watch := h.watch(wide + ", count: 2")
		during(func() {}, "9", "2")
		Expect(watch.Exercise(true).Doubt).To(ContainSubstring("could not be read"))
	})
	ginkgo.It("names the version that has a field", func() {
		h.put("CustomResourceDefinition/dials.example.com", `{apiVersion: apiextensions.k8s.io/v1, spec: {versions: [
			{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}},
			{name: v2, served: true, schema: {openAPIV3Schema: {type: object, properties: {width: {type: integer}}}}}]}}`)
		Expect(h.watch("object: dials, match: {size: 1}").Mistake(ginkgo.GinkgoT().Context(), true)).To(
			MatchError(ContainSubstring("that is in v2; dials.v1.example.com has it")))
	})
})
