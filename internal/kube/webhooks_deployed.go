package kube

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/internal/kube/observe"
)

// deployedWebhook is an admission or conversion webhook as the API server now knows it.
type deployedWebhook struct {
	// name is the CRD's for a conversion, and converts its kind.
	name     string
	converts schema.GroupKind
	admissionv1.WebhookClientConfig
}

// service and port are zero for a webhook at a URL.
func (w deployedWebhook) service() (service types.NamespacedName, port int32) {
	if w.Service == nil {
		return service, 0
	}
	return types.NamespacedName{Namespace: w.Service.Namespace, Name: w.Service.Name}, ptr.Deref(w.Service.Port, 443)
}

func hostOf(service admissionv1.ServiceReference) string {
	return service.Name + "." + service.Namespace + ".svc"
}

// deployedWebhooks follows them all. It is safe for concurrent use.
type deployedWebhooks struct {
	mu sync.Mutex
	// objects are in the order of their creation.
	objects []webhookObject
}

type webhookObject struct {
	key observe.Key
	// webhooks are decoded on first use, since a CRD has many versions while it is installed.
	webhooks func() []deployedWebhook
}

func (d *deployedWebhooks) see(v *observe.Version) {
	key := v.Key()
	if !hasWebhooks(key.Kind) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	object := webhookObject{key, sync.OnceValue(func() []deployedWebhook { return webhooksIn(v.Object) })}
	switch i := slices.IndexFunc(d.objects, func(other webhookObject) bool { return other.key == key }); {
	case i < 0:
		d.objects = append(d.objects, object)
	case v.Deleted:
		d.objects = slices.Delete(d.objects, i, i+1)
	default:
		d.objects[i] = object
	}
}

func hasWebhooks(kind schema.GroupKind) bool {
	return kind == observe.CRDKind || kind.Group == admissionv1.GroupName && strings.HasSuffix(kind.Kind, "WebhookConfiguration")
}

func webhooksIn(object *observe.Object) (found []deployedWebhook) {
	if object.Key().Kind != observe.CRDKind {
		// The two kinds have the same fields for this.
		var configuration admissionv1.ValidatingWebhookConfiguration
		_ = object.Into(&configuration) // the API server has taken it
		for _, hook := range configuration.Webhooks {
			found = append(found, deployedWebhook{name: hook.Name, WebhookClientConfig: hook.ClientConfig})
		}
		return found
	}
	// CRDs are stored as v1beta1.
	var crd struct {
		Spec struct {
			Group      string
			Names      struct{ Kind string }
			Versions   []struct{}
			Conversion struct {
				WebhookClientConfig *admissionv1.WebhookClientConfig
				Webhook             struct {
					ClientConfig *admissionv1.WebhookClientConfig
				}
			}
		}
	}
	_ = object.Unmarshal(&crd) // the observer has read it once
	config := cmp.Or(crd.Spec.Conversion.WebhookClientConfig, crd.Spec.Conversion.Webhook.ClientConfig)
	// With one version there is nothing to convert, and some operators never set that webhook up.
	if config == nil || len(crd.Spec.Versions) < 2 {
		return nil
	}
	return []deployedWebhook{{object.Name, schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, *config}}
}

func (d *deployedWebhooks) where(wanted func(deployedWebhook) bool) (found []deployedWebhook) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, object := range d.objects {
		for _, hook := range object.webhooks() {
			if wanted(hook) {
				found = append(found, hook)
			}
		}
	}
	return found
}
