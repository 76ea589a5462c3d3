// Package observe sees every stored version of every object, in one total order.
//
// It watches etcd itself. So it never polls, no fault between a client and the API server touches it, and
// it misses nothing while the API server restarts. It sees each object as that is stored, and package served
// gives it as a client would get it.
package observe

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// protobufMagic starts every value that the API server stores as protobuf.
var protobufMagic = []byte("k8s\x00")

// Object is one version of an object. It is shared, so nobody may change it or its content.
type Object struct {
	Kind schema.GroupVersionKind
	// ObjectMeta leaves out the annotations and managed fields, which are bulky. Content has them.
	metav1.ObjectMeta
	// Created is the etcd revision that created the object, and Revision the one that wrote this version.
	Created, Revision int64

	stored     []byte
	isProtobuf bool
	decodeOnce sync.Once
	content    map[string]any
}

// Key identifies a place for an object. Objects that follow each other under one name share it.
type Key struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// Version is one change to one object.
type Version struct {
	// Object is the new version. For a deletion it is the last content, with the deletion's revision.
	*Object
	// Previous is the version before, and nil for a new object.
	Previous *Object
	Deleted  bool
	// At is when the observer learned of it.
	At time.Time
}

// Decode reads a value as the API server stores it. Only the metadata is decoded at once, because nobody
// ever looks into most versions.
func Decode(value []byte, created, revision int64) (*Object, error) {
	var head metav1.PartialObjectMetadata
	envelope, isProtobuf := bytes.CutPrefix(value, protobufMagic)
	if isProtobuf {
		var unknown runtime.Unknown
		if err := unknown.Unmarshal(envelope); err != nil {
			return nil, fmt.Errorf("reading the protobuf envelope: %w", err)
		}
		// Every kind has its metadata in field 1, and the decoder skips the others.
		if err := head.Unmarshal(unknown.Raw); err != nil {
			return nil, fmt.Errorf("reading the metadata of a %s: %w", unknown.Kind, err)
		}
		head.APIVersion, head.Kind = unknown.APIVersion, unknown.Kind
		value = unknown.Raw
	} else if err := utiljson.Unmarshal(value, &head); err != nil {
		return nil, fmt.Errorf("the value is neither protobuf nor JSON: %w", err)
	}
	head.Annotations, head.ManagedFields = nil, nil
	head.ResourceVersion = strconv.FormatInt(revision, 10)
	return &Object{
		Kind: head.GroupVersionKind(), ObjectMeta: head.ObjectMeta, Created: created, Revision: revision,
		stored: value, isProtobuf: isProtobuf,
	}, nil
}

// Served takes over an object that the API server has sent.
func Served(served *unstructured.Unstructured, revision int64) *Object {
	object := &Object{
		Kind: served.GroupVersionKind(), Revision: revision, content: served.Object,
		ObjectMeta: metav1.ObjectMeta{
			Namespace: served.GetNamespace(), Name: served.GetName(), UID: served.GetUID(),
			ResourceVersion: served.GetResourceVersion(), Generation: served.GetGeneration(),
			GenerateName: served.GetGenerateName(), CreationTimestamp: served.GetCreationTimestamp(),
			DeletionTimestamp: served.GetDeletionTimestamp(), DeletionGracePeriodSeconds: served.GetDeletionGracePeriodSeconds(),
			Labels: served.GetLabels(), OwnerReferences: served.GetOwnerReferences(), Finalizers: served.GetFinalizers(),
		},
	}
	object.decodeOnce.Do(func() {})
	return object
}

// StoredKind returns the kind as which another is stored. Events are the one kind that two groups serve.
func StoredKind(kind schema.GroupKind) schema.GroupKind {
	if kind == (schema.GroupKind{Group: eventsv1.GroupName, Kind: "Event"}) {
		kind.Group = ""
	}
	return kind
}

// Key returns the object's place.
func (o *Object) Key() Key {
	return Key{Kind: StoredKind(o.Kind.GroupKind()), Namespace: o.Namespace, Name: o.Name}
}

// Content returns the object as untyped JSON, with whole numbers as int64. Of a built-in kind that is
// newer than client-go, only the metadata can be read.
func (o *Object) Content() map[string]any {
	o.decodeOnce.Do(func() { o.content = o.decode() })
	return o.content
}

// decode returns a copy of the content that the caller may change.
func (o *Object) decode() map[string]any {
	var content map[string]any
	var err error
	if o.isProtobuf {
		content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(o.typed())
	} else {
		err = utiljson.Unmarshal(o.stored, &content)
	}
	if err != nil {
		// Decode has parsed the JSON before, and the API types all convert.
		panic(fmt.Sprintf("decoding %s %s: %v", o.Kind.Kind, o.Name, err))
	}
	(&unstructured.Unstructured{Object: content}).SetResourceVersion(o.ResourceVersion)
	return content
}

type protobufObject interface {
	runtime.Object
	metav1.Object
	Unmarshal([]byte) error
}

// typed decodes a protobuf value afresh.
func (o *Object) typed() protobufObject {
	empty, _ := scheme.Scheme.New(o.Kind)
	object, known := empty.(protobufObject)
	if !known || object.Unmarshal(o.stored) != nil {
		object = &metav1.PartialObjectMetadata{ObjectMeta: o.ObjectMeta}
	}
	object.GetObjectKind().SetGroupVersionKind(o.Kind)
	object.SetResourceVersion(o.ResourceVersion)
	return object
}

// Into decodes the object into its API type, such as a *corev1.Node.
func (o *Object) Into(typed runtime.Object) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(o.Content(), typed)
}

// Unmarshal reads a few fields of an object that is stored as JSON, and keeps nothing.
func (o *Object) Unmarshal(into any) error { return json.Unmarshal(o.stored, into) }

// deletedAt returns the object as a watch shows it when it is deleted.
func (o *Object) deletedAt(revision int64) *Object {
	last := &Object{
		Kind: o.Kind, ObjectMeta: o.ObjectMeta, Created: o.Created, Revision: revision,
		stored: o.stored, isProtobuf: o.isProtobuf,
	}
	last.ResourceVersion = strconv.FormatInt(revision, 10)
	return last
}
