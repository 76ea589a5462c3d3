package checkers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/builtin"
)

var jobAccounting = checker{
	name: "job-accounting", rule: "a finished Job stays finished, and its counts add up",
	about: schema.GroupKind{Group: "batch", Kind: "Job"}, check: findJobMistake,
}

type job struct {
	Spec struct {
		Completions   *int
		SuccessPolicy *struct{}
	}
	Status struct {
		Conditions                builtin.Conditions
		Active, Succeeded, Failed int
		UncountedTerminatedPods   struct{ Succeeded, Failed []string }
	}
}

// ending is Complete, Failed or "".
func (j job) ending() string {
	for _, ending := range []string{"Complete", "Failed"} {
		if j.Status.Conditions.IsTrue(ending) {
			return ending
		}
	}
	return ""
}

func findJobMistake(h *record) string {
	before := map[string]job{}
	for _, v := range h.versions {
		if !v.Is("batch", "Job") {
			continue
		}
		now, ok := decode[job](v)
		if !ok {
			continue
		}
		if mistake := jobMistake(before[v.UID], now, h.podsOf(v.UID)); mistake != "" {
			return fmt.Sprintf("at %s, %s %s", v.At, v.Label(), mistake)
		}
		before[v.UID] = now
	}
	return ""
}

func jobMistake(before, now job, pods func() int) string {
	status, ending := now.Status, now.ending()
	uncounted := len(status.UncountedTerminatedPods.Succeeded) + len(status.UncountedTerminatedPods.Failed)
	switch {
	case before.ending() != "" && ending != before.ending():
		return "is no longer " + before.ending()
	case ending == "":
		return ""
	case status.Conditions.IsTrue("Complete") && status.Conditions.IsTrue("Failed"):
		return "is both Complete and Failed"
	case status.Active > 0 || uncounted > 0:
		return fmt.Sprintf("is %s with %d active and %d uncounted pods", ending, status.Active, uncounted)
	case ending == "Complete" && now.Spec.SuccessPolicy == nil && now.Spec.Completions != nil && status.Succeeded < *now.Spec.Completions:
		return fmt.Sprintf("is Complete with %d of %d completions", status.Succeeded, *now.Spec.Completions)
	case status.Succeeded+status.Failed > pods():
		return fmt.Sprintf("counts %d succeeded and %d failed, and had only %d pods", status.Succeeded, status.Failed, pods())
	}
	return ""
}

// podsOf counts, when asked, the pods that the owner ever had.
func (h *record) podsOf(owner string) func() int {
	return func() int {
		pods := map[string]bool{}
		for _, v := range h.versions {
			for _, reference := range metaOf(v).OwnerReferences {
				if v.Kind == "Pod" && string(reference.UID) == owner {
					pods[v.UID] = true
				}
			}
		}
		return len(pods)
	}
}
