package checkers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
)

var noHotLoop = checker{name: "no-hot-loop", rule: "a settled controller does not repeat a request", atRest: true, check: findHotLoop}

// hotRequests in the last Calm is two a second. A back-off from 5ms makes 12 in that time.
const hotRequests = 40

func findHotLoop(h *record) string {
	prefixes := map[string]string{}
	for _, v := range h.versions {
		if metaOf(v).GenerateName != "" {
			prefixes[v.Namespace+"/"+v.Name] = v.Namespace + "/" + metaOf(v).GenerateName + "*"
		}
	}
	counts := map[string]int{}
	hottest := ""
	for _, event := range h.events {
		r := event.Request
		if r == nil || event.At < h.end-Calm || r.From == faults.Scenario || r.By == trace.BySpec || r.From == "kubelet" || r.Resource == "leases" || r.Resource == faults.PodCalls {
			continue
		}
		// A loop that makes up a name each time is still one request.
		named := r.Namespace + "/" + r.Name
		object := cmp.Or(prefixes[named], named)
		if r.Verb == "create" && !strings.Contains(r.Resource, "/") {
			object = r.Namespace + "/*"
		}
		call := fmt.Sprintf("%s: %s %s%s %s", r.Caller(), r.Verb, r.Resource, r.Path, object)
		counts[call]++
		switch atWork := object != named && r.Succeeded() && isControlPlane(r); {
		case atWork && counts[call] >= hotRequests:
			h.doubt = r.Caller() + " is still at work"
		case !atWork && counts[call] > counts[hottest]:
			hottest = call
		}
	}
	if counts[hottest] < hotRequests {
		return ""
	}
	return fmt.Sprintf("%s, %d times in the last %s", hottest, counts[hottest], Calm)
}

// isControlPlane finds the callers that rightly go through many pods, as for a long Job.
func isControlPlane(r *trace.Request) bool {
	program, _, _ := strings.Cut(r.From, "/")
	return slices.Contains(reconcilers.ControlPlane(), program)
}
