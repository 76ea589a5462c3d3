package steps

import (
	"cmp"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/play/outline"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

// anticipate tells the world what the run will read.
func (p *player) anticipate() {
	for i := range p.run.Steps {
		step := &p.run.Steps[i]
		switch check := outline.CheckOf(step); {
		case step.Get != nil:
			// It has its own answer, but later checks may be about what it remembers.
			p.world.Anticipate(scenarios.Check{Selector: scenarios.Selector{Object: check.Object, As: check.As}})
		case check != nil:
			p.world.Anticipate(*check)
		default:
			p.world.Anticipate(scenarios.Check{Selector: step.Selector()})
		}
	}
	for _, never := range p.run.Never {
		p.world.Anticipate(never.Check)
	}
	if p.run.Instead != nil {
		p.world.Anticipate(*p.run.Instead)
	}
}

// gatherBeforeOutage keeps a step from cutting off the versions that the API server is about to serve.
func (p *player) gatherBeforeOutage(step *scenarios.Step) {
	var process string
	if change := cmp.Or(step.Kill, step.Restart); change != nil {
		process = change.Process
	} else if step.Pause != nil {
		process = step.Pause.Process
	} else if step.Inject == nil || step.Inject.Conversion == "" {
		return
	}
	var coming []*observe.Version
	for _, e := range p.inbox.peek() {
		if e.version != nil {
			coming = append(coming, e.version)
		}
	}
	// Any other program may serve a conversion webhook.
	program, _, _ := strings.Cut(process, "/")
	p.world.Gather(coming, program != reconcilers.APIServer && program != reconcilers.Etcd)
}
