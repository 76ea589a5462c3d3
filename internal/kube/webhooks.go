package kube

import (
	"fmt"
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/faults/proxy"
)

// WebhookBackend returns the server that takes a controller's next webhook call. As behind a Service, the
// ready replicas take turns, and there may be none.
func (c *Cluster) WebhookBackend(controller string) (backend *url.URL, served bool) {
	p := c.program(controller)
	if p == nil {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ready := slices.DeleteFunc(slices.Clone(p.replicas), func(r *replica) bool { return !r.isReady() })
	if len(ready) == 0 {
		return nil, false
	}
	p.webhookCalls++
	return &url.URL{Scheme: "https", Host: ready[p.webhookCalls%len(ready)].webhookAddress().String()}, true
}

// webhookRouter points the webhooks of one program after another at the proxy.
type webhookRouter struct {
	proxyURL string
	ca       []byte
	// taken holds the configurations' names, each after its kind.
	taken map[string]bool
}

func newWebhookRouter(proxyURL string, ca []byte) *webhookRouter {
	return &webhookRouter{proxyURL: proxyURL, ca: ca, taken: map[string]bool{}}
}

// route edits a program's manifests, and reports whether they hold any webhook.
func (w *webhookRouter) route(program string, m *manifests) (found bool, err error) {
	for _, configuration := range m.mutating {
		configuration.Name = w.freeName("mutating/", program, configuration.Name)
		for i := range configuration.Webhooks {
			found = true
			hook := &configuration.Webhooks[i]
			if err := w.routeAdmission(program, hook.Name, &hook.ClientConfig); err != nil {
				return false, err
			}
		}
	}
	for _, configuration := range m.validating {
		configuration.Name = w.freeName("validating/", program, configuration.Name)
		for i := range configuration.Webhooks {
			found = true
			hook := &configuration.Webhooks[i]
			if err := w.routeAdmission(program, hook.Name, &hook.ClientConfig); err != nil {
				return false, err
			}
		}
	}
	for _, crd := range m.crds {
		if crd.Spec.Conversion == nil || crd.Spec.Conversion.Strategy != apiextensionsv1.WebhookConverter {
			continue
		}
		found = true
		if err := w.routeConversion(program, crd); err != nil {
			return false, err
		}
	}
	return found, nil
}

// freeName prefixes a name only if it clashes, because some programs look their configurations up.
func (w *webhookRouter) freeName(kind, program, name string) string {
	for w.taken[kind+name] {
		name = program + "-" + name
	}
	w.taken[kind+name] = true
	return name
}

func (w *webhookRouter) routeAdmission(program, name string, config *admissionv1.WebhookClientConfig) error {
	servicePath := ptr.Deref(config.Service, admissionv1.ServiceReference{}).Path
	proxied, err := w.proxied(program, name, servicePath, config.URL)
	*config = admissionv1.WebhookClientConfig{URL: &proxied, CABundle: w.ca}
	return err
}

func (w *webhookRouter) routeConversion(program string, crd *apiextensionsv1.CustomResourceDefinition) error {
	conversion := crd.Spec.Conversion
	if conversion.Webhook == nil {
		conversion.Webhook = &apiextensionsv1.WebhookConversion{ConversionReviewVersions: []string{"v1"}}
	}
	config := ptr.Deref(conversion.Webhook.ClientConfig, apiextensionsv1.WebhookClientConfig{
		Service: &apiextensionsv1.ServiceReference{Path: ptr.To("/convert")},
	})
	servicePath := ptr.Deref(config.Service, apiextensionsv1.ServiceReference{}).Path
	proxied, err := w.proxied(program, crd.Name, servicePath, config.URL)
	conversion.Webhook.ClientConfig = &apiextensionsv1.WebhookClientConfig{URL: &proxied, CABundle: w.ca}
	return err
}

// proxied returns the URL on the proxy of a webhook that was deployed behind a Service or at a URL.
func (w *webhookRouter) proxied(program, name string, servicePath, deployedURL *string) (string, error) {
	route := proxy.Route{Controller: program, Name: name, Path: ptr.Deref(servicePath, "")}
	if deployedURL != nil {
		parsed, err := url.Parse(*deployedURL)
		if err != nil {
			return "", fmt.Errorf("webhook %q: %w", name, err)
		}
		route.Path = parsed.Path
	}
	return w.proxyURL + route.ProxyPath(), nil
}
