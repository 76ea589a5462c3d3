package checkers

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var kueueQuota = checker{
	name: "kueue-quota", rule: "Kueue reserves no more than a ClusterQueue's quota",
	about: schema.GroupKind{Group: kueueGroup, Kind: "Workload"}, check: findExcess,
}

// findExcess looks at each new reservation, and compares with the most that the queue ever had: lowering a
// quota takes nothing back, and Kueue may not have heard of it yet. A queue in a cohort may borrow.
func findExcess(h *record) string {
	quotas, borrows, holders := map[string]amounts{}, map[string]bool{}, map[string]*version{}
	for _, v := range h.versions {
		if v.Is(kueueGroup, "ClusterQueue") {
			queue, _ := decode[clusterQueue](v)
			borrows[v.Name] = borrows[v.Name] || queue.Spec.Cohort != "" || queue.Spec.CohortName != ""
			quotas[v.Name] = raise(quotas[v.Name], queue)
			continue
		}
		queue, _ := reservationOf(v)
		if queue == "" {
			delete(holders, v.UID)
			continue
		}
		isNew := holders[v.UID] == nil
		holders[v.UID] = v
		if !isNew || borrows[queue] || quotas[queue] == nil {
			continue
		}
		reserved, exact := reservedIn(queue, slices.Collect(maps.Values(holders)))
		for _, key := range slices.Sorted(maps.Keys(reserved)) {
			if exact && reserved[key] > quotas[queue][key] {
				return fmt.Sprintf("at %s, %s brings clusterqueue/%s to %s %s, and the quota is %s",
					v.At, v.Label(), queue, showAmount(reserved[key]), key, showAmount(quotas[queue][key]))
			}
		}
	}
	return ""
}

func raise(quota amounts, queue clusterQueue) amounts {
	if quota == nil {
		quota = amounts{}
	}
	for _, f := range queue.flavors() {
		for _, r := range f.Resources {
			key := amountKey(r.Name, f.Name)
			quota[key] = max(quota[key], r.NominalQuota.MilliValue())
		}
	}
	return quota
}
