package node

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/scenarios"
)

// exits starts a container in each of five pods, the first of them twice, and lists the exit codes that rules choose.
func exits(rules ruleSet) []int {
	var codes []int
	for _, p := range []struct{ name, job, index string }{
		{"a", "train", "0"}, {"a", "train", "0"}, {"b", "train", "0"}, {"c", "train", "1"}, {"d", "test", "1"}, {"e", "test", ""},
	} {
		pod := podOf(p.name, "")
		pod.Labels = map[string]string{"job": p.job}
		pod.OwnerReferences = []metav1.OwnerReference{{UID: types.UID(p.job), Controller: new(true)}}
		if p.index != "" {
			pod.Annotations = map[string]string{batchv1.JobCompletionIndexAnnotation: p.index}
		}
		codes = append(codes, int(rules.choose(pod, &pod.Spec.Containers[0], regular).exit))
	}
	return codes
}

var _ = Describe("pod rules", func() {
	DescribeTable("cover container starts",
		func(text string, codes ...int) {
			rules := rulesOf(text)
			Expect(exits(rules)).To(Equal(codes))
			Expect(rules.uses()).To(And(HaveEach(HaveField("Failure", BeNil())), ContainElement(HaveField("Covered", true))))
		},
		Entry("in order, until spent", "{times: 2, exit: 1}, {times: 1, exit: 2}", 1, 1, 2, 0, 0, 0),
		Entry("for each pod", "{times: 1, per: pod, exit: 1}", 1, 0, 1, 1, 1, 1),
		Entry("for each index of each Job", "{times: 1, per: index, exit: 1}", 1, 0, 0, 1, 1, 1),
		Entry("by label", "{labels: {job: test}, times: 1, exit: 1}", 0, 0, 0, 0, 1, 0),
		Entry("by container", "{container: other, exit: 1}, {container: main, exit: 2}", 2, 2, 2, 2, 2, 2),
		Entry("by CEL, where a missing field is false",
			`{where: "self.kind == 'Pod' && self.metadata.annotations['batch.kubernetes.io/job-completion-index'] == '1'", exit: 1}`,
			0, 0, 0, 1, 1, 0),
	)

	It("warn of CEL that could never be evaluated", func() {
		rules := rulesOf("{where: self.metdata.name == 'a', line: 7}")
		exits(rules)
		Expect(rules.uses()).To(ConsistOf(And(
			HaveField("Name", "pod rule 1 (line 7)"), HaveField("Covered", false), HaveField("Failure", MatchError(ContainSubstring("metdata"))))))
	})

	It("are refused with bad CEL", func() {
		_, err := compileRules([]scenarios.PodRule{{}, {Where: "self."}})
		Expect(err).To(MatchError(HavePrefix("pod rule 2: where: ")))
	})
})
