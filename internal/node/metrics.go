package node

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	metricsVersion = "metrics.k8s.io/v1beta1"
	metricsWindow  = 15 * time.Second
)

func exceedsMemory(spec *corev1.Container, usage corev1.ResourceList) bool {
	limit := spec.Resources.Limits.Memory()
	return !limit.IsZero() && usage.Memory().Cmp(*limit) > 0
}

// offerMetrics has the API server ask the nodes for the metrics API, unless something else serves it.
func (k *Kubelets) offerMetrics(ctx context.Context) error {
	if k.metricsOffered.Swap(true) {
		return nil
	}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "lockstep-metrics", Namespace: metav1.NamespaceSystem},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: k.metricsAddress.String()},
	}
	_, err := k.client.CoreV1().Services(service.Namespace).Create(ctx, service, metav1.CreateOptions{})
	if err == nil {
		registration := fmt.Appendf(nil, `{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1beta1.metrics.k8s.io"},
			"spec": {"group": "metrics.k8s.io", "version": "v1beta1", "service": {"namespace": %q, "name": %q},
			"insecureSkipTLSVerify": true, "groupPriorityMinimum": 100, "versionPriority": 100}}`, service.Namespace, service.Name)
		err = k.client.Discovery().RESTClient().Post().AbsPath("/apis/apiregistration.k8s.io/v1/apiservices").
			SetHeader("Content-Type", "application/json").Body(registration).Do(ctx).Error()
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("registering the metrics API: %w", err)
	}
	return nil
}

type podMetrics struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta  `json:"metadata"`
	Timestamp       metav1.Time        `json:"timestamp"`
	Window          metav1.Duration    `json:"window"`
	Containers      []containerMetrics `json:"containers"`
}

type containerMetrics struct {
	Name  string              `json:"name"`
	Usage corev1.ResourceList `json:"usage"`
}

func (k *Kubelets) metricsServer() http.Handler {
	answer := func(w http.ResponseWriter, value any) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // the caller has gone
	}
	list := func(w http.ResponseWriter, r *http.Request) {
		selector, err := labels.Parse(r.FormValue("labelSelector"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer(w, map[string]any{"apiVersion": metricsVersion, "kind": "PodMetricsList", "items": k.metrics(r.PathValue("namespace"), selector)})
	}
	server := http.NewServeMux()
	server.HandleFunc("GET /apis/"+metricsVersion, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: metricsVersion,
			APIResources: []metav1.APIResource{{Name: "pods", Namespaced: true, Kind: "PodMetrics", Verbs: metav1.Verbs{"get", "list"}}},
		})
	})
	server.HandleFunc("GET /apis/"+metricsVersion+"/pods", list)
	server.HandleFunc("GET /apis/"+metricsVersion+"/namespaces/{namespace}/pods", list)
	server.HandleFunc("GET /apis/"+metricsVersion+"/namespaces/{namespace}/pods/{name}", func(w http.ResponseWriter, r *http.Request) {
		for _, found := range k.metrics(r.PathValue("namespace"), labels.Everything()) {
			if found.Metadata.Name == r.PathValue("name") {
				answer(w, found)
				return
			}
		}
		http.NotFound(w, r)
	})
	return server
}

// metrics has each running pod in which some container has a usage. The namespace "" is all.
func (k *Kubelets) metrics(namespace string, selector labels.Selector) []podMetrics {
	k.mu.Lock()
	defer k.mu.Unlock()
	found := []podMetrics{}
	byName := func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }
	for _, key := range slices.SortedFunc(maps.Keys(k.pods), byName) {
		w := k.pods[key]
		hasUsage := slices.ContainsFunc(w.tasks(), func(t *task) bool { return len(t.answers.usage) > 0 })
		if !hasUsage || !w.node.connected() || cmp.Or(namespace, key.Namespace) != key.Namespace || !selector.Matches(labels.Set(w.pod.Labels)) {
			continue
		}
		pod := podMetrics{
			TypeMeta:  metav1.TypeMeta{APIVersion: metricsVersion, Kind: "PodMetrics"},
			Metadata:  metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: w.pod.Labels},
			Timestamp: stamp(k.clock.Now()), Window: metav1.Duration{Duration: metricsWindow},
		}
		for _, t := range w.tasks() {
			none := corev1.ResourceList{corev1.ResourceCPU: resource.Quantity{}, corev1.ResourceMemory: resource.Quantity{}}
			pod.Containers = append(pod.Containers, containerMetrics{t.spec.Name, withDefaults(maps.Clone(t.answers.usage), none)})
		}
		found = append(found, pod)
	}
	return found
}
