package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lockstep/lockstep/internal/kube/link"
)

// runHooks does as Helm: it makes each anew, waits for those that run, and then deletes those that ask for it.
func (c *Cluster) runHooks(ctx context.Context, m *member, when string) error {
	hooks := m.manifests.hooks[when]
	if len(hooks) == 0 {
		return nil
	}
	api, err := client.New(c.DirectConfig(), client.Options{})
	if err != nil {
		return err
	}
	for _, hook := range hooks {
		if err := c.send(ctx, m, []*unstructured.Unstructured{hook}, c.runHook); err != nil {
			return &ProcessError{Process: c.suspectOf(m), Err: fmt.Errorf("was not installed: %w", err)}
		}
	}
	for _, hook := range hooks {
		if hasPolicy(hook, "hook-succeeded") {
			err = errors.Join(err, c.deleteHook(ctx, api, hook))
		}
	}
	return err
}

func hasPolicy(hook *unstructured.Unstructured, policy string) bool {
	return strings.Contains(cmp.Or(hook.GetAnnotations()["helm.sh/hook-delete-policy"], "before-hook-creation"), policy)
}

func (c *Cluster) deleteHook(ctx context.Context, api client.Client, hook *unstructured.Unstructured) error {
	if hook.GetName() == "" {
		return nil
	}
	err := api.Delete(ctx, hook, client.PropagationPolicy(metav1.DeletePropagationBackground))
	for began := c.clock.Now(); err == nil && c.clock.Since(began) < link.RolloutTime; {
		if err = api.Get(ctx, client.ObjectKeyFromObject(hook), hook.DeepCopy()); err == nil {
			err = c.sleep(ctx, rolloutPoll)
		}
	}
	if meta.IsNoMatchError(err) {
		return nil // it was left out
	}
	return client.IgnoreNotFound(err)
}

func (c *Cluster) runHook(ctx context.Context, api client.Client, hook *unstructured.Unstructured) error {
	if hasPolicy(hook, "before-hook-creation") {
		if err := c.deleteHook(ctx, api, hook); err != nil {
			return err
		}
	}
	if err := applyOne(ctx, api, hook); err != nil || hook.GetKind() != "Job" && hook.GetKind() != "Pod" {
		return err
	}
	for began := c.clock.Now(); ; {
		state, err := readRollout(ctx, api, hook)
		switch conditions := state.Status.Conditions; {
		case err != nil:
			return err
		case state.Status.Phase == corev1.PodSucceeded || meta.IsStatusConditionTrue(conditions, "Complete"):
			return nil
		case state.Status.Phase == corev1.PodFailed:
			return errors.New("the hook has failed")
		case meta.IsStatusConditionTrue(conditions, "Failed"):
			return errors.New("the hook has failed: " + meta.FindStatusCondition(conditions, "Failed").Message)
		case c.clock.Since(began) >= link.RolloutTime:
			return fmt.Errorf("the hook did not end within %s: %s", link.RolloutTime, cmp.Or(state.troubleOfPods(ctx, api), "it still runs"))
		}
		c.Kubelets.FinishUnknown(state.UID)
		if err := c.sleep(ctx, rolloutPoll); err != nil {
			return err
		}
	}
}
