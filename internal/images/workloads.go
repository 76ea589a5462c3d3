package images

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// podSpecs has where the built-in kinds keep the spec of their pods.
var podSpecs = map[string][]string{
	"Pod":              {"spec"},
	"Deployment.apps":  {"spec", "template", "spec"},
	"StatefulSet.apps": {"spec", "template", "spec"},
	"DaemonSet.apps":   {"spec", "template", "spec"},
	"ReplicaSet.apps":  {"spec", "template", "spec"},
	"Job.batch":        {"spec", "template", "spec"},
	"CronJob.batch":    {"spec", "jobTemplate", "spec", "template", "spec"},
}

// Container is a part of a manifest, which changes with it.
type Container map[string]any

// Image is empty if the manifest names none.
func (c Container) Image() string {
	image, _ := c["image"].(string)
	return image
}

// koScheme marks an image that ko builds from the package of that import path.
const koScheme = "ko://"

// Resolve gives an image that ko would build the name that ko gives it locally.
func (c Container) Resolve() {
	if importPath, isKo := strings.CutPrefix(c.Image(), koScheme); isKo {
		c["image"] = "ko.local/" + strings.ToLower(importPath)
	}
}

// ImportPath is empty unless ko builds the image.
func (c Container) ImportPath() string {
	if importPath, isKo := strings.CutPrefix(c.Image(), koScheme); isKo {
		return importPath
	}
	return ""
}

// podSpec returns nil for an object that is no workload.
func podSpec(object *unstructured.Unstructured) map[string]any {
	place, isWorkload := podSpecs[object.GroupVersionKind().GroupKind().String()]
	if !isWorkload {
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, place...) // the API server says what is wrong
	spec, _ := field.(map[string]any)
	return spec
}

// ServiceAccount returns the name of the one that a workload's pods have.
func ServiceAccount(workload *unstructured.Unstructured) string {
	spec := podSpec(workload)
	name, _ := spec["serviceAccountName"].(string)
	deprecated, _ := spec["serviceAccount"].(string)
	return cmp.Or(name, deprecated, "default")
}

// Containers returns those of a workload's pods, with the init containers last.
func Containers(object *unstructured.Unstructured) (found []Container) {
	spec := podSpec(object)
	for _, key := range []string{"containers", "initContainers"} {
		list, _ := spec[key].([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				found = append(found, container)
			}
		}
	}
	return found
}

// Add appends arguments, and sets variables.
func (c Container) Add(args []string, env map[string]string) {
	for _, arg := range args {
		list, _ := c["args"].([]any)
		c["args"] = append(list, arg)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list, _ := c["env"].([]any)
		list = slices.DeleteFunc(list, func(item any) bool {
			variable, _ := item.(map[string]any)
			return variable["name"] == name
		})
		c["env"] = append(list, map[string]any{"name": name, "value": env[name]})
	}
}
