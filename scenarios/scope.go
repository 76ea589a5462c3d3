package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/builtin"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/spelling"
)

// scope follows one variant's steps in order, and knows what the next may refer to.
type scope struct {
	planner  *planner
	programs programs
	// ownManager says that kube-controller-manager has another version or a patch, and so may have other callers.
	ownManager bool
	// names are those of the steps so far, and then of the nevers.
	names, remembered map[string]bool
	injected          map[string]*injection
	// appliedNodes has the nodes that steps have brought. The name "" stands for any.
	appliedNodes map[string]bool
	// elapsed is the least simulated time that the steps so far take.
	elapsed time.Duration
	objects int
}

type injection struct {
	*faults.Fault
	healed bool
}

func newScope(p *planner, running programs, run Run) *scope {
	return &scope{
		planner: p, programs: running, names: make(map[string]bool, len(p.Steps)), remembered: map[string]bool{},
		injected: map[string]*injection{}, appliedNodes: map[string]bool{},
		ownManager: run.Kubernetes != "" || slices.ContainsFunc(run.Controllers, func(use ControllerUse) bool {
			return use.Use == reconcilers.ControllerManager && (use.Version != "" || use.Patch != "")
		}),
	}
}

func (s *scope) check(pending []func(*scope)) {
	for _, check := range pending {
		if !s.planner.root.full() {
			check(s)
		}
	}
}

// hint suggests one of the names, and the same in every variant.
func hint[V any](s *scope, at place, word string, names map[string]V) string {
	found, known := s.planner.hints[at.path]
	if !known {
		found = spelling.Hint(word, sortedKeys(names))
		s.planner.hints[at.path] = found
	}
	return found
}

func (p *planner) declare(at place, name string) {
	p.later(func(s *scope) {
		if s.names[name] {
			at.failf("there is already a step or a never check called %q", name)
		}
		s.names[name] = true
	})
}

// pass adds to the time that the run must take, and blames the step that crosses the limit.
func (p *planner) pass(at place, d time.Duration) {
	p.later(func(s *scope) {
		if d < 0 || d > MaxSimulatedTime || s.elapsed > MaxSimulatedTime {
			return
		}
		if s.elapsed += d; s.elapsed > MaxSimulatedTime {
			at.failf("the steps up to here take more than the limit of %s of simulated time", simulatedTimeLimit)
		}
	})
}

func (s *scope) apply(at place, objects int, nodes []NodeGroup) {
	if s.objects > MaxObjects {
		return
	}
	if s.objects += objects; s.objects > MaxObjects {
		at.failf("the steps up to here apply more than the limit of %d objects", MaxObjects)
		return
	}
	for _, group := range nodes {
		if group.Count != nil && *group.Count > MaxNodes-len(s.planner.nodeNames)-len(s.appliedNodes) {
			at.key("copies").failf("this makes more than the limit of %d nodes", MaxNodes)
			return
		}
		if group.Name == "" {
			group.Count = nil
		}
		for _, name := range group.Names() {
			s.appliedNodes[name] = true
		}
	}
}

func (s *scope) checkNode(at place, name string) {
	if s.appliedNodes[name] || s.appliedNodes[""] || s.planner.nodeNames == nil {
		return
	}
	at.key("name").failf("unknown node %q%s", name, cmp.Or(hint(s, at, name, s.planner.nodeNames), hint(s, at.key("name"), name, s.appliedNodes)))
}

func (s *scope) inject(at place, fault *faults.Fault) {
	if earlier := s.injected[fault.Name]; earlier != nil && !earlier.healed && earlier.For == nil && fault.Name != "" {
		at.key("name").failf("there is already a fault %q; heal it first, or choose another name", fault.Name)
	}
	s.injected[fault.Name] = &injection{Fault: fault}
}

// fault returns the latest of that name, or nil.
func (s *scope) fault(at place, name string) *injection {
	if s.injected[name] == nil {
		at.failf("no earlier step injects a fault %q%s", name, hint(s, at, name, s.injected))
	}
	return s.injected[name]
}

// checkCaller checks the `from` of a request: a process, or a controller inside kube-controller-manager.
func (s *scope) checkCaller(at place, from string) {
	name, _, hasReplica := strings.Cut(from, "/")
	_, runs := s.programs[name]
	if _, unknown := s.programs[unresolved]; unknown || runs || hasReplica || slices.Contains(reconcilers.Names(), name) {
		s.programs.checkProcess(at, from)
		return
	}
	known := slices.Concat(s.programs.names(), otherCallers, builtin.Callers)
	if !s.ownManager || spelling.Within(2, name, known) != "" {
		oneOf(at, "caller", name, known...)
	}
}

// otherCallers are not processes. The rival is the one whose write causes a conflict.
var otherCallers = []string{"kubelet", faults.Scenario, "rival"}
