package scenarios

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/spelling"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// manifestReader turns what a step applies into single, clean objects.
type manifestReader struct {
	locate func(path string) string
	// files holds the objects of each file, which several steps may apply.
	files map[string]Apply
	// count and size are of all that read has returned.
	count, size int
}

func (r *manifestReader) read(at place, manifests Apply) Apply {
	if len(manifests) == 0 {
		at.failf("there is nothing to apply")
	}
	objects := Apply{}
	for i, manifest := range manifests {
		if r.overLimit() {
			break
		}
		itemAt := at
		if len(manifests) > 1 || at.document != nil && at.document.IsList(at.path) {
			itemAt = at.item(i)
		}
		var found Apply
		if manifest.Object != nil {
			found = objectsInJSON(itemAt, manifest.Object)
		} else if itemAt.required(manifest.Path) {
			found = r.readFile(itemAt, r.locate(manifest.Path))
		}
		for _, object := range found {
			r.count++
			r.size += len(object.Object)
		}
		if r.overLimit() {
			itemAt.failf("the scenario's manifests are more than the limit of %d objects or %d MiB", MaxObjects, MaxManifestBytes>>20)
		}
		objects = append(objects, found...)
	}
	return objects
}

func (r *manifestReader) overLimit() bool { return r.count > MaxObjects || r.size > MaxManifestBytes }

func (r *manifestReader) readFile(at place, path string) Apply {
	if objects, known := r.files[path]; known {
		return objects
	}
	if !isFile(at, path) {
		return nil
	}
	documents, errs := yamlfile.Read(path)
	at.add(errs...)
	if len(documents) == 0 && len(errs) == 0 {
		at.failf("%s holds no manifest", path)
	}
	var objects Apply
	for _, document := range documents {
		data, errs := document.JSON()
		at.add(errs...)
		if len(errs) == 0 {
			objects = append(objects, objectsInJSON(place{file: path, document: document, errs: at.errs}, data)...)
		}
	}
	r.files[path] = objects
	return objects
}

func objectsInJSON(at place, data json.RawMessage) Apply {
	var value any
	if err := utiljson.Unmarshal(data, &value); err != nil {
		at.report(err)
		return nil
	}
	return objectsIn(at, value)
}

// objectsIn returns a manifest, or those in a list of them.
func objectsIn(at place, value any) Apply {
	switch value := value.(type) {
	case []any:
		var objects Apply
		for i, item := range value {
			objects = append(objects, objectsIn(at.item(i), item)...)
		}
		return objects
	case map[string]any:
		object := &unstructured.Unstructured{Object: value}
		if strings.HasSuffix(object.GetKind(), "List") && object.IsList() {
			return objectsIn(at.key("items"), typedItems(object))
		}
		if !checkManifest(at, object) {
			return nil
		}
		cleanManifest(object)
		data, err := json.Marshal(value)
		at.report(err)
		return Apply{{Object: data}}
	default:
		at.failf("a manifest must be a map with apiVersion, kind and metadata")
		return nil
	}
}

// typedItems returns a List's items. The API server leaves the type out of those in a JobList and the like.
func typedItems(list *unstructured.Unstructured) []any {
	items, _ := list.Object["items"].([]any)
	kind := strings.TrimSuffix(list.GetKind(), "List")
	for _, item := range items {
		if fields, isMap := item.(map[string]any); isMap && kind != "" && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["apiVersion"], fields["kind"] = list.GetAPIVersion(), kind
		}
	}
	return items
}

// checkManifest checks what every kind has. The rest is for the API server to judge.
func checkManifest(at place, object *unstructured.Unstructured) bool {
	if object.GetAPIVersion() == APIVersion {
		at.failf("this is a Lockstep %s, not a manifest for the cluster", object.GetKind())
		return false
	}
	hasVersion, hasKind := requireText(at, object.Object, "apiVersion"), requireText(at, object.Object, "kind")
	if _, err := schema.ParseGroupVersion(object.GetAPIVersion()); err != nil {
		at.key("apiVersion").failf("%q is not like v1 or batch/v1", object.GetAPIVersion())
	}
	metadata, isMap := object.Object["metadata"].(map[string]any)
	if !isMap {
		missingKey(at, object.Object, "metadata", "a map with a name")
		return false
	}
	at = at.key("metadata")
	hasName := object.GetGenerateName() != "" && metadata["name"] == nil || requireText(at, metadata, "name")
	if metadata["namespace"] != nil && metadata["namespace"] != "" {
		requireText(at, metadata, "namespace")
	}
	for _, name := range []string{"labels", "annotations"} {
		if _, _, err := unstructured.NestedNullCoercingStringMap(metadata, name); err != nil {
			at.key(name).failf("must map keys to text; put numbers, true and false in quotes")
		}
	}
	return hasVersion && hasKind && hasName
}

func requireText(at place, fields map[string]any, name string) bool {
	text, _ := fields[name].(string)
	if text == "" {
		missingKey(at, fields, name, "text; put it in quotes")
	}
	return text != ""
}

// missingKey explains why fields has nothing of use under name.
func missingKey(at place, fields map[string]any, name, want string) {
	if fields[name] != nil && fields[name] != "" {
		at.key(name).failf("must be %s", want)
		return
	}
	if typed := spelling.Nearest(name, sortedKeys(fields)); typed != "" && typed != name {
		at.key(typed).failf("%s", spelling.Unknown("key", typed, []string{name}))
		return
	}
	at.key(name).failf("is missing")
}
