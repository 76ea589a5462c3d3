package yamlfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Document is one YAML document of a file.
//
// Its methods take paths such as "steps[2].await.within", which is how a Kubernetes field.Path prints. A
// key with dots goes in brackets: "labels[example.com/team]". The empty path is the whole document.
type Document struct {
	file string
	root *node
	// undecoded holds the paths at which Decode found mistakes.
	undecoded map[string]bool
}

// File is the name that the document was read under.
func (d *Document) File() string { return d.file }

// Decode fills in what target points to, as far as it can, and returns every mistake: unknown keys, and
// values of the wrong type. It differs from encoding/json in these ways:
//
//   - Keys are case-sensitive. At the top level, those that start with "x-" are left for anchors.
//   - A string takes any scalar as it is written, so that 1.30 and no stay "1.30" and "no".
//   - Untyped values (json.RawMessage and any) follow YAML 1.1, as kubectl does. Whole numbers are int64.
//   - A struct with JSON tags is filled in from a map field by field. Its UnmarshalJSON sees only the rest,
//     which lets it have a short form.
func (d *Document) Decode(target any) Errors {
	decoder := &decoder{file: d.file, undecoded: map[string]bool{}}
	decoder.decode(d.root, reflect.ValueOf(target).Elem(), "")
	d.undecoded = decoder.undecoded
	return decoder.errs
}

// Undecoded reports whether Decode found a mistake at path, around it, or in one of its keys. What a
// later validation says about such a path is likely to be an echo of that mistake.
func (d *Document) Undecoded(path string) bool {
	if d.undecoded[path+"."] {
		return true
	}
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if d.undecoded[path[:end]] {
			return true
		}
	}
	return d.undecoded[""]
}

// JSON returns the whole document, as kubectl would send it.
func (d *Document) JSON() (json.RawMessage, Errors) {
	decoder := &decoder{file: d.file, undecoded: map[string]bool{}}
	data := decoder.json(d.root, "")
	return data, decoder.errs
}

// Text returns the scalar at path, or "" if there is none.
func (d *Document) Text(path string) string {
	if n, _, found := d.find(path); found && n.scalar != nil && !n.isNull() {
		return n.scalar.Value
	}
	return ""
}

// Has reports whether the document has anything at path.
func (d *Document) Has(path string) bool {
	_, _, found := d.find(path)
	return found
}

// Line returns the line of path or, if the document lacks it, of the nearest value around it.
func (d *Document) Line(path string) int {
	_, line, _ := d.find(path)
	return line
}

// Errorf makes an error at the line of path.
func (d *Document) Errorf(path, format string, args ...any) Error {
	return Error{File: d.file, Line: d.Line(path), Message: fmt.Sprintf(format, args...)}
}

func (d *Document) find(path string) (n *node, line int, found bool) {
	n, line = d.root, d.root.line
	for path != "" {
		var name string
		name, path = cutPath(path)
		index, err := strconv.Atoi(name)
		switch e := n.entry(name); {
		case e != nil:
			n, line = e.value, e.key.Line
		case err == nil && index >= 0 && index < len(n.items):
			n, line = n.items[index], n.items[index].line
		case name == "0" && !n.isList():
			// One value may stand for a list of one.
		default:
			return nil, line, false
		}
	}
	return n, line, true
}

func cutPath(path string) (first, rest string) {
	if inside, ok := strings.CutPrefix(path, "["); ok {
		first, rest, _ = strings.Cut(inside, "]")
	} else if end := strings.IndexAny(path, ".["); end >= 0 {
		first, rest = path[:end], path[end:]
	} else {
		first = path
	}
	return first, strings.TrimPrefix(rest, ".")
}

// ListItems returns the items of a document that is a plain list, or a Kubernetes List such as JobList.
func (d *Document) ListItems() (items []*Document, isList bool) {
	list := d.root
	if e := d.root.entry("items"); e != nil && strings.HasSuffix(d.Text("kind"), "List") {
		list = e.value
	}
	for _, item := range list.items {
		items = append(items, &Document{file: d.file, root: item})
	}
	return items, list.isList()
}

// IsList reports whether the value at path is a list.
func (d *Document) IsList(path string) bool {
	n, _, found := d.find(path)
	return found && n.isList()
}

// BlankKeys returns the paths of the keys that have nothing after their colon: those of the map at path or, if
// deep, all below it.
func BlankKeys(d *Document, path string, deep bool) (paths []string) {
	var visit func(n *node, path string)
	visit = func(n *node, path string) {
		for _, e := range n.entries {
			if e.value.isBlank() {
				paths = append(paths, join(path, e.key.Value))
			} else if deep && e.value.scalar == nil {
				visit(e.value, join(path, e.key.Value))
			}
		}
		for i, item := range n.items {
			if deep {
				visit(item, fmt.Sprintf("%s[%d]", path, i))
			}
		}
	}
	if n, _, found := d.find(path); found {
		visit(n, path)
	}
	return paths
}
