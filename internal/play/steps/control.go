package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/scenarios"
)

const (
	// controlTimeout bounds the wait for a process or a kubelet.
	controlTimeout = 5 * time.Minute
	// exitTimeout bounds the wait for a kubelet to report an exit. A fault may keep it from that.
	exitTimeout = 2 * time.Second
)

// control asks something of a process or a kubelet.
func (p *player) control(ctx context.Context, call func(context.Context) error) error {
	err := p.during(ctx, p.Clock.Now().Add(controlTimeout), call)
	if errors.Is(err, errTimedOut) {
		return &failure{message: fmt.Sprintf("the step did not end within %s: %v", showDuration(controlTimeout), err), cause: err}
	}
	return asFailure(err)
}

func (p *player) exit(ctx context.Context, at place, exit *scenarios.Exit) error {
	if err := p.catchUp(); err != nil {
		return err
	}
	scope, targets, err := p.selectTargets(ctx, at, exit.Selector)
	if err != nil {
		return err
	}
	if scope.Kind.GroupKind() != podKind {
		return badinput.Errorf("only the containers of pods can exit, and %s is no pod", checks.Name(targets[0].Object))
	}
	deadline := p.Clock.Now().Add(exitTimeout)
	if err := p.exitTogether(ctx, targets, exit.Code); err != nil {
		return asFailure(err)
	}
	// The step's own write is the status that the kubelet sends.
	_, err = p.advanceUntil(ctx, deadline, func() bool {
		targets = slices.DeleteFunc(targets, func(before checks.Target) bool {
			now := p.world.Get(before.Key())
			return now == nil || now.UID != before.UID || now != before.Version && exits(now.Object) > exits(before.Object)
		})
		return len(targets) == 0
	})
	return err
}

// exitTogether ends all the pods' containers in one instant, before a controller can react to the first.
func (p *player) exitTogether(ctx context.Context, pods []checks.Target, code int32) error {
	ctx, cancel := context.WithTimeoutCause(ctx, exitTimeout, errTimedOut)
	defer cancel()
	errs := make([]error, len(pods))
	var calls sync.WaitGroup
	for i, pod := range pods {
		calls.Go(func() {
			err := p.Kubelet.Exit(ctx, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, code)
			if !errors.Is(err, errTimedOut) {
				errs[i] = err
			}
		})
	}
	calls.Wait()
	return cmp.Or(errs...)
}

// exits counts how often a pod's containers have ended.
func exits(object *observe.Object) int32 {
	var pod corev1.Pod
	if object.Into(&pod) != nil {
		return 0
	}
	var count int32
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		count += status.RestartCount
		if status.State.Terminated != nil || status.State.Waiting != nil && status.LastTerminationState.Terminated != nil {
			count++
		}
	}
	return count
}
