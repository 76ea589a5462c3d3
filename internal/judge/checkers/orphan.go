package checkers

import "fmt"

var noOrphan = checker{name: "no-orphan", rule: "an object goes when all its owners have", atRest: true, check: findOrphan}

func findOrphan(h *record) string {
	for _, v := range h.alive() {
		var gone []*version
		for _, reference := range metaOf(v).OwnerReferences {
			// An owner that the trace never shows is older than the run, and unchanged.
			if owner := h.latest(string(reference.UID)); owner != nil && owner.Deleted {
				gone = append(gone, owner)
			}
		}
		if len(gone) > 0 && len(gone) == len(metaOf(v).OwnerReferences) && metaOf(v).DeletionTimestamp == nil && h.areOld(append(gone, v)...) {
			return fmt.Sprintf("%s is left, and its owner %s is gone", v.Label(), gone[0].Label())
		}
	}
	return ""
}
