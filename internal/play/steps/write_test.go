package steps

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/lockstep/lockstep/reports/trace"
)

const podA = "{apiVersion: v1, kind: Pod, metadata: {name: a}}"

func (s *stage) refuseAll(err *apierrors.StatusError) {
	s.refuse = func(*http.Request) *apierrors.StatusError { return err }
}

func invalid(path string, value any, detail string) *apierrors.StatusError {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "a", field.ErrorList{field.Invalid(field.NewPath(path), value, detail)})
}

func TestApply(t *testing.T) {
	onStage(t, "the next check starts from the write, whatever came before the answer", func(s *stage) {
		s.afterWrite = s.phases("Running", "Failed")
		s.passes("steps: [{apply: " + podA + "}, {expect: {object: pod/a, match: {status: null}}}, {await: {" + running + "}}]")
	})
	onStage(t, "copies are numbered", func(s *stage) {
		s.passes("steps: [{apply: " + podA + ", copies: 3}, {expect: {object: pods, count: 3}}, {expect: {object: pod/a-2}}]")
	})
	onStage(t, "an update removes what the last manifest had, and keeps what others set", func(s *stage) {
		s.at[1] = func() { s.set("configmaps/c", "{data: {theirs: x}}") }
		s.passes(`steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {old: x, kept: x}}
- sleep: 2s
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {new: x, kept: x}}
- expect: {object: configmap/c, match: {data: {old: null, kept: x, new: x, theirs: x}}}`)
	})
	onStage(t, "a namespace is waited for", func(s *stage) {
		s.at[2] = func() { s.set("serviceaccounts/default", "{metadata: {namespace: team}}") }
		s.passes("steps: [{apply: {apiVersion: v1, kind: Namespace, metadata: {name: team}}}]")
		s.Expect(s.seconds).To(Equal(2))
	})
	onStage(t, "a never may be about a kind that a step brings", func(s *stage) {
		outcome := s.play(`
never: [{name: gadget, object: gd}]
steps:
- expect: {object: pod/missing}
- apply:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    spec: {group: example.com, names: {plural: gadgets, kind: Gadget, shortNames: [gd]}, versions: [{name: v1, served: true}]}`)
		s.Expect(outcome.FailedAt).To(Equal("step 1"))
	})
}

func TestRejections(t *testing.T) {
	onStage(t, "an invalid manifest is bad input", func(s *stage) {
		s.refuseAll(invalid("spec", 1, "wrong"))
		s.Expect(s.play("steps: [{line: 5, apply: " + podA + "}]")).To(Equal(trace.Outcome{
			Verdict: trace.Error, BadInput: true, FailedAt: "step 1", Line: 5,
			Message: `the API server rejects pod/a: Pod "a" is invalid: spec: Invalid value: 1: wrong`,
		}))
	})
	onStage(t, "unless it is the known bug", func(s *stage) {
		s.refuseAll(invalid("spec", 1, "wrong"))
		s.Expect(s.play("{reproduces: bug, steps: [{name: bug, apply: " + podA + "}]}").Verdict).To(Equal(trace.Reproduced))
	})
	onStage(t, "an outage fails the step, and is not retried", func(s *stage) {
		s.refuseAll(apierrors.NewInternalError(errors.New("failed calling webhook")))
		s.Expect(s.play("steps: [{apply: " + podA + "}]").Verdict).To(Equal(trace.Failed))
		s.Expect(s.calls).To(HaveLen(1))
	})
	for text, verdict := range map[string]trace.Verdict{"budget": trace.Passed, "TooManyRequests": trace.Passed, "quota": trace.Failed} {
		onStage(t, "rejected: "+text, func(s *stage) {
			s.phases("Running")()
			s.refuseAll(apierrors.NewTooManyRequests("the disruption budget forbids it", 10))
			s.Expect(s.play("steps: [{evict: {object: pods}, rejected: " + text + "}]").Verdict).To(Equal(verdict))
			s.Expect(s.calls).To(HaveExactElements("POST pods/a/eviction"))
		})
	}
	onStage(t, "a write that should be rejected is not", func(s *stage) {
		s.Expect(s.play("steps: [{apply: " + podA + ", rejected: denied}]").Found).To(Equal("the API server accepted it"))
	})
	onStage(t, "the patched object is not quoted", func(s *stage) {
		s.set("secrets/s", "{}")
		s.refuseAll(invalid("patch", `{"data":{"key":"hunter2"}}`, `strict decoding error: unknown field "dta"`))
		outcome := s.play("steps: [{patch: {object: secret/s, merge: {dta: {}}}}]")
		s.Expect(outcome.BadInput).To(BeTrue())
		s.Expect(outcome.Message).To(And(HaveSuffix(`unknown field "dta"`), Not(ContainSubstring("hunter2"))))
	})
	onStage(t, "a long value does not crowd out the reason", func(s *stage) {
		s.refuseAll(invalid("spec", strings.Repeat("x", 9000), "field is immutable"))
		s.Expect(s.play("steps: [{apply: " + podA + "}]").Message).To(HaveSuffix("field is immutable"))
	})
}

