package yamlfile

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// yaml11Booleans are the words that YAML 1.1, and so kubectl, adds to true and false.
var yaml11Booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// scalarValue reads a scalar as kubectl does.
func scalarValue(scalar *yaml.Node) (any, error) {
	tag := scalar.ShortTag()
	if value, ok := yaml11Booleans[scalar.Value]; ok && (scalar.Style == 0 || tag == "!!bool") {
		return value, nil
	}
	switch tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return scalar.Value, nil
	}
	var value any
	if err := scalar.Decode(&value); err != nil {
		return nil, fmt.Errorf("%q is not a valid %s", scalar.Value, tag)
	}
	if number, ok := value.(float64); ok && (math.IsInf(number, 0) || math.IsNaN(number)) {
		return nil, fmt.Errorf("%s is not a number that JSON can hold; put it in quotes", scalar.Value)
	}
	return value, nil
}

func keyText(key *yaml.Node) string {
	switch value, _ := scalarValue(key); value := value.(type) {
	case nil:
		return key.Value
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 32)
	default:
		return fmt.Sprint(value)
	}
}

func (d *decoder) untyped(n *node, path string) any {
	switch {
	case n.isMap:
		object := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			key := keyText(e.key)
			if _, taken := object[key]; taken {
				d.fail(e.key.Line, path, "duplicate key: YAML reads %s as %s; put it in quotes", e.key.Value, key)
			}
			object[key] = d.untyped(e.value, path)
		}
		return object
	case n.isList():
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = d.untyped(item, path)
		}
		return list
	}
	value, err := scalarValue(n.scalar)
	if err != nil {
		d.fail(n.line, path, "%v", err)
	}
	return value
}

func (d *decoder) json(n *node, path string) json.RawMessage {
	data, err := json.Marshal(d.untyped(n, path))
	if err != nil {
		d.fail(n.line, path, "%v", err)
	}
	return data
}
