package chaos

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// deed is something that a controller does outside the objects, in every clean run: an exec, or a call to a pod that
// may change it. After a fault it may do so again, but may not leave it out.
type deed struct {
	process, resource, command string
	// name is a pattern for the pod or Service.
	name string
	// after names the step that it answers.
	after string
}

func isDeed(r *trace.Request) bool {
	if r == nil || !isController(r) || !r.Succeeded() {
		return false
	}
	method, _, _ := strings.Cut(r.Command, " ")
	return r.Resource == "pods/exec" || r.Resource == faults.PodCalls && method != http.MethodGet && method != http.MethodHead
}

// deedsOf has each for its pod's own name and for its role, since only other runs can show whether names last.
func (s *subject) deedsOf(events []trace.Event) (deeds []deed) {
	objects := objectsOf(history.Of(events).Versions)
	for _, event := range events {
		r := event.Request
		if !isDeed(r) || event.At < 0 {
			continue
		}
		role, _ := roleOf(r.Name, objects.byName[r.Namespace+"/"+r.Name], nil)
		for _, name := range []string{role, r.Name} {
			deeds = addNew(deeds, deed{processOf(r), r.Resource, r.Command, name, s.Steps[min(s.survey.lastAct(event.At), len(s.Steps)-1)].Name})
		}
	}
	return deeds
}

// missingIn returns nil if a run has the deed.
func (d deed) missingIn(events []trace.Event) *difference {
	selector := &scenarios.RequestSelector{
		RequestMatcher: faults.RequestMatcher{From: d.process, Resource: d.resource, Name: d.name, Where: fmt.Sprintf("command == %q", d.command)},
		Code:           http.StatusOK,
	}
	if d.resource != faults.PodCalls {
		selector.Code = http.StatusSwitchingProtocols
	}
	step := slices.IndexFunc(events, func(event trace.Event) bool { return event.Step != nil && event.Step.Name == d.after })
	for i, event := range events {
		r := event.Request
		if !isDeed(r) || processOf(r) != d.process || r.Resource != d.resource || r.Command != d.command {
			continue
		}
		if named, _ := path.Match(cmp.Or(d.name, "*"), r.Name); !named {
			continue
		}
		if i > step {
			return nil
		}
		if event.At >= 0 {
			selector.Skip++
		}
	}
	return &difference{
		place: fmt.Sprintf("%s %s", d.resource, d.command), check: scenarios.Check{Request: selector},
		sentence: fmt.Sprintf("%s never sends %q to %s, as it does without the fault", d.process, d.command, cmp.Or(d.name, "a pod")),
	}
}
