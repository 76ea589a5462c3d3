package proxy

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// frame is one watch event. Its bytes are passed on as they came.
type frame struct {
	Type   watch.EventType `json:"type"`
	Object summary         `json:"object"`
	wire   []byte
}

// framing is how a media type divides a watch into events.
type framing interface {
	// read returns io.EOF only between events.
	read(*bufio.Reader) (frame, error)
	encodeError(*metav1.Status) []byte
}

func framingOf(mediaType string) framing {
	if mediaType == runtime.ContentTypeProtobuf {
		return protobufFraming{}
	}
	return jsonFraming{}
}

// jsonFraming has one event a line.
type jsonFraming struct{}

func (jsonFraming) read(r *bufio.Reader) (event frame, err error) {
	if event.wire, err = r.ReadBytes('\n'); err != nil && (len(event.wire) == 0 || !errors.Is(err, io.EOF)) {
		return frame{}, err
	}
	_ = json.Unmarshal(event.wire, &event) // Whether an event makes sense is for the watcher to say.
	return event, nil
}

func (jsonFraming) encodeError(status *metav1.Status) []byte {
	line, _ := json.Marshal(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Object: status}})
	return append(line, '\n')
}

// protobufFraming puts its length before each metav1.WatchEvent.
type protobufFraming struct{}

const lengthSize = 4

func (protobufFraming) read(r *bufio.Reader) (frame, error) {
	prefix, err := r.Peek(lengthSize)
	if err != nil {
		if len(prefix) > 0 {
			err = io.ErrUnexpectedEOF
		}
		return frame{}, err
	}
	length := binary.BigEndian.Uint32(prefix)
	if length > maxBody {
		return frame{}, errors.New("a watch event is too large")
	}
	wire := make([]byte, lengthSize+length)
	if _, err := io.ReadFull(r, wire); err != nil {
		return frame{}, err
	}
	event := wire[lengthSize:]
	return frame{
		Type:   watch.EventType(protoField(event, watchEventType)),
		Object: summarizeProtobuf(protoField(protoField(event, watchEventObject), rawExtensionRaw)),
		wire:   wire,
	}, nil
}

func (protobufFraming) encodeError(status *metav1.Status) []byte {
	// These generated encoders cannot fail.
	raw, _ := status.Marshal()
	unknown, _ := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: status.APIVersion, Kind: status.Kind}, Raw: raw}).Marshal()
	object := runtime.RawExtension{Raw: append([]byte(protobufMagic), unknown...)}
	event, _ := (&metav1.WatchEvent{Type: string(watch.Error), Object: object}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...)
}
