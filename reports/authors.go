package reports

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/reporting/objects"
	"github.com/lockstep/lockstep/internal/wording"
	"github.com/lockstep/lockstep/reports/trace"
)

// This file explains a failure by the writes that worked, and by those that were never made.

// lastChangeByScenario returns its latest write to the family before a wait, or nil.
func (in *investigator) lastChangeByScenario(w window) *attempt {
	for _, write := range slices.Backward(in.writes) {
		if write.sent <= w.from && write.request.By == trace.BySpec && write.request.Succeeded() && !w.family.Excludes(write.request) {
			return &write
		}
	}
	return nil
}

// neglectOf tells of objects that a controller had written, and has left alone since the scenario changed something.
func (in *investigator) neglectOf(w window, trigger *attempt) []string {
	if trigger == nil {
		return nil
	}
	for _, write := range slices.Backward(in.writes) {
		r := write.request
		if r.By != trace.ByController || strings.Contains(r.Resource, "/") && write.sent < trigger.sent || !w.family.Targets(r, trigger.sent) {
			continue
		}
		if write.sent >= trigger.sent {
			return nil
		}
		sentence := fmt.Sprintf("After the %s at %s, no controller tried to write the awaited %s again. The last such write was %s, at %s",
			describeWrite(trigger.request), wording.Seconds(trigger.sent), r.Resource, describeWrite(r), wording.Seconds(write.sent))
		if r.Site != "" {
			sentence += ", from " + path.Base(r.Site)
		}
		return []string{sentence + "."}
	}
	return nil
}

// vainWritesOf tells of a controller that has written the awaited objects since the scenario's change, but not as expected.
func (in *investigator) vainWritesOf(w window, trigger *attempt) []string {
	if trigger == nil {
		return nil
	}
	for _, write := range slices.Backward(in.writes) {
		r := write.request
		if write.sent >= trigger.sent && isOperators(r) && w.family.Targets(r, trigger.sent) {
			return []string{fmt.Sprintf("After the %s at %s, %s%s succeeded, most recently at %s, but did not write what the check expects.",
				describeWrite(trigger.request), wording.Seconds(trigger.sent), describeWrite(r), objects.AtSite(r), wording.Seconds(write.sent))}
		}
	}
	return nil
}

// breachOf names the write with which a keep stopped being true. If that was the control plane's, an operator's write
// to an owner just before it is the likelier cause.
func (in *investigator) breachOf(w window) []string {
	const reaction = 30.0
	found, _, _ := strings.Cut(in.run.Found, "\n")
	family := in.history.FamilyOf(found, w.to)
	var breach *attempt
	for _, write := range slices.Backward(in.writes) {
		r := write.request
		switch {
		case write.sent > w.to || !r.Succeeded() || isChatter(r):
		case breach == nil && write.sent >= w.from && family.Targets(r, w.to):
			breach = &write
			if !isControlPlanes(r) {
				return []string{fmt.Sprintf("The check stopped being true with %s%s.", describeWrite(r), objects.AtSite(r))}
			}
		case breach != nil && breach.sent-write.sent < reaction && isOperators(r) && family.TargetsOwner(r, w.to) && r.ResourceVersion != "":
			return []string{fmt.Sprintf("%s%s, at %s, was followed by %s, with which the check stopped being true.",
				describeWrite(r), objects.AtSite(r), wording.Seconds(write.sent), describeWrite(breach.request))}
		}
	}
	if breach == nil {
		return nil
	}
	return []string{fmt.Sprintf("The check stopped being true with %s.", describeWrite(breach.request))}
}

func isControlPlanes(r *trace.Request) bool {
	program, _, _ := strings.Cut(r.From, "/")
	return program == "kubelet" || slices.Contains(reconcilers.ControlPlane(), program)
}

// isOperators is true of a write by a controller that is not part of Kubernetes, unless it is about a status.
func isOperators(r *trace.Request) bool {
	return r.By == trace.ByController && !isControlPlanes(r) && r.Succeeded() && !strings.Contains(r.Resource, "/")
}
