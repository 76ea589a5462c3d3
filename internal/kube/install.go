package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lockstep/lockstep/internal/node/storage"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/scenarios"
)

// installTimeout bounds the wait for CRDs to be served.
const installTimeout = 2 * time.Minute

// install applies what must exist before a member's programs start.
func (c *Cluster) install(ctx context.Context, m *member) error {
	objects := m.manifests
	crds, err := unstructuredOf(objects.crds)
	if err != nil {
		return err
	}
	if err := c.apply(ctx, m, append(crds, m.namespaces()...)); err != nil {
		return err
	}
	// The schemas are megabytes, which every fork of the director would carry.
	for _, crd := range objects.crds {
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Schema = nil
		}
	}
	if m.inPods() {
		if err := c.runHooks(ctx, m, reconcilers.BeforeHook); err != nil {
			return err
		}
		// Its CRDs may not be served before it has given them a certificate.
		return c.apply(ctx, m, slices.Concat(objects.others, objects.hosting))
	}
	if err := c.awaitCRDs(m); err != nil {
		return err
	}
	return errors.Join(c.apply(ctx, m, objects.others), c.send(ctx, m, objects.hosting, validate))
}

func (c *Cluster) awaitCRDs(m *member) error {
	if len(m.manifests.crds) == 0 {
		return nil
	}
	options := envtest.CRDInstallOptions{MaxTime: installTimeout, PollInterval: 100 * time.Millisecond}
	if err := envtest.WaitForCRDs(c.DirectConfig(), m.manifests.crds, options); err != nil {
		return fmt.Errorf("the CRDs of %s are not served: %w", m.name, err)
	}
	return nil
}

func (c *Cluster) installWebhooks(ctx context.Context, m *member) error {
	mutating, err := unstructuredOf(m.manifests.mutating)
	if err != nil {
		return err
	}
	validating, err := unstructuredOf(m.manifests.validating)
	if err != nil {
		return err
	}
	return c.apply(ctx, m, append(mutating, validating...))
}

// finishInstalling applies the objects that may need a member's webhooks, once it runs.
func (c *Cluster) finishInstalling(ctx context.Context, m *member) error {
	if m.inPods() {
		if err := c.awaitRollout(ctx, m); err != nil {
			return err
		}
		if err := c.awaitCRDs(m); err != nil {
			return err
		}
	}
	if err := c.apply(ctx, m, m.manifests.custom); err != nil {
		return err
	}
	return c.runHooks(ctx, m, reconcilers.AfterHook)
}

func unstructuredOf[T any](typed []*T) ([]*unstructured.Unstructured, error) {
	objects := make([]*unstructured.Unstructured, len(typed))
	for i, object := range typed {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		delete(content, "status")
		objects[i] = &unstructured.Unstructured{Object: content}
	}
	return objects, nil
}

// namespaces returns those that the manifests declare, and then those that the member only uses.
func (m *member) namespaces() []*unstructured.Unstructured {
	namespaces := slices.Clone(m.manifests.namespaces)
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
	need(m.namespace)
	used := m.manifests.others
	if m.inPods() {
		used = slices.Concat(used, m.manifests.hosting)
	}
	for _, object := range used {
		need(object.GetNamespace())
	}
	return namespaces
}

// MakeRoomFor deletes the default StorageClass if a step brings one of its name, since most fields cannot be changed.
func (c *Cluster) MakeRoomFor(ctx context.Context, steps []scenarios.Step) error {
	for _, step := range steps {
		for _, manifest := range ptr.Deref(step.Manifests(), nil) {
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
