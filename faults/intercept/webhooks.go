package intercept

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"path/filepath"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lockstep/lockstep/faults/proxy"
)

// Webhooks puts the admission and conversion webhooks of a started environment behind the proxy, as those
// of the named controller. The proxy takes over the port that the API server calls, and
// env.WebhookInstallOptions.LocalServingPort gets another. So call it before the webhook server is made
// from those options. Webhooks that share a path go by the name of the first.
func (p *Proxy) Webhooks(name string, env *envtest.Environment) error {
	options := &env.WebhookInstallOptions
	if options.LocalServingPort == 0 || options.LocalServingCertDir == "" {
		return errors.New("the environment serves no webhooks yet; call its Start first")
	}
	certificate, err := tls.LoadX509KeyPair(filepath.Join(options.LocalServingCertDir, "tls.crt"), filepath.Join(options.LocalServingCertDir, "tls.key"))
	if err != nil {
		return fmt.Errorf("reading the webhooks' certificate: %w", err)
	}
	address := func(port int) string { return net.JoinHostPort(options.LocalServingHost, strconv.Itoa(port)) }
	listener, err := net.Listen("tcp", address(options.LocalServingPort))
	if err != nil {
		return fmt.Errorf("taking over the webhooks' port, which must be done before their server starts: %w", err)
	}
	spare, err := net.Listen("tcp", address(0))
	if err != nil {
		listener.Close()
		return fmt.Errorf("finding a port for the webhook server: %w", err)
	}
	options.LocalServingPort = spare.Addr().(*net.TCPAddr).Port
	spare.Close()

	backend := &url.URL{Scheme: "https", Host: address(options.LocalServingPort)}
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(options.LocalServingCAData)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}, DisableCompression: true}
	context.AfterFunc(p.open, transport.CloseIdleConnections)
	names := webhookNames(env)
	handler := proxy.NewWebhook(proxy.WebhookOptions{
		Faults: p.faults, Recorder: p.record, Transport: transport,
		Backend: func(string) (*url.URL, bool) { return backend, true },
		Route: func(r *http.Request, converts schema.GroupKind) (proxy.Route, bool) {
			served := path.Clean(r.URL.Path) // envtest doubles the first slash
			return proxy.Route{Controller: name, Name: names.of(served, converts), Path: served}, true
		},
	})
	p.serve(&httptest.Server{
		Listener: listener, Config: &http.Server{Handler: handler}, TLS: &tls.Config{Certificates: []tls.Certificate{certificate}},
	})
	return nil
}

// names are what faults call an environment's webhooks.
type names struct {
	byPath map[string]string
	byKind map[schema.GroupKind]string
}

func webhookNames(env *envtest.Environment) names {
	n := names{byPath: map[string]string{}, byKind: map[schema.GroupKind]string{}}
	for _, configuration := range env.WebhookInstallOptions.MutatingWebhooks {
		for _, hook := range configuration.Webhooks {
			n.add(hook.Name, hook.ClientConfig.URL)
		}
	}
	for _, configuration := range env.WebhookInstallOptions.ValidatingWebhooks {
		for _, hook := range configuration.Webhooks {
			n.add(hook.Name, hook.ClientConfig.URL)
		}
	}
	for _, crd := range env.CRDs {
		n.byKind[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = crd.Name
	}
	return n
}

func (n names) add(name string, address *string) {
	if address == nil {
		return
	}
	if parsed, err := url.Parse(*address); err == nil && n.byPath[path.Clean(parsed.Path)] == "" {
		n.byPath[path.Clean(parsed.Path)] = name
	}
}

// of calls a webhook that the suite installed by itself by its path.
func (n names) of(served string, converts schema.GroupKind) string {
	return cmp.Or(n.byKind[converts], n.byPath[served], path.Base(served))
}
