package intercept

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/lockstep/lockstep/reports/trace"
)

// Observe times the status conditions of a resource in all namespaces, until the Proxy is closed. No
// request or watch fault touches its watch. It returns when that has begun, or when ctx ends.
func (p *Proxy) Observe(ctx context.Context, resource schema.GroupVersionResource) error {
	client, err := dynamic.NewForConfig(p.upstream)
	if err != nil {
		return err
	}
	objects := client.Resource(resource)
	// An informer would retry a misspelled resource for ever.
	if _, err := objects.List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return fmt.Errorf("observing %s: %w", resource.GroupResource(), err)
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType:    &unstructured.Unstructured{},
		ListerWatcher: listWatch(objects),
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { p.see(object, false) },
			UpdateFunc: func(_, object any) { p.see(object, false) },
			DeleteFunc: func(object any) { p.see(object, true) },
		},
	})
	p.tasks.Go(func() { informer.RunWithContext(p.open) })
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return fmt.Errorf("observing %s: %w", resource.GroupResource(), context.Cause(ctx))
	}
	return nil
}

func listWatch(objects dynamic.ResourceInterface) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return objects.List(ctx, options)
		},
		WatchFuncWithContext: objects.Watch,
	}
}

// see records only what timing reads, so that no Secret's data is kept.
func (p *Proxy) see(seen any, deleted bool) {
	if tombstone, missed := seen.(cache.DeletedFinalStateUnknown); missed {
		seen = tombstone.Obj
	}
	object, ok := seen.(*unstructured.Unstructured)
	if !ok {
		return
	}
	version := &trace.Object{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
		UID: string(object.GetUID()), ResourceVersion: object.GetResourceVersion(), Deleted: deleted,
	}
	if !deleted {
		metadata := metav1.ObjectMeta{
			GenerateName: object.GetGenerateName(), CreationTimestamp: object.GetCreationTimestamp(), OwnerReferences: object.GetOwnerReferences(),
		}
		version.Content, _ = json.Marshal(map[string]any{"metadata": metadata, "status": object.Object["status"]}) // it came as JSON
	}
	p.record.Record(trace.Event{Object: version})
}
