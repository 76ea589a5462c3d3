package chaos

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// finalConditions returns checks that say how many objects of each kind end with each condition True. They
// count, and name no object, because a fault may rightly change which of two rivals wins. A kind that
// still changes after settled is left out, and so are the core kinds, whose conditions are the kubelet's.
func finalConditions(events []trace.Event, settled time.Duration) []scenarios.Check {
	latest, restless := map[string]*trace.Object{}, map[string]bool{}
	for _, event := range events {
		if object := event.Object; object != nil && strings.Contains(object.APIVersion, "/") {
			latest[object.UID] = object
			restless[typeOf(object)] = restless[typeOf(object)] || event.At > settled
		}
	}
	counts := map[string]int{}
	for _, object := range latest {
		var content struct {
			Status struct {
				Conditions []struct{ Type, Status string }
			}
		}
		if restless[typeOf(object)] || json.Unmarshal(object.Content, &content) != nil {
			continue
		}
		for _, condition := range content.Status.Conditions {
			key := typeOf(object) + " " + condition.Type
			count := counts[key]
			if condition.Status == "True" {
				count++
			}
			counts[key] = count
		}
	}
	var checks []scenarios.Check
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		kind, condition, _ := strings.Cut(key, " ")
		// The trace shows only those objects of the cluster's own that have changed.
		if !strings.HasSuffix(kind, ".k8s.io") {
			selector := scenarios.Selector{Object: kind, Namespace: scenarios.AllNamespaces}
			checks = append(checks, scenarios.Check{Selector: selector, Condition: condition, Count: new(counts[key])})
		}
	}
	return checks
}

// typeOf is a type as kubectl takes it: "job.batch".
func typeOf(object *trace.Object) string {
	group, _, _ := strings.Cut(object.APIVersion, "/")
	return strings.ToLower(object.Kind) + "." + group
}
