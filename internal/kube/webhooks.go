package kube

import (
	"fmt"
	"maps"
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
	if p == nil || p.member.inPods() {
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
	// taken has the program of each configuration, by its kind and its name.
	taken map[string]string
	// hosts has the name under which each webhook was to be called, by its URL on the proxy.
	hosts map[string]string
}

func newWebhookRouter(proxyURL string, ca []byte) *webhookRouter {
	return &webhookRouter{proxyURL: proxyURL, ca: ca, taken: map[string]string{}, hosts: map[string]string{}}
}

// route edits a program's manifests, and reports whether they hold any webhook.
func (w *webhookRouter) route(program string, m *manifests) (found bool, err error) {
	// An upgrade gets the names that the version before had.
	maps.DeleteFunc(w.taken, func(_, owner string) bool { return owner == program })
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
	for w.taken[kind+name] != "" {
		name = program + "-" + name
	}
	w.taken[kind+name] = program
	return name
}

func (w *webhookRouter) routeAdmission(program, name string, config *admissionv1.WebhookClientConfig) error {
	proxied, err := w.proxied(program, name, ptr.Deref(config.Service, admissionv1.ServiceReference{}), config.URL)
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
	proxied, err := w.proxied(program, crd.Name, admissionv1.ServiceReference(ptr.Deref(config.Service, apiextensionsv1.ServiceReference{})), config.URL)
	conversion.Webhook.ClientConfig = &apiextensionsv1.WebhookClientConfig{URL: &proxied, CABundle: w.ca}
	return err
}

// proxied returns the URL on the proxy of a webhook that was deployed behind a Service or at a URL.
func (w *webhookRouter) proxied(program, name string, service admissionv1.ServiceReference, deployedURL *string) (string, error) {
	route := proxy.Route{Controller: program, Name: name, Path: ptr.Deref(service.Path, "")}
	host := hostOf(service)
	if deployedURL != nil {
		parsed, err := url.Parse(*deployedURL)
		if err != nil {
			return "", fmt.Errorf("webhook %q: %w", name, err)
		}
		route.Path, host = parsed.Path, parsed.Hostname()
	}
	w.hosts[w.proxyURL+route.ProxyPath()] = host
	return w.proxyURL + route.ProxyPath(), nil
}
