package chaos

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// endings are the conditions of an object whose work is over. Its other conditions are then a record of
// what its controller happened to see: a Workload that ends during an outage was never PodsReady.
var endings = []string{"Complete", "Failed", "Finished", "Succeeded"}

var hasNotEnded = `!self.status.conditions.exists(c, c.status == "True" && c.type in ["` + strings.Join(endings, `", "`) + `"])`

// finalConditions returns checks that say how many objects of each kind end with each condition True. They
// count, and name no object, because a fault may rightly change which of two rivals wins. A kind that
// still changes after settled is left out, and so are the core kinds, whose conditions are the kubelet's.
func finalConditions(events []trace.Event, kinds []trace.Kind, settled time.Duration) []scenarios.Check {
	var latest []*trace.Object
	restless := map[string]bool{}
	for _, object := range history.Of(events).Objects {
		if last := object.Last(); strings.Contains(last.APIVersion, "/") {
			latest = append(latest, last.Object)
			restless[typeOf(last.Object)] = restless[typeOf(last.Object)] || last.At > settled
		}
	}
	counts, someEnded := map[string]int{}, map[string]bool{}
	for _, object := range latest {
		kind, conditions := typeOf(object), builtin.ConditionsOf(object.Content)
		// The trace shows only those older objects that have changed.
		if known, _ := builtin.Find(kinds, kind); restless[kind] || known.Older {
			continue
		}
		ended := slices.ContainsFunc(endings, conditions.IsTrue)
		someEnded[kind] = someEnded[kind] || ended
		for _, c := range conditions {
			if ended && !slices.Contains(endings, c.Type) {
				continue
			}
			count := counts[kind+" "+c.Type]
			if c.Status == "True" {
				count++
			}
			counts[kind+" "+c.Type] = count
		}
	}
	var checks []scenarios.Check
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		kind, condition, _ := strings.Cut(key, " ")
		selector := scenarios.Selector{Object: kind, Namespace: scenarios.AllNamespaces}
		if someEnded[kind] && !slices.Contains(endings, condition) {
			selector.Where = hasNotEnded
		}
		checks = append(checks, scenarios.Check{Selector: selector, Condition: condition, Count: new(counts[key])})
	}
	return checks
}

// typeOf is a type as kubectl takes it: "job.batch".
func typeOf(object *trace.Object) string {
	group, _, _ := strings.Cut(object.APIVersion, "/")
	return strings.ToLower(object.Kind) + "." + group
}
