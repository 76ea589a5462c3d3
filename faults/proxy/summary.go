package proxy

import (
	"bytes"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// summary is the little that the proxy reads of an object, a list or a Status. It needs no scheme, and
// what cannot be read is left empty.
type summary struct {
	Metadata struct {
		Name            string `json:"name"`
		GenerateName    string `json:"generateName"`
		Namespace       string `json:"namespace"`
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Message string `json:"message"`
	Reason  string `json:"reason"`
}

func summarize(mediaType string, data []byte) (s summary) {
	switch mediaType {
	case runtime.ContentTypeProtobuf:
		return summarizeProtobuf(data)
	case runtime.ContentTypeYAML:
		_ = yaml.Unmarshal(data, &s)
	default:
		_ = json.Unmarshal(data, &s)
	}
	return s
}

// Field numbers, from the generated.proto files of k8s.io/apimachinery.
const (
	unknownTypeMeta, unknownRaw = 1, 2
	typeMetaKind                = 2
	objectMetadata              = 1
	statusMessage, statusReason = 3, 4
	listMetaResourceVersion     = 2

	metaName, metaGenerateName, metaNamespace, metaResourceVersion = 1, 2, 3, 6

	watchEventType, watchEventObject = 1, 2
	rawExtensionRaw                  = 1
)

// protobufMagic comes before the runtime.Unknown that wraps each object.
const protobufMagic = "k8s\x00"

func summarizeProtobuf(data []byte) (s summary) {
	unknown, ok := bytes.CutPrefix(data, []byte(protobufMagic))
	if !ok {
		return s
	}
	object := protoField(unknown, unknownRaw)
	metadata := protoField(object, objectMetadata)
	switch kind := string(protoField(protoField(unknown, unknownTypeMeta), typeMetaKind)); {
	case kind == "Status":
		s.Message, s.Reason = string(protoField(object, statusMessage)), string(protoField(object, statusReason))
	case strings.HasSuffix(kind, "List"):
		s.Metadata.ResourceVersion = string(protoField(metadata, listMetaResourceVersion))
	default:
		s.Metadata.Name = string(protoField(metadata, metaName))
		s.Metadata.GenerateName = string(protoField(metadata, metaGenerateName))
		s.Metadata.Namespace = string(protoField(metadata, metaNamespace))
		s.Metadata.ResourceVersion = string(protoField(metadata, metaResourceVersion))
	}
	return s
}

// protoField returns a string, bytes or message field of a message, or nil.
func protoField(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == want && wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			return value
		}
		message = message[size:]
	}
	return nil
}