func TestChanges(t *testing.T) {
	for _, action := range []string{"patch", "replace"} {
		for _, change := range []string{
			"merge: {status: {phase: Failed}}", "strategic: {status: {phase: Failed}}",
			"json: [{op: replace, path: /status/phase, value: Failed}]",
		} {
			onStage(t, action+" "+change, func(s *stage) {
				s.phases("Running")()
				s.passes("steps: [{" + action + ": {object: pods, subresource: status, " + change + "}}, {expect: {" + failed + "}}]")
				s.Expect(s.calls[len(s.calls)-1]).To(Equal(map[string]string{"patch": "PATCH", "replace": "PUT"}[action] + " pods/a/status"))
			})
		}
		onStage(t, action+" sets one condition, and reads again after a conflict", func(s *stage) {
			s.set("pods/a", `{status: {conditions: [{type: Ready, status: "True"}, {type: Gate, status: "True"}]}}`)
			s.refuse = func(*http.Request) *apierrors.StatusError {
				if len(s.calls) == 2 {
					return apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("modified"))
				}
				return nil
			}
			s.passes("steps: [{" + action + `: {object: pods, condition: {type: Gate, status: "false", reason: Shut}}},
  {expect: {object: pods, condition: Gate=False, reason: Shut}}, {expect: {object: pods, condition: Ready}}]`)
			s.Expect(s.calls).To(HaveLen(4))
		})
	}
	onStage(t, "an empty selection fails", func(s *stage) {
		s.phases("Running")()
		outcome := s.play("steps: [{delete: {object: pods, labels: {app: web}}}]")
		s.Expect([]any{outcome.Verdict, outcome.Found}).To(HaveExactElements(trace.Failed, "nothing is selected\npod/a: lacks the labels"))
	})
}

func TestDelete(t *testing.T) {
	onStage(t, "takes the oldest, and its namesake is another object", func(s *stage) {
		s.set("pods/b", "{}")
		s.set("pods/a", "{}")
		s.afterWrite = func() { s.set("pods/b", "{}") }
		s.passes(`steps:
- delete: {object: pods, limit: 1, as: victim, gracePeriod: 0s}
- expect: {object: pods, count: 1}
- await: {object: pod/b, cel: self.metadata.uid != victim.metadata.uid}
- expect: {object: $victim, count: 0}`)
		s.Expect(s.bodies).To(HaveExactElements(MatchJSON(`{"apiVersion": "v1", "kind": "DeleteOptions",
			"gracePeriodSeconds": 0, "propagationPolicy": "Background", "preconditions": {"uid": "uid-1"}}`)))
	})
	onStage(t, "ends at the mark, and leaves the removal to the next check", func(s *stage) {
		s.set("pods/a", "{metadata: {finalizers: [hold]}}")
		s.afterWrite = func() { s.remove("pods/a") }
		s.passes(`steps:
- delete: {object: pod/a}
- expect: {object: pod/a, cel: has(self.metadata.deletionTimestamp)}
- await: {object: pod/a, count: 0}`)
	})
	onStage(t, "a collection takes one request", func(s *stage) {
		s.set("pods/a", "{metadata: {labels: {app: web}}}")
		s.set("pods/b", "{metadata: {labels: {app: web}}}")
		s.passes("steps: [{delete: {object: pods, labels: {app: web}, collection: true}}, {expect: {object: pods, count: 0}}]")
		s.Expect(s.calls).To(HaveExactElements("DELETE pods app=web"))
	})
}

func TestGet(t *testing.T) {
	onStage(t, "judges the answer", func(s *stage) {
		s.phases("Running")()
		outcome := s.play("steps: [{get: {" + running + ", subresource: status}}, {get: {object: pod/b, count: 0}}, {get: {object: pods, count: 2}}]")
		s.Expect([]string{outcome.FailedAt, outcome.Found}).To(HaveExactElements("step 3", "pod/a: Running"))
		s.Expect(s.calls).To(HaveExactElements("GET pods/a/status", "GET pods/b", "GET pods"))
	})
}
