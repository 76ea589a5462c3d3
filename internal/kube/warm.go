package kube

import (
	"context"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lockstep/lockstep/faults"
)

// warm does once, before the fork, what the first requests of every run would otherwise pay for: it loads
// discovery, CEL and the admission chains, and opens the connections to the webhooks. It leaves no object.
func (c *Cluster) warm(ctx context.Context) error {
	if _, err := (faults.RequestMatcher{Where: "true"}).Compile(); err != nil {
		return fmt.Errorf("preparing CEL: %w", err)
	}
	client, err := kubernetes.NewForConfig(c.ScenarioConfig())
	if err != nil {
		return err
	}
	if _, err := client.Discovery().ServerGroups(); err != nil {
		return fmt.Errorf("reading the API server's discovery: %w", err)
	}
	name, dryRun := metav1.ObjectMeta{Name: "warm-up"}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	spec := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: "pause"}}}

	_, err = client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, &corev1.Pod{ObjectMeta: name, Spec: spec}, dryRun)
	if isWebhookFailure(err) {
		return fmt.Errorf("trying the webhooks on a Pod: %w", err)
	}
	job := &batchv1.Job{ObjectMeta: name, Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: spec}}}
	if _, err = client.BatchV1().Jobs(metav1.NamespaceDefault).Create(ctx, job, dryRun); isWebhookFailure(err) {
		return fmt.Errorf("trying the webhooks on a Job: %w", err)
	}
	return c.Observer.Sync(ctx)
}

// isWebhookFailure tells a webhook that cannot be called from one that says no, which is its right.
func isWebhookFailure(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed calling webhook")
}
