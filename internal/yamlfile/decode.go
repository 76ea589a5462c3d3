package yamlfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/spelling"
)

// maxErrors bounds the work spent on a file that is wrong throughout.
const maxErrors = 200

type decoder struct {
	file      string
	errs      Errors
	undecoded map[string]bool
}

func (d *decoder) report(line int, path, message string) {
	if path != "" {
		message = path + ": " + message
	}
	if len(d.errs) == maxErrors {
		message = "too many mistakes; the rest are not shown"
		d.undecoded[""] = true
	}
	if len(d.errs) <= maxErrors {
		d.errs = append(d.errs, Error{File: d.file, Line: line, Message: message})
	}
}

func (d *decoder) fail(line int, path, format string, args ...any) {
	d.undecoded[path] = true
	d.report(line, path, fmt.Sprintf(format, args...))
}

func (d *decoder) mismatch(n *node, path, want string) {
	d.fail(n.line, path, "must be %s, but is %s", want, n.describe())
}

func (d *decoder) decode(n *node, target reflect.Value, path string) {
	if n.isNull() && !n.afterBang || len(d.errs) > maxErrors {
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if target.Kind() == reflect.Struct && n.isMap {
		if fields := fieldsOf(target.Type()); len(fields) > 0 {
			d.decodeStruct(n, target, fields, path)
			return
		}
	}
	switch special := target.Addr().Interface().(type) {
	case *metav1.Duration:
		d.decodeDuration(n, special, path)
	case *resource.Quantity:
		if special.UnmarshalJSON(d.json(n, path)) != nil {
			d.mismatch(n, path, "a quantity such as 4, 500m or 16Gi")
		}
	case json.Unmarshaler:
		if n.scalar != nil {
			d.refuseTag(n, path)
		}
		if err := special.UnmarshalJSON(d.json(n, path)); err != nil {
			d.fail(n.line, path, "%v", err)
		}
	case *any:
		if err := utiljson.Unmarshal(d.json(n, path), special); err != nil {
			d.fail(n.line, path, "%v", err)
		}
	default:
		d.decodeByKind(n, target, path)
	}
}

func (d *decoder) decodeDuration(n *node, target *metav1.Duration, path string) {
	if n.scalar == nil {
		d.mismatch(n, path, "a duration such as 30s")
		return
	}
	var err error
	if target.Duration, err = ParseDuration(n.scalar.Value); err != nil {
		d.fail(n.line, path, "%v", err)
	}
}

func (d *decoder) decodeByKind(n *node, target reflect.Value, path string) {
	switch kind := target.Kind(); {
	case kind == reflect.Slice && n.isList():
		target.Set(reflect.MakeSlice(target.Type(), len(n.items), len(n.items)))
		for i, item := range n.items {
			itemPath := fmt.Sprintf("%s[%d]", path, i)
			if item.isNull() {
				d.fail(item.line, itemPath, "the list item is empty")
			}
			d.decode(item, target.Index(i), itemPath)
		}
	case kind == reflect.Slice:
		d.mismatch(n, path, "a list")
	case kind == reflect.Map && n.isMap:
		target.Set(reflect.MakeMapWithSize(target.Type(), len(n.entries)))
		for _, e := range n.entries {
			value := reflect.New(target.Type().Elem()).Elem()
			d.decode(e.value, value, path+"["+e.key.Value+"]")
			target.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(target.Type().Key()), value)
		}
	case kind == reflect.Map, kind == reflect.Struct:
		d.mismatch(n, path, "a map of keys and values")
	default:
		if want := setScalar(n, target); want != "" {
			d.mismatch(n, path, want)
		} else if kind == reflect.String {
			d.refuseTag(n, path)
			d.refuseCurlyQuotes(n, path)
		}
	}
}

