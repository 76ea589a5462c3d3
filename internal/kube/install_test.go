package kube

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestAManifestThatCannotBeAppliedStillReplacesItsOlderSelf(t *testing.T) {
	g := NewWithT(t)
	api := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Apply: func(context.Context, client.WithWatch, runtime.ApplyConfiguration, ...client.ApplyOption) error {
			return errors.New("failed to create typed patch object: .env: duplicate entries for key")
		},
	}).Build()
	for _, version := range []string{"old", "new"} {
		g.Expect(applyOne(t.Context(), api, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "settings"}, "data": map[string]any{"version": version},
		}})).To(Succeed())
		var stored corev1.ConfigMap
		g.Expect(api.Get(t.Context(), client.ObjectKey{Name: "settings"}, &stored)).To(Succeed())
		g.Expect(stored.Data).To(HaveKeyWithValue("version", version))
	}
}
