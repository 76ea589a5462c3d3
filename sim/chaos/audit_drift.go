package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/scenarios"
)

// resync outlasts the usual timers with which operators look at everything again.
const resync = 11 * time.Minute

// drift is something that a user does to a child.
type drift struct {
	child *history.Version
	// edit is a merge patch, and original what it overwrites. Both are nil for a deletion.
	edit, original map[string]any
}

func (d drift) verb() string {
	if d.edit == nil {
		return "deleted"
	}
	return "edited"
}

func (d drift) name() string { return d.child.Label() + "." + d.verb() }

// drifts are for the first child of each kind. Claims hold what cannot be made again.
func (l *life) drifts() (all []drift) {
	kinds := map[string]bool{"PersistentVolumeClaim": true}
	for _, child := range l.rested.Children(audit.End) {
		if kinds[child.Kind] || !hasLastingName(child) || l.changesAnyway(child) {
			continue
		}
		kinds[child.Kind], all = true, append(all, drift{child: child})
		content := audit.Content(child)
		spec, _ := content["spec"].(map[string]any)
		data, _ := content["data"].(map[string]any)
		if replicas, has := spec["replicas"].(float64); has {
			all = append(all, drift{child, map[string]any{"spec": map[string]any{"replicas": replicas + 1}}, map[string]any{"spec": map[string]any{"replicas": replicas}}})
		} else if child.Kind == "ConfigMap" && len(data) > 0 {
			key := slices.Min(slices.Collect(maps.Keys(data)))
			all = append(all, drift{child, map[string]any{"data": map[string]any{key: "edited"}}, map[string]any{"data": map[string]any{key: data[key]}}})
		}
	}
	return all
}

func asJSON(value map[string]any) json.RawMessage {
	written, _ := json.Marshal(value) // it was JSON
	return written
}

func (p *probe) drift(ctx context.Context, d drift) error {
	const reacting = 30 * time.Second
	selector := selectorOf(d.child)
	act := scenarios.Step{Name: "drift", Delete: &scenarios.Delete{Selector: selector}}
	restored := scenarios.Check{Selector: selector, CEL: notDeleted}
	if d.edit != nil {
		act = scenarios.Step{Name: "drift", Patch: &scenarios.Patch{Selector: selector, Merge: asJSON(d.edit)}}
		restored = scenarios.Check{Selector: selector, Match: asJSON(d.original)}
	}
	when := fmt.Sprintf("When %s, a child of the %s, is %s", d.child.Label(), p.kind.Name, d.verb())
	seen, err := p.look(ctx, p.then(act, await("is-restored", restored, reacting)), p.Seed)
	if err != nil || brokeNothing(seen.Run) {
		return err
	}
	restart := scenarios.Step{Name: "restart", Restart: &scenarios.ProcessChange{Process: p.Name()}}
	if _, ok, err := p.explore(ctx, p.then(act, sleep("wait", reacting), restart, await("is-restored", restored, time.Minute)), when); !ok {
		return err // the operator may not mean to keep it
	}
	sentence := fmt.Sprintf("%s, the operator does not restore it within %s. It does as soon as it is restarted, so it does not watch that kind.", when, resync)
	return p.accuse(ctx, "drift "+p.title()+" "+strings.ToLower(d.child.Kind), sentence, p.then(act, await("is-restored", restored, resync)))
}
