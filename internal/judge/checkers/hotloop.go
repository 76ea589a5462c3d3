package checkers

import "fmt"

var noHotLoop = checker{name: "no-hot-loop", rule: "a settled controller does not repeat a request", atRest: true, check: findHotLoop}

// hotRequests in the last Calm is two a second. A back-off from 5ms makes 12 in that time.
const hotRequests = 40

func findHotLoop(h *history) string {
	counts := map[string]int{}
	hottest := ""
	for _, event := range h.events {
		r := event.Request
		if r == nil || event.At < h.end-Calm || r.From == "scenario" || r.From == "kubelet" || r.Resource == "leases" {
			continue
		}
		call := fmt.Sprintf("%s: %s %s%s %s/%s", r.Caller(), r.Verb, r.Resource, r.Path, r.Namespace, r.Name)
		if counts[call]++; counts[call] > counts[hottest] {
			hottest = call
		}
	}
	if counts[hottest] < hotRequests {
		return ""
	}
	return fmt.Sprintf("%s, %d times in the last %s", hottest, counts[hottest], Calm)
}
