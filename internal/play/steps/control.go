package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// selectPods is for a step that does something to containers.
func (p *player) selectPods(ctx context.Context, at place, selector scenarios.Selector, deed string) ([]checks.Target, error) {
	if err := p.catchUp(); err != nil {
		return nil, err
	}
	scope, targets, err := p.selectTargets(ctx, at, selector)
	if err == nil && scope.Kind.GroupKind() != podKind {
		err = badinput.Errorf("only the containers of pods can %s, and %s is no pod", deed, checks.Name(targets[0].Object))
	}
	return targets, err
}

func (p *player) changeContainers(ctx context.Context, at place, change *scenarios.ContainerChange) error {
	targets, err := p.selectPods(ctx, at, change.Selector, "be changed")
	if err != nil {
		return err
	}
	err = together(ctx, targets, func(ctx context.Context, pod types.NamespacedName) error { return p.Kubelet.Change(ctx, pod, *change) })
	if err != nil {
		return asFailure(err)
	}
	// The step's own write is the status that the kubelet has sent.
	return p.control(ctx, p.Observer.Sync)
}

func (p *player) exit(ctx context.Context, at place, exit *scenarios.Exit) error {
	targets, err := p.selectPods(ctx, at, exit.Selector, "exit")
	if err != nil {
		return err
	}
	deadline := p.Clock.Now().Add(exitTimeout)
	err = together(ctx, targets, func(ctx context.Context, pod types.NamespacedName) error { return p.Kubelet.Exit(ctx, pod, exit.Code) })
	if err != nil {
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

// together acts on all the pods in one instant, before a controller can react to the first.
func together(ctx context.Context, pods []checks.Target, act func(context.Context, types.NamespacedName) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, exitTimeout, errTimedOut)
	defer cancel()
	errs := make([]error, len(pods))
	var calls sync.WaitGroup
	for i, pod := range pods {
		calls.Go(func() {
			err := act(ctx, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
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

func (p *player) partition(ctx context.Context, at place, partition *scenarios.Partition) error {
	targets, err := p.selectPods(ctx, at, partition.Selector, "be cut off")
	if err != nil {
		return err
	}
	var pods []types.UID
	for _, target := range targets {
		pods = append(pods, target.UID)
	}
	p.Kubelet.Partition(pods, partition.For.Duration)
	return nil
}

// changeNode also deletes a node that is gone, as a cloud's controller would.
func (p *player) changeNode(ctx context.Context, change scenarios.NodeChange) error {
	name, err := p.nodeNamed(change.Name)
	if err != nil {
		return err
	}
	return p.control(ctx, func(ctx context.Context) error {
		if change.State != scenarios.NodeGone {
			return p.Kubelet.SetNodeState(ctx, name, change.State)
		}
		if err := p.Kubelet.SetNodeState(ctx, name, scenarios.NodeDown); err != nil {
			return err
		}
		nodes := checks.Kind{Resource: corev1.SchemeGroupVersion.WithResource("nodes")}
		_, err := p.api.do(ctx, call{method: http.MethodDelete, Scope: checks.Scope{Kind: nodes, Name: name}})
		return err
	})
}

// nodeNamed resolves the name of a remembered Node or Pod.
func (p *player) nodeNamed(name string) (string, error) {
	variable, isRemembered := strings.CutPrefix(name, "$")
	if !isRemembered {
		return name, nil
	}
	value, err := p.compute(variable)
	if err != nil {
		return "", err
	}
	content, _ := value.(map[string]any)
	object := unstructured.Unstructured{Object: content}
	host, _, _ := unstructured.NestedString(content, "spec", "nodeName")
	switch {
	case object.GetKind() == "Node":
		return object.GetName(), nil
	case object.GetKind() != "Pod":
		return "", badinput.Errorf("%s is a %s, and neither a Node nor a Pod", name, object.GetKind())
	case host == "":
		return "", badinput.Errorf("%s had no node when it was remembered; await its condition PodScheduled", name)
	}
	return host, nil
}
