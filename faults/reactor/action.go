package reactor

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lockstep/lockstep/faults"
)

// describe returns the request that a real client would have made.
func describe(from string, action clienttesting.Action) *faults.Request {
	r := &faults.Request{
		From:  from,
		Verb:  strings.ReplaceAll(action.GetVerb(), "-", ""), // A fake says "delete-collection".
		Group: action.GetResource().Group, Resource: action.GetResource().Resource,
		Subresource: action.GetSubresource(), Namespace: action.GetNamespace(),
	}
	switch action := action.(type) {
	case clienttesting.CreateActionImpl:
		r.Name, r.FieldManager = action.Name, action.CreateOptions.FieldManager
		addObject(r, action.Object)
	case clienttesting.UpdateActionImpl:
		r.FieldManager = action.UpdateOptions.FieldManager
		addObject(r, action.Object)
	case clienttesting.PatchActionImpl:
		r.Name, r.FieldManager, r.ContentType = action.Name, action.PatchOptions.FieldManager, string(action.PatchType)
		r.Body = faults.NewBody(r.ContentType, action.Patch)
	case clienttesting.DeleteActionImpl:
		r.Name = action.Name
		addObject(r, &action.DeleteOptions)
	case clienttesting.GetActionImpl:
		r.Name = action.Name
	}
	return r
}

func addObject(r *faults.Request, object runtime.Object) {
	if accessor, err := meta.Accessor(object); err == nil {
		r.Name = cmp.Or(r.Name, accessor.GetName(), accessor.GetGenerateName())
	}
	if data, err := json.Marshal(object); err == nil {
		r.ContentType = runtime.ContentTypeJSON
		r.Body = faults.NewBody(r.ContentType, data)
	}
}

func watcherOf(r *faults.Request, options metav1.ListOptions) faults.Watcher {
	return faults.Watcher{
		From: r.From, Group: r.Group, Resource: r.Resource, Namespace: r.Namespace,
		Selector: options.LabelSelector + ";" + options.FieldSelector,
	}
}

// hasPrecondition reports whether a write fails once its object has changed. Every update counts, since
// the objects of a fake often lack the resourceVersion that they would have on a cluster.
func hasPrecondition(r *faults.Request) bool {
	if r.Verb == "update" {
		return true
	}
	body, _ := r.Body.JSON()
	switch patch := body.(type) {
	case map[string]any:
		version, _, _ := unstructured.NestedString(patch, "metadata", "resourceVersion")
		return version != ""
	case []any:
		return slices.ContainsFunc(patch, func(item any) bool {
			operation, _ := item.(map[string]any)
			return operation["op"] == "replace" && operation["path"] == "/metadata/resourceVersion"
		})
	}
	return false
}
