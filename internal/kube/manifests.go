package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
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

	// deployedAs are the service accounts of its Deployments, and bound those that are granted a role.
	deployedAs, bound []types.NamespacedName
}

func readManifests(documents []json.RawMessage) (*manifests, error) {
	m := &manifests{}
	for i, document := range documents {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document); err != nil {
			return nil, fmt.Errorf("manifest %d is not an object with an apiVersion and a kind", i+1)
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
		return appendDecoded(&m.crds, document)
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		return appendDecoded(&m.mutating, document)
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return appendDecoded(&m.validating, document)
	case "Deployment.apps", "StatefulSet.apps":
		account, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "serviceAccountName")
		m.deployedAs = append(m.deployedAs, types.NamespacedName{
			Namespace: cmp.Or(object.GetNamespace(), metav1.NamespaceDefault), Name: cmp.Or(account, "default"),
		})
	case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		var binding rbacv1.RoleBinding
		if err := json.Unmarshal(document, &binding); err != nil {
			return err
		}
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				m.bound = append(m.bound, types.NamespacedName{
					Namespace: cmp.Or(subject.Namespace, binding.Namespace, metav1.NamespaceDefault), Name: subject.Name,
				})
			}
		}
	}
	if hostingKinds.Has(kind) {
		m.hosting = append(m.hosting, object)
	} else {
		m.others = append(m.others, object)
	}
	return nil
}

func appendDecoded[T any](list *[]*T, document []byte) error {
	object := new(T)
	*list = append(*list, object)
	return json.Unmarshal(document, object)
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

// serviceAccount returns the account that the program acts as. It is empty when the manifests grant nothing.
func (m *manifests) serviceAccount() types.NamespacedName {
	for _, account := range slices.Concat(m.deployedAs, m.bound) {
		if slices.Contains(m.bound, account) {
			return account
		}
	}
	return types.NamespacedName{}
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
