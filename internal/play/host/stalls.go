package host

import (
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// isController leaves out etcd and the API server, whose slowness is what faults are for, and the
// director, which must keep time.
func (s *Simulation) isController(name string) bool {
	program, _, _ := strings.Cut(s.lives[name].process, "/")
	return program != Director && program != reconcilers.Etcd && program != reconcilers.APIServer
}

func (s *Simulation) stalledThroughout(name string) bool { return s.stalls && s.isController(name) }

func (s *Simulation) stallThroughout(name string) {
	if s.stalledThroughout(name) {
		s.virtual.Stall(name, conductor.Stalls{Odds: conductor.UsualOdds})
	}
}

func (s *Simulation) stall(step link.Pause) {
	if name := hostname(step.Process); !s.stalledThroughout(name) {
		s.virtual.Stall(name, conductor.Stalls{Odds: conductor.UsualOdds, For: step.For})
	}
}
