package checkers

import (
	"fmt"
	"path"
	"slices"

	"github.com/lockstep/lockstep/reports/trace"
)

var noResurrection = checker{
	name: "no-resurrection", rule: "what the user has made and deleted stays deleted", atRest: true, check: findResurrection,
}

func findResurrection(h *record) string {
	authors := trace.Authors(h.events)
	for _, v := range h.alive() {
		// A controller may rightly supply a child that the user has stopped supplying.
		creation := authors[v.Of.Versions[0].ResourceVersion]
		if creation == nil || creation.By != trace.ByController || len(metaOf(v).OwnerReferences) > 0 {
			continue
		}
		wasMade := slices.ContainsFunc(h.versions, func(old *version) bool {
			author := authors[old.ResourceVersion]
			return old.Previous == nil && old.Label() == v.Label() && old.Namespace == v.Namespace && author != nil && author.By == trace.BySpec
		})
		wasDeleted := slices.ContainsFunc(h.events, func(event trace.Event) bool {
			r := event.Request
			return r != nil && r.By == trace.BySpec && r.Verb == "delete" && r.Resource == creation.Resource && r.Namespace == v.Namespace && r.Name == v.Name
		})
		if wasMade && wasDeleted && h.areOld(v.Of.Versions[0]) {
			return fmt.Sprintf("%s is back: %s has created it again at %s", v.Label(), creation.Caller(), path.Base(creation.Site))
		}
	}
	return ""
}
