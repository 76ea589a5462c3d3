// Package operator prepares pods: it gives each a ConfigMap, and two seconds later a condition.
package operator

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PodReconciler names the ConfigMap after the pod's annotation "settings".
type PodReconciler struct{ client.Client }

func (r *PodReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var pod corev1.Pod
	if err := r.Get(ctx, request.NamespacedName, &pod); err != nil || len(pod.Status.Conditions) > 0 {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Annotations["settings"]}}
	err := r.Create(ctx, settings) // site: create
	if err == nil {
		return ctrl.Result{RequeueAfter: 2 * time.Second}, nil
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return ctrl.Result{}, err
	}
	pod.Status.Conditions = []corev1.PodCondition{{Type: "Prepared", Status: corev1.ConditionTrue}}
	return ctrl.Result{}, r.Status().Update(ctx, &pod) // site: status
}
