package audit

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/lockstep/lockstep/internal/project"
)

func TestAClaimGetsNoCPU(t *testing.T) {
	g := NewWithT(t)
	g.Expect(valuesFor([]string{"spec", "pod", "resources"}, schema.Structural{}, nil)).To(HaveLen(1))
	g.Expect(valuesFor([]string{"spec", "persistence", "spec", "resources"}, schema.Structural{}, nil)).To(BeEmpty())
}

func TestChangesFitTheSchemaAndLeaveTheSampleAlone(t *testing.T) {
	g := NewWithT(t)

	found, err := project.Read("../../cmd/lockstep/testdata/stall", false)
	g.Expect(err).NotTo(HaveOccurred())
	samples := found.Kinds[0].Samples
	before := samples[0].DeepCopy()
	var words []string
	for _, change := range Changes(samples[0], samples) {
		g.Expect(change.Schema.Check(change.Unstructured)).To(Succeed())
		g.Expect(reflect.DeepEqual(change.Object, before.Object)).To(BeFalse(), change.Words)
		words = append(words, change.Words)
	}
	// The required field is never unset, and scaling comes first.
	g.Expect(words).To(HaveExactElements(`spec.size is set to 3`, `spec.restock is set to "7d"`, `spec.goods is set to "pears"`))
	g.Expect(samples[0].Unstructured).To(Equal(before))
}