// refuseCurlyQuotes spares text in plain quotes, where they are meant, and a description, where they do no harm.
func (d *decoder) refuseCurlyQuotes(n *node, path string) {
	if n.scalar.Style == 0 && spelling.InCurlyQuotes(n.scalar.Value) && !strings.HasSuffix(path, "description") {
		d.fail(n.line, path, `YAML reads curly quotes as a part of the text; use plain ones (")`)
	}
}

// refuseTag finds text such as !has(self.status), which would otherwise lose its first word in silence.
func (d *decoder) refuseTag(n *node, path string) {
	switch tag := n.scalar.Tag; {
	case n.afterBang:
		d.fail(n.line, path, "YAML reads ! as a tag; put the whole value in quotes")
	case strings.HasPrefix(tag, "!") && !slices.Contains(standardTags, tag):
		d.fail(n.line, path, "YAML reads %s as a tag; put the whole value in quotes", tag)
	}
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!merge"}

// setScalar returns what the value should have been, if it does not fit.
func setScalar(n *node, target reflect.Value) (want string) {
	var text string
	if n.scalar != nil {
		if target.Kind() == reflect.String {
			target.SetString(n.scalar.Value)
			return ""
		}
		value, _ := scalarValue(n.scalar)
		if text = fmt.Sprint(value); reflect.TypeOf(value) == reflect.TypeFor[float64]() {
			text = strconv.FormatFloat(value.(float64), 'f', -1, 64)
		}
	}
	switch {
	case target.Kind() == reflect.Bool:
		if text != "true" && text != "false" {
			return "true or false"
		}
		target.SetBool(text == "true")
	case target.CanInt():
		number, err := strconv.ParseInt(text, 10, target.Type().Bits())
		if err != nil {
			return "a whole number"
		}
		target.SetInt(number)
	case target.CanUint():
		number, err := strconv.ParseUint(text, 10, target.Type().Bits())
		if err != nil {
			return "a whole number from 0"
		}
		target.SetUint(number)
	case target.CanFloat():
		var number float64
		if json.Unmarshal([]byte(text), &number) != nil {
			return "a number"
		}
		target.SetFloat(number)
	default:
		return "text"
	}
	return ""
}

func (d *decoder) decodeStruct(n *node, target reflect.Value, fields []Field, path string) {
	if line, ok := target.Type().FieldByName("Line"); ok && line.Tag.Get("yamlfile") == "line" {
		target.FieldByIndex(line.Index).SetInt(int64(n.line))
	}
	for _, e := range n.entries {
		key := e.key.Value
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
		switch {
		case i >= 0:
			d.decode(e.value, target.FieldByIndex(fields[i].Index), join(path, key))
		case path == "" && strings.HasPrefix(key, "x-"):
		case len(d.errs) <= maxErrors:
			d.unknownKey(n, e, target, fields, path)
		}
	}
}

func (d *decoder) unknownKey(n *node, e entry, target reflect.Value, fields []Field, path string) {
	key := e.key.Value
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = field.Key
	}
	if meant := spelling.Nearest(key, keys); meant != "" && n.entry(meant) == nil {
		// Going on as if the key were right finds the mistakes below it, and avoids echoes of this one.
		d.report(e.key.Line, path, spelling.Unknown("key", key, keys))
		d.decode(e.value, target.FieldByIndex(fields[slices.Index(keys, meant)].Index), join(path, meant))
		return
	}
	d.undecoded[path+"."] = true
	for _, field := range fields {
		if n.entry(field.Key) != nil && takesKey(field.Type, key) {
			d.report(e.key.Line, path, fmt.Sprintf("unknown key %q; did you mean to put it inside %q?", key, field.Key))
			d.undecoded[join(path, field.Key)+"."] = true
			d.undecoded[join(join(path, field.Key), key)] = true
			return
		}
	}
	d.report(e.key.Line, path, spelling.Unknown("key", key, keys))
}

func takesKey(t reflect.Type, key string) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && slices.ContainsFunc(fieldsOf(t), func(f Field) bool { return f.Key == key })
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
