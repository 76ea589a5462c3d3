// Package steps plays a scenario's steps on a running cluster, and gathers the evidence for its verdict.
package steps

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Env is the cluster that a run is played on.
type Env struct {
	Steps Feed
	// Config reaches the API server as "scenario".
	Config *rest.Config
	// Direct reaches it past the faults and the trace, as an administrator.
	Direct   *rest.Config
	Observer Observer
	Requests *RequestFeed
	// Recorder gets the start and the end of each step.
	Recorder  trace.Recorder
	Clock     clock.Clock
	Kubelet   Kubelet
	Faults    Faults
	Processes Processes
	// Course follows all that is recorded.
	Course *Course
	// Unmodelled, unless nil, returns what the run has leant on that is not modelled.
	Unmodelled func() []string
	// NeverRun, unless nil, says which programs never ran. It returns an error if a Controller had none that did.
	NeverRun func() (notes []string, err error)
}

// Observer is the part of an [observe.Observer] that steps use.
type Observer interface {
	Follow(take func(*observe.Version)) (existing []*observe.Version, stop func())
	Sync(ctx context.Context) error
}

// Kubelet is the simulated kubelets. An error fails the step.
type Kubelet interface {
	SetNodeState(ctx context.Context, node string, state scenarios.NodeState) error
	// Exit ends the running containers of a pod at once, and then waits until that has been reported.
	Exit(ctx context.Context, pod types.NamespacedName, code int32) error
	// Change waits in the same way.
	Change(ctx context.Context, pod types.NamespacedName, change scenarios.ContainerChange) error
	// Partition returns at once.
	Partition(pods []types.UID, length time.Duration)
	RuleUses() []node.RuleUse
	Undecided() []node.Undecided
}

// Faults is the faults of the run. An error from Inject or Heal is a mistake in the scenario.
type Faults interface {
	Inject(faults.Fault) error
	Heal(faults.Heal) error
	// WaitFired returns nil once the fault has fired, and an error when ctx ends first.
	WaitFired(ctx context.Context, name string) error
	// Explain and FirstFired are about the latest fault of that name.
	Explain(name string) (why faults.Unfired, unfired bool)
	FirstFired(name string) time.Time
}

// Processes is the programs of the cluster. An error fails the step, unless it is bad input.
// The context ends when the step has taken too long.
type Processes interface {
	// Kill returns when the process has ended.
	Kill(context.Context, scenarios.ProcessChange) error
	// Start and Restart return when the process is ready.
	Start(context.Context, scenarios.ProcessChange) error
	Restart(context.Context, scenarios.ProcessChange) error
	// Pause and Stall return at once.
	Pause(ctx context.Context, process string, duration time.Duration) error
	Stall(ctx context.Context, process string, duration time.Duration) error
	// Controllers names those of the scenario that run, or else kube-controller-manager.
	Controllers() []string
	// Recovering says that a process is on its way back without any step.
	Recovering() bool
}
