package scenarios

import (
	"bytes"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/spelling"
)

// manifestReader turns what a step applies into single, clean objects.
type manifestReader struct {
	locate func(path string) string
	// files holds the objects of each file, which several steps may apply.
	files map[string]manifestFile
	// count and size are of all that read has returned.
	count, size int
}

// contents are objects, their size in bytes, and what they say of remembered ones.
type contents struct {
	objects  Apply
	size     int
	mentions []mention
}

func (c *contents) add(more contents) {
	c.objects, c.size, c.mentions = append(c.objects, more.objects...), c.size+more.size, append(c.mentions, more.mentions...)
}

func (r *manifestReader) read(at place, manifests Apply) contents {
	if len(manifests) == 0 {
		at.failf("there is nothing to apply")
	}
	all := contents{objects: Apply{}}
	for i, manifest := range manifests {
		if r.overLimit() {
			break
		}
		itemAt := at
		if len(manifests) > 1 || at.document != nil && at.document.IsList(at.path) {
			itemAt = at.item(i)
		}
		var found contents
		if manifest.Object != nil {
			found = objectsInJSON(itemAt, manifest.Object)
		} else if itemAt.required(manifest.Path) {
			found = r.readPath(itemAt, r.locate(manifest.Path))
		}
		r.count, r.size = r.count+len(found.objects), r.size+found.size
		if r.overLimit() {
			itemAt.failf("the scenario's manifests are more than the limit of %d objects or %d MiB", MaxObjects, MaxManifestBytes>>20)
		}
		all.add(found)
	}
	return all
}

func (r *manifestReader) overLimit() bool { return r.count > MaxObjects || r.size > MaxManifestBytes }

func objectsInJSON(at place, data json.RawMessage) contents {
	var value any
	if err := utiljson.Unmarshal(data, &value); err != nil {
		at.report(err)
		return contents{}
	}
	return objectsIn(at, value)
}

// objectsIn returns a manifest, or those in a list of them.
func objectsIn(at place, value any) (found contents) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			found.add(objectsIn(at.item(i), item))
		}
	case map[string]any:
		object := &unstructured.Unstructured{Object: value}
		if strings.HasSuffix(object.GetKind(), "List") && object.IsList() {
			return objectsIn(at.key("items"), typedItems(object))
		}
		if checkManifest(at, object) {
			cleanManifest(object)
			data, err := json.Marshal(value)
			at.report(err)
			found = contents{objects: Apply{{Object: data}}, size: len(data)}
			if bytes.ContainsRune(data, '$') {
				found.mentions = mentionsIn(at, "", value)
			}
		}
	default:
		at.failf("a manifest must be a map with apiVersion, kind and metadata")
	}
	return found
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
	if !isMap || isComputed(metadata) {
		missingKey(at, object.Object, "metadata", "a map with a name")
		return false
	}
	at = at.key("metadata")
	isGenerated := metadata["name"] == nil && (object.GetGenerateName() != "" || isComputed(metadata["generateName"]))
	hasName := isGenerated || isComputed(metadata["name"]) || requireText(at, metadata, "name")
	if metadata["namespace"] != nil && metadata["namespace"] != "" && !isComputed(metadata["namespace"]) {
		requireText(at, metadata, "namespace")
	}
	for _, name := range []string{"labels", "annotations"} {
		if !mapsToText(metadata[name]) {
			at.key(name).failf("must map keys to text; put numbers, true and false in quotes")
		}
	}
	return hasVersion && hasKind && hasName
}

func mapsToText(value any) bool {
	fields, isMap := value.(map[string]any)
	for _, held := range fields {
		if _, isText := held.(string); !isText && held != nil && !isComputed(held) {
			return false
		}
	}
	return isMap || value == nil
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
	if isComputed(fields[name]) {
		at.key(name).failf("cannot be computed")
		return
	}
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
