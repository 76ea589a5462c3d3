package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/scenarios"
)

// nodeTimeout bounds each wait for a Node. It outlasts a leader election, and a watch's longest back-off.
const nodeTimeout = 2 * time.Minute

// Register creates the groups' nodes. It returns when they are Ready and kube-controller-manager has taken off the
// taint that every new node is given.
func (k *Kubelets) Register(ctx context.Context, groups []scenarios.NodeGroup) error {
	var names []string
	for _, group := range groups {
		for _, name := range group.Names() {
			if _, err := k.client.CoreV1().Nodes().Create(ctx, k.newNode(name, group), metav1.CreateOptions{}); err != nil {
				return fmt.Errorf("registering node %q: %w", name, err)
			}
			names = append(names, name)
		}
	}
	for _, name := range names {
		if err := k.awaitNode(ctx, name, schedulable); err != nil {
			return fmt.Errorf("waiting for kube-controller-manager to take the taint %s off node %q: %w", corev1.TaintNodeNotReady, name, err)
		}
	}
	return nil
}

func (k *Kubelets) newNode(name string, group scenarios.NodeGroup) *corev1.Node {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.described(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: maps.Clone(group.Labels)},
		Spec:       corev1.NodeSpec{Taints: group.Taints},
		Status:     corev1.NodeStatus{Allocatable: group.Allocatable},
	}, k.node(name))
}

func schedulable(object *corev1.Node) bool {
	return !slices.ContainsFunc(object.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoSchedule
	})
}

// awaitKubelet covers the moment between a Node's creation and its arrival on the watch.
func (k *Kubelets) awaitKubelet(ctx context.Context, name string) error {
	k.mu.Lock()
	n := k.nodes[name]
	running := n != nil && n.object != nil
	k.mu.Unlock()
	if running {
		return nil
	}
	_, err := k.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no node %q", name)
	}
	if err == nil {
		err = k.awaitNode(ctx, name, func(*corev1.Node) bool { return true })
	}
	if err != nil {
		return fmt.Errorf("looking for node %q: %w", name, err)
	}
	return nil
}

func (k *Kubelets) awaitNode(ctx context.Context, name string, wanted func(*corev1.Node) bool) error {
	timeout := k.clock.NewTimer(nodeTimeout)
	defer timeout.Stop()
	for {
		k.mu.Lock()
		object, changed := k.node(name).object, k.nodesChanged
		k.mu.Unlock()
		if object != nil && wanted(object) {
			return nil
		}
		select {
		case <-changed:
		case <-timeout.C():
			return fmt.Errorf("gave up after %s", nodeTimeout)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
