package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/kube/link"
)

const rolloutPoll = 500 * time.Millisecond

// awaitRollout returns when the workloads of a member's programs are ready and up to date, and the API server can
// call its webhooks and APIs.
func (c *Cluster) awaitRollout(ctx context.Context, m *member) error {
	api, err := client.New(c.DirectConfig(), client.Options{})
	if err != nil {
		return err
	}
	for began := c.clock.Now(); ; {
		if err := c.sleep(ctx, rolloutPoll); err != nil {
			return err
		}
		timeIsUp := c.clock.Since(began) >= link.RolloutTime
		obstacle := c.obstacleOf(ctx, api, m, timeIsUp)
		if obstacle == nil {
			return nil
		}
		if timeIsUp {
			return &ProcessError{Process: c.suspectOf(m), Err: fmt.Errorf("did not come up within %s: %w", link.RolloutTime, obstacle)}
		}
	}
}

// suspectOf returns the replica whose log is the most likely to help.
func (c *Cluster) suspectOf(m *member) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	replicas := occupied(m.programs)
	if i := slices.IndexFunc(replicas, func(r *replica) bool { return !r.isReady() }); i >= 0 {
		return replicas[i].name
	}
	if len(replicas) == 1 {
		return replicas[0].name
	}
	return m.name
}

// obstacleOf returns the first thing that is not up. Once the time is up, it looks for the cause.
func (c *Cluster) obstacleOf(ctx context.Context, api client.Client, m *member, timeIsUp bool) error {
	for _, kinds := range [][]string{{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Pod"}, {"APIService"}} {
		for _, object := range m.manifests.hosting {
			if !slices.Contains(kinds, object.GetKind()) || object.GetKind() != "APIService" && !slices.ContainsFunc(images.Containers(object), m.isMapped) {
				continue
			}
			state, err := readRollout(ctx, api, object)
			if err != nil {
				return err
			}
			if !state.isDone() {
				cause := state.complaint()
				if timeIsUp {
					cause = cmp.Or(state.troubleOfPods(ctx, api), cause)
				}
				return errors.New(strings.TrimSuffix(fmt.Sprintf("%s %s is not ready: %s", object.GetKind(), object.GetName(), cause), ": "))
			}
		}
	}
	return c.tryWebhooks(ctx, m, timeIsUp)
}

// rollout is what workloads, pods and APIServices say of their progress.
type rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas       int32                 `json:"replicas"`
		Selector       *metav1.LabelSelector `json:"selector"`
		UpdateStrategy struct {
			Type string `json:"type"`
		} `json:"updateStrategy"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration     int64              `json:"observedGeneration"`
		Replicas               int32              `json:"replicas"`
		UpdatedReplicas        int32              `json:"updatedReplicas"`
		ReadyReplicas          int32              `json:"readyReplicas"`
		DesiredNumberScheduled int32              `json:"desiredNumberScheduled"`
		UpdatedNumberScheduled int32              `json:"updatedNumberScheduled"`
		NumberReady            int32              `json:"numberReady"`
		Phase                  corev1.PodPhase    `json:"phase"`
		Conditions             []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func readRollout(ctx context.Context, api client.Client, manifest *unstructured.Unstructured) (state rollout, err error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(manifest.GroupVersionKind())
	if err := api.Get(ctx, client.ObjectKeyFromObject(manifest), object); err != nil {
		return state, err
	}
	return state, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &state)
}

func (r rollout) isDone() bool {
	status := r.Status
	wanted, updated, ready := r.Spec.Replicas, status.UpdatedReplicas, status.ReadyReplicas
	switch r.Kind {
	case "Pod":
		return status.Phase == corev1.PodSucceeded || meta.IsStatusConditionTrue(status.Conditions, "Ready")
	case "APIService":
		return meta.IsStatusConditionTrue(status.Conditions, "Available")
	case "DaemonSet":
		wanted, updated, ready, status.Replicas = status.DesiredNumberScheduled, status.UpdatedNumberScheduled, status.NumberReady, status.DesiredNumberScheduled
	}
	replacesPods := r.Kind != "ReplicaSet" && r.Spec.UpdateStrategy.Type != "OnDelete"
	return status.ObservedGeneration >= r.Generation && status.Replicas == wanted && ready == wanted && (updated == wanted || !replacesPods)
}

// complaint returns the message of the most telling condition, or "".
func (r rollout) complaint() string {
	if failure := meta.FindStatusCondition(r.Status.Conditions, "ReplicaFailure"); failure != nil {
		return failure.Message
	}
	i := slices.IndexFunc(r.Status.Conditions, func(c metav1.Condition) bool { return c.Status == metav1.ConditionFalse })
	if i < 0 {
		return ""
	}
	return r.Status.Conditions[i].Message
}

// troubleOfPods returns the last warning about a pod that is not ready, or "".
func (r rollout) troubleOfPods(ctx context.Context, api client.Client) string {
	var pods corev1.PodList
	var events corev1.EventList
	selector, err := metav1.LabelSelectorAsSelector(r.Spec.Selector)
	if errors.Join(err, api.List(ctx, &pods, client.InNamespace(r.Namespace)), api.List(ctx, &events, client.InNamespace(r.Namespace))) != nil {
		return ""
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	for _, pod := range pods.Items {
		isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		if isReady || pod.UID != r.UID && !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		for _, event := range events.Items {
			if event.InvolvedObject.UID != pod.UID || event.Type != corev1.EventTypeWarning {
				continue
			}
			if pod.Spec.NodeName == "" {
				return fmt.Sprintf("pod %s fits on none of the scenario's nodes: %s", pod.Name, event.Message)
			}
			return fmt.Sprintf("pod %s: %s", pod.Name, event.Message)
		}
	}
	return ""
}
