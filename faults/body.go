package faults

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// Body is the body of a request. It is decoded at most once, and only if someone asks.
type Body struct {
	decode func() (any, error)
}

// NewBody wraps the bytes of an object or a patch, sent as JSON, YAML, CBOR or, for a built-in kind,
// protobuf. It keeps data, which must not change afterwards, and returns nil if there is none.
func NewBody(contentType string, data []byte) *Body {
	if len(data) == 0 {
		return nil
	}
	return &Body{decode: sync.OnceValues(func() (any, error) { return decodeBody(contentType, data) })}
}

// JSON returns the body as untyped JSON, which must not be changed. Whole numbers are int64, a JSON
// patch is a list, and a nil Body gives nil.
func (b *Body) JSON() (any, error) {
	if b == nil {
		return nil, nil
	}
	return b.decode()
}

func decodeBody(contentType string, data []byte) (value any, err error) {
	switch {
	case contentType == runtime.ContentTypeProtobuf:
		value, err = decodeProtobuf(data)
	case strings.HasSuffix(contentType, "cbor"):
		err = cbor.Unmarshal(data, &value)
	case strings.HasSuffix(contentType, "yaml"):
		value, err = decodeYAML(data)
	default:
		err = utiljson.Unmarshal(data, &value)
	}
	if err != nil {
		// Decoders quote their input, which may be a Secret.
		return nil, fmt.Errorf("the body cannot be read as %q", contentType)
	}
	return value, nil
}

func decodeYAML(data []byte) (value any, err error) {
	// Go clients send JSON under the YAML media type of server-side apply.
	if bytes.HasPrefix(data, []byte("{")) && utiljson.Unmarshal(data, &value) == nil {
		return value, nil
	}
	if data, err = yaml.YAMLToJSON(data); err == nil {
		err = utiljson.Unmarshal(data, &value)
	}
	return value, err
}

func decodeProtobuf(data []byte) (any, error) {
	object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if err != nil {
		return nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(*kind)
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}
