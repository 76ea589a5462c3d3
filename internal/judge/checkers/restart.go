package checkers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
)

// NoChangeOnRestart is the checker for which a run that has settled restarts its controllers.
const NoChangeOnRestart = "no-change-on-restart"

var noChangeOnRestart = checker{
	name: NoChangeOnRestart, rule: "at rest, a restart of a controller changes nothing", atRest: true, check: findChangeOnRestart,
}

func isAtRest(event trace.Event) bool {
	return event.Process != nil && event.Process.State == trace.ProcessAtRest
}

// BeforeRestart returns the events up to when [NoChangeOnRestart] restarts a controller, which may be all.
func BeforeRestart(events []trace.Event) []trace.Event {
	if i := slices.IndexFunc(events, isAtRest); i >= 0 {
		return events[:i+1]
	}
	return events
}

func findChangeOnRestart(h *record) string {
	place := slices.IndexFunc(h.events, isAtRest)
	if place < 0 {
		h.doubt = "the cluster never came to rest, so no controller was restarted"
		return ""
	}
	restart := h.events[place].At
	restarted := map[string]bool{}
	for _, event := range h.events[place:] {
		if isAtRest(event) {
			restarted[event.Process.Name] = true
		}
	}
	authors := trace.Authors(h.events)
	for _, v := range h.versions {
		author := authors[v.ResourceVersion]
		if v.Deleted {
			author = deleterOf(v, h.events[place:])
		}
		if v.Place < place || author == nil {
			continue
		}
		process, _, _ := strings.Cut(author.From, "/")
		if change := h.changeSince(v, restart); restarted[process] && change != "" {
			return fmt.Sprintf("after a restart, %s %s", author.Caller(), change)
		}
	}
	return ""
}

// deleterOf goes by the name, since the answer to a delete need not have a version.
func deleterOf(v *version, events []trace.Event) *trace.Request {
	for _, event := range events {
		if r := event.Request; r != nil && r.Verb == "delete" && r.Succeeded() && r.Namespace == v.Namespace && r.Name == v.Name {
			return r
		}
	}
	return nil
}

// changeSince says how an object has ended otherwise than it was at a time, or returns "".
func (h *record) changeSince(v *version, at time.Duration) string {
	// What a controller installs for itself, such as its certificates, is older than the first step and not compared.
	isOlder := !v.Deleted && metaOf(v).CreationTimestamp.Time.Before(h.Origin.Truncate(time.Second))
	before, after := v.Of.At(at.Seconds()), v.Of.Last()
	switch {
	case before == nil && (after.Deleted || isOlder):
		return ""
	case before == nil:
		return "created " + v.Label()
	case after.Deleted:
		return "deleted " + v.Label()
	}
	was, _ := decode[map[string]any](before)
	is, _ := decode[map[string]any](after)
	if change := history.FirstChange(was, is, isBookkeeping); change != nil {
		return fmt.Sprintf("changed %s of %s", change.Path, v.Label())
	}
	return ""
}

// isBookkeeping covers a time in a status, which only says when something was looked at.
func isBookkeeping(change history.Change) bool {
	was, _ := change.From.(string)
	_, err := time.Parse(time.RFC3339, was)
	return err == nil && strings.HasPrefix(change.Path, "status.") || change.Path == "metadata.resourceVersion"
}
