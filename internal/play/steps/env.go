// Package steps plays a scenario's steps on a running cluster, and gives the verdict.
package steps

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Env is the cluster that a run is played on.
type Env struct {
	// Config reaches the API server as "scenario".
	Config   *rest.Config
	Observer Observer
	Requests *RequestFeed
	// Recorder gets the start and the end of each step.
	Recorder  trace.Recorder
	Clock     clock.Clock
	Kubelet   Kubelet
	Faults    Faults
	Processes Processes
}

// Observer is the part of an [observe.Observer] that steps use.
type Observer interface {
	Follow(take func(*observe.Version)) (existing []*observe.Version, stop func())
	Sync(ctx context.Context) error
}

// Kubelet is the simulated kubelets. An error fails the step.
type Kubelet interface {
	SetNodeDown(ctx context.Context, node string, down bool) error
	// Exit ends the running containers of a pod at once, and then waits until that has been reported.
	Exit(ctx context.Context, pod types.NamespacedName, code int32) error
}

// Faults is the faults of the run. An error from Inject or Heal is a mistake in the scenario.
type Faults interface {
	Inject(faults.Fault) error
	Heal(faults.Heal) error
	// WaitFired returns nil once the fault has fired, and an error when ctx ends first.
	WaitFired(ctx context.Context, name string) error
	// Unfired reports whether a fault was injected and has never fired, and if so says why, in lines.
	Unfired(name string) (why []string, unfired bool)
}

// Processes is the programs of the cluster. An error fails the step, unless package badinput or [Abort] made it.
// The context ends when the step has taken too long.
type Processes interface {
	// Kill returns when the process has ended.
	Kill(context.Context, scenarios.ProcessChange) error
	// Start and Restart return when the process is ready.
	Start(context.Context, scenarios.ProcessChange) error
	Restart(context.Context, scenarios.ProcessChange) error
	// Pause returns at once.
	Pause(ctx context.Context, process string, duration time.Duration) error
}

// Abort returns the cause with which to cancel the context of [Play], to end the run with this outcome.
// Any other cause gives the verdict Error.
func Abort(outcome trace.Outcome) error {
	return &aborted{outcome}
}

type aborted struct{ outcome trace.Outcome }

func (a *aborted) Error() string { return a.outcome.Message }

// RequestFeed hands the requests that are made during a run to its checks. The zero value is ready, and
// it is safe for concurrent use.
type RequestFeed struct {
	mu   sync.Mutex
	take func(*faults.Request, int)
}

// Add reports a request, which must not change afterwards, when its caller gets the answer. The code is 0
// if there was none. Add does not block, and does nothing before the run or after it.
func (f *RequestFeed) Add(request *faults.Request, code int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.take != nil {
		f.take(request, code)
	}
}

func (f *RequestFeed) follow(take func(*faults.Request, int)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.take = take
}
