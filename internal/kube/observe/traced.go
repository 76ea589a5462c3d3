package observe

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lockstep/lockstep/internal/redact"
	"github.com/lockstep/lockstep/reports/trace"
)

// The kinds that get special treatment.
var (
	SecretKind = schema.GroupKind{Kind: "Secret"}
	CRDKind    = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

func traced(v *Version) *trace.Object {
	object := &trace.Object{
		APIVersion: v.Kind.GroupVersion().String(), Kind: v.Kind.Kind,
		Namespace: v.Namespace, Name: v.Name, UID: string(v.UID),
		ResourceVersion: v.ResourceVersion, Deleted: v.Deleted,
	}
	if v.Deleted {
		return object
	}
	var err error
	if object.Content, err = json.Marshal(v.publicContent()); err != nil {
		panic(fmt.Sprintf("encoding %s %s, which was just decoded: %v", v.Kind.Kind, v.Name, err))
	}
	return object
}

// publicContent returns the object without what is secret or bulky, ready to be encoded.
func (o *Object) publicContent() any {
	kind := o.Kind.GroupKind()
	if o.isProtobuf && kind != SecretKind {
		// Most versions come this way, which spares them the conversion to maps.
		typed := o.typed()
		typed.SetManagedFields(nil)
		return typed
	}
	content := o.decode()
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	switch kind {
	case SecretKind:
		delete(content, "data")
		delete(content, "stringData")
		// kubectl, kapp and others keep a copy of the manifest in an annotation, each under a name of its own.
		found, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", "annotations")
		annotations, _ := found.(map[string]any)
		for name := range annotations {
			annotations[name] = redact.Mark
		}
	case CRDKind:
		removeSchemas(content)
		unstructured.RemoveNestedField(content, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return content
}

// removeSchemas covers v1 and also v1beta1, in which CRDs are still stored. That moves a schema which all
// versions share to spec.validation.
func removeSchemas(crd map[string]any) {
	spec, _ := crd["spec"].(map[string]any)
	delete(spec, "validation")
	versions, _ := spec["versions"].([]any)
	for _, version := range versions {
		if fields, ok := version.(map[string]any); ok {
			delete(fields, "schema")
		}
	}
}
