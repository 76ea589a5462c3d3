package checkers

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var noOrphan = checker{name: "no-orphan", rule: "an object goes when all its owners have", atRest: true, check: findOrphan}

func findOrphan(h *history) string {
	// An owner that the trace never shows is older than the run, and unchanged.
	mayExist := func(reference metav1.OwnerReference) bool {
		owner := h.latest[string(reference.UID)]
		return owner == nil || !owner.Deleted || !h.isOld(owner)
	}
	for _, v := range h.alive() {
		owners := v.meta.OwnerReferences
		if len(owners) > 0 && v.meta.DeletionTimestamp == nil && h.isOld(v) && !slices.ContainsFunc(owners, mayExist) {
			return fmt.Sprintf("%s is left, and its owner %s is gone", v.Label(), h.latest[string(owners[0].UID)].Label())
		}
	}
	return ""
}
