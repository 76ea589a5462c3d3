package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	strictjson "sigs.k8s.io/json"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

// hostingKinds run a program in a cluster, or lead traffic to it. They are left out for one that runs as a plain process.
var hostingKinds = sets.New(
	"Deployment.apps", "DaemonSet.apps", "StatefulSet.apps", "ReplicaSet.apps", "Job.batch", "CronJob.batch", "Pod",
	"Service", "APIService.apiregistration.k8s.io", "Ingress.networking.k8s.io", "NetworkPolicy.networking.k8s.io",
	"PodDisruptionBudget.policy", "HorizontalPodAutoscaler.autoscaling",
)

// manifests are the objects of one program, sorted by how they are installed.
type manifests struct {
	namespaces []*unstructured.Unstructured
	crds       []*apiextensionsv1.CustomResourceDefinition
	mutating   []*admissionv1.MutatingWebhookConfiguration
	validating []*admissionv1.ValidatingWebhookConfiguration
	// others are RBAC, Secrets, ConfigMaps and the like.
	others []*unstructured.Unstructured
	// hosting are of the hostingKinds.
	hosting []*unstructured.Unstructured
	// custom are of the program's own kinds, and may need its webhooks.
	custom []*unstructured.Unstructured
	// hooks are a chart's, in their order, by [reconcilers.BeforeHook] and [reconcilers.AfterHook].
	hooks map[string][]*unstructured.Unstructured
}

// readManifests takes hooks for plain objects unless they are to run.
func readManifests(documents []json.RawMessage, runsHooks bool) (*manifests, error) {
	m := &manifests{hooks: map[string][]*unstructured.Unstructured{}}
	for i, document := range documents {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document); err != nil {
			return nil, fmt.Errorf("manifest %d is not an object with an apiVersion and a kind", i+1)
		}
		if when := object.GetAnnotations()[reconcilers.HookAnnotation]; when != "" && runsHooks && object.GetKind() != "CustomResourceDefinition" {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", reconcilers.HookAnnotation)
			m.hooks[when] = append(m.hooks[when], object)
			continue
		}
		if err := m.add(object, document); err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	for _, crd := range m.crds {
		for _, version := range crd.Spec.Versions {
			if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				dropDescriptions(version.Schema.OpenAPIV3Schema)
			}
		}
	}
	m.others = slices.DeleteFunc(m.others, func(object *unstructured.Unstructured) bool {
		own := slices.ContainsFunc(m.crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Group == object.GroupVersionKind().Group
		})
		if own {
			m.custom = append(m.custom, object)
		}
		return own
	})
	return m, nil
}

func (m *manifests) add(object *unstructured.Unstructured, document []byte) error {
	kind := object.GroupVersionKind().GroupKind().String()
	switch kind {
	case "Namespace":
		m.namespaces = append(m.namespaces, object)
		return nil
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return appendDecoded(&m.crds, object.GroupVersionKind(), document)
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		return appendDecoded(&m.mutating, object.GroupVersionKind(), document)
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return appendDecoded(&m.validating, object.GroupVersionKind(), document)
	}
	if hostingKinds.Has(kind) {
		m.hosting = append(m.hosting, object)
	} else {
		m.others = append(m.others, object)
	}
	return nil
}

// appendDecoded is as strict as the API server, which never sees a field that is dropped here.
func appendDecoded[T any](list *[]*T, kind schema.GroupVersionKind, document []byte) error {
	if kind.Version != "v1" {
		return fmt.Errorf("the cluster does not serve %s; use %s/v1", kind.GroupVersion(), kind.Group)
	}
	object := new(T)
	*list = append(*list, object)
	unknown, err := strictjson.UnmarshalStrict(document, object)
	return errors.Join(append(unknown, err)...)
}

// dropDescriptions removes most of a schema's bytes and none of its meaning. The API server goes through
// them several times while it boots, and again every five minutes.
func dropDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	schema.Description = ""
	for name, property := range schema.Properties {
		dropDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		dropDescriptions(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		dropDescriptions(schema.AdditionalProperties.Schema)
	}
}

// fillSecrets puts a certificate into each empty Secret. Manifests leave those for an issuer to fill, and
// some programs, Kruise among them, read theirs through the API.
func (m *manifests) fillSecrets(files map[string][]byte) {
	for _, object := range m.others {
		secretType, _, _ := unstructured.NestedString(object.Object, "type")
		if object.GetAPIVersion() != "v1" || object.GetKind() != "Secret" ||
			object.Object["data"] != nil || object.Object["stringData"] != nil ||
			!slices.Contains([]string{"", "Opaque", "kubernetes.io/tls"}, secretType) {
			continue
		}
		data := map[string]any{}
		for name, content := range files {
			data[name] = string(content)
		}
		object.Object["stringData"] = data
	}
}
