package checkers

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var kueueUsage = checker{
	name: "kueue-usage", rule: "a ClusterQueue reports what its Workloads hold", atRest: true,
	about: schema.GroupKind{Group: kueueGroup, Kind: "ClusterQueue"}, check: findWrongUsage,
}

func findWrongUsage(h *record) string {
	workloads := slices.DeleteFunc(slices.Clone(h.versions), func(v *version) bool { return !v.Is(kueueGroup, "Workload") })
	alive := h.alive()
	for _, v := range alive {
		if !v.Is(kueueGroup, "ClusterQueue") {
			continue
		}
		queue, _ := decode[clusterQueue](v)
		held, exact := reservedIn(v.Name, alive)
		for _, f := range queue.Status.FlavorsReservation {
			for _, r := range f.Resources {
				if key := amountKey(r.Name, f.Name); exact && held[key] != r.Total.MilliValue() && h.areOld(append(workloads, v)...) {
					return fmt.Sprintf("%s reports %s %s, and its Workloads hold %s", v.Label(), r.Total.String(), key, showAmount(held[key]))
				}
			}
		}
	}
	return ""
}
