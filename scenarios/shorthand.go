package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// unmarshalShortOrLong reads a value that is written either as one word or as a map.
func unmarshalShortOrLong[T any](data []byte, long *T, short func(word string) error) error {
	switch firstByte(data) {
	case '{':
		return utiljson.Unmarshal(data, long)
	case '[':
		return errors.New("must be one value or a map, not a list")
	default:
		return short(scalarText(data))
	}
}

// scalarText is the content of a JSON string, or any other JSON as it is written.
func scalarText(data []byte) string {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

func firstByte(data []byte) byte {
	if data = bytes.TrimSpace(data); len(data) > 0 {
		return data[0]
	}
	return 0
}
