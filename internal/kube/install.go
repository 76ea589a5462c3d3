package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lockstep/lockstep/internal/kube/node/storage"
	"github.com/lockstep/lockstep/scenarios"
)

// installTimeout bounds each of envtest's waits.
const installTimeout = 2 * time.Minute

// install creates what must exist before the controllers start.
func (c *Cluster) install(ctx context.Context) error {
	config := c.DirectConfig()
	for _, p := range c.programs {
		if len(p.manifests.crds) == 0 {
			continue
		}
		// Without a CA in its options, envtest leaves the prepared conversion webhooks alone.
		options := envtest.CRDInstallOptions{CRDs: p.manifests.crds, MaxTime: installTimeout}
		if _, err := envtest.InstallCRDs(config, options); err != nil {
			return fmt.Errorf("installing the CRDs of %s: %w", p.name, err)
		}
		// They are megabytes, which every fork of the director would carry.
		p.manifests.crds = nil
	}
	return c.createForEach(ctx, func(p *program) []*unstructured.Unstructured {
		return append(p.namespaces(), p.manifests.others...)
	})
}

func (c *Cluster) registerWebhooks() error {
	for _, p := range c.programs {
		if err := installWebhooks(c.DirectConfig(), p.manifests, c.authority.pem); err != nil {
			return fmt.Errorf("installing the webhooks of %s: %w", p.name, err)
		}
	}
	return nil
}

func installWebhooks(config *rest.Config, m *manifests, ca []byte) error {
	if len(m.mutating)+len(m.validating) == 0 {
		return nil
	}
	// Given a CA, envtest takes the configurations as they are.
	options := envtest.WebhookInstallOptions{
		MutatingWebhooks: m.mutating, ValidatingWebhooks: m.validating, LocalServingCAData: ca, MaxTime: installTimeout,
	}
	return options.Install(config)
}

func (c *Cluster) createForEach(ctx context.Context, objectsOf func(*program) []*unstructured.Unstructured) error {
	api, err := client.New(c.DirectConfig(), client.Options{})
	if err != nil {
		return err
	}
	for _, p := range c.programs {
		for _, object := range objectsOf(p) {
			if err := create(ctx, api, object, p.namespace); err != nil {
				return fmt.Errorf("installing %s %s of %s: %w", object.GetKind(), object.GetName(), p.name, err)
			}
		}
	}
	return nil
}

func create(ctx context.Context, api client.Client, object *unstructured.Unstructured, namespace string) error {
	namespaced, err := api.IsObjectNamespaced(object)
	if meta.IsNoMatchError(err) {
		// It is meant for an add-on that does not run here, such as cert-manager or Prometheus.
		return nil
	}
	if err != nil {
		return err
	}
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(namespace)
	}
	err = api.Create(ctx, object)
	if object.GetKind() == "Namespace" && apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// namespaces returns those that the manifests declare, and then those that the program only uses.
func (p *program) namespaces() []*unstructured.Unstructured {
	namespaces := p.manifests.namespaces
	known := map[string]bool{"": true, metav1.NamespaceDefault: true, metav1.NamespaceSystem: true}
	for _, declared := range namespaces {
		known[declared.GetName()] = true
	}
	need := func(name string) {
		if known[name] {
			return
		}
		known[name] = true
		namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
		namespace.SetName(name)
		namespaces = append(namespaces, namespace)
	}
	need(p.namespace)
	for _, object := range p.manifests.others {
		need(object.GetNamespace())
	}
	return namespaces
}

// MakeRoomFor deletes the default StorageClass if a step brings one of its name, since most fields cannot be changed.
func (c *Cluster) MakeRoomFor(ctx context.Context, steps []scenarios.Step) error {
	for _, step := range steps {
		for _, manifest := range ptr.Deref(step.Apply, nil) {
			var object metav1.PartialObjectMetadata
			if json.Unmarshal(manifest.Object, &object) != nil || object.Kind != "StorageClass" || object.Name != storage.DefaultClass {
				continue
			}
			client, err := kubernetes.NewForConfig(c.DirectConfig())
			if err != nil {
				return err
			}
			return client.StorageV1().StorageClasses().Delete(ctx, storage.DefaultClass, metav1.DeleteOptions{})
		}
	}
	return nil
}
