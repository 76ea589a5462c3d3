package main

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const registered = "example.com/Registered"

var gate = corev1.PodReadinessGate{ConditionType: registered}

// gatekeeper is the webhook.
type gatekeeper struct{}

func (gatekeeper) Default(_ context.Context, pod *corev1.Pod) error {
	if !slices.Contains(pod.Spec.ReadinessGates, gate) {
		pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, gate)
	}
	return nil
}

// registrar is the reconciler.
type registrar struct {
	client      kubernetes.Interface
	loseRetries bool
}

func (r *registrar) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	pods := r.client.CoreV1().Pods(request.Namespace)
	pod, err := pods.Get(ctx, request.Name, metav1.GetOptions{})
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !slices.Contains(pod.Spec.ReadinessGates, gate) || !has(pod, corev1.ContainersReady) || has(pod, registered) {
		return ctrl.Result{}, nil
	}
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":"True"}]}}`, registered)
	_, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil && r.loseRetries {
		// The bug: this counts on the pod's next change to bring it back, and a pod that waits for its gate
		// does not change again.
		ctrl.LoggerFrom(ctx).Error(err, "Could not open the gate")
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func has(pod *corev1.Pod, condition corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}
