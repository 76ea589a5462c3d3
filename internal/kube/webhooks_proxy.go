package kube

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
	"github.com/lockstep/lockstep/internal/node/network"
)

// trustVariable has the API server take the webhook proxy for any server, in virtual time. The proxy makes up for
// that: it checks the real server against the webhook's caBundle.
func (c *Cluster) trustVariable() string {
	return fmt.Sprintf("%s=%x", guest.TrustVariable, sha256.Sum256(c.webhookCertificate.Leaf.RawSubjectPublicKeyInfo))
}

// trust is what a webhook's server must show.
type trust struct{ bundle, host string }

// trustIn returns what the API server would ask of a webhook's server.
func (c *Cluster) trustIn(hook deployedWebhook) trust {
	if hook.Service != nil {
		return trust{string(hook.CABundle), hostOf(*hook.Service)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return trust{string(hook.CABundle), c.router.hosts[ptr.Deref(hook.URL, "")]}
}

// trustAt is trustIn for the first webhook of a plain process whose path on the proxy is wanted.
func (c *Cluster) trustAt(wanted func(path string) bool) trust {
	hooks := c.deployed.where(func(hook deployedWebhook) bool {
		path, proxied := strings.CutPrefix(ptr.Deref(hook.URL, ""), c.router.proxyURL)
		return proxied && wanted(path)
	})
	if len(hooks) == 0 {
		return trust{bundle: string(c.authority.pem)}
	}
	return c.trustIn(hooks[0])
}

// ownWebhook stands for all those of a replica.
func (c *Cluster) ownWebhook(r *replica) trust {
	prefix := strings.TrimSuffix(proxy.Route{Controller: r.program.name}.ProxyPath(), "/")
	return c.trustAt(func(path string) bool { return strings.HasPrefix(path, prefix) })
}

// certificateError is a server that the API server would not have trusted.
type certificateError struct {
	trust
	cause error
}

func (e *certificateError) Error() string {
	advice := "its caBundle must have the CA of the server's certificate, which must be for " + e.host
	if e.bundle == "" {
		advice = "its caBundle is empty; if cert-manager is to fill it, give the Controller requires: [cert-manager]"
	}
	return fmt.Sprintf("tls: failed to verify certificate: %v (%s)", e.cause, advice)
}

// tlsFor also takes a certificate that Lockstep has issued for a process's address, while the bundle is Lockstep's.
func (c *Cluster) tlsFor(t trust) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(t.bundle))
	return &tls.Config{ServerName: t.host, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		leaf, options := state.PeerCertificates[0], x509.VerifyOptions{Roots: roots, DNSName: t.host, Intermediates: x509.NewCertPool(), CurrentTime: c.clock.Now()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		if bytes.Equal(leaf.RawIssuer, c.authority.certificate.RawSubject) {
			options.DNSName = ""
		}
		if _, err := leaf.Verify(options); err != nil {
			return &certificateError{t, err}
		}
		return nil
	}}
}

func (c *Cluster) shakeHands(ctx context.Context, t trust, server netip.AddrPort) error {
	connection, err := (&tls.Dialer{Config: c.tlsFor(t)}).DialContext(ctx, "tcp4", server.String())
	if err == nil {
		connection.Close()
	}
	return err
}

// tryWebhooks returns why one of those behind a member's Services cannot be called.
func (c *Cluster) tryWebhooks(ctx context.Context, m *member) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	tried := map[trust]bool{}
	for _, hook := range c.deployed.where(func(hook deployedWebhook) bool { return hook.Service != nil }) {
		service, port := hook.service()
		t := c.trustIn(hook)
		if c.ownerOf(service) != m || tried[t] {
			continue
		}
		tried[t] = true
		server, found := c.Kubelets.Network.ProgramBehind(service, port)
		if !found {
			return fmt.Errorf("its webhook %s cannot be called: port %d of the Service %s leads to no ready container with a mapped image", hook.name, port, service.Name)
		}
		if err := c.shakeHands(ctx, t, server); err != nil {
			return fmt.Errorf("its webhook %s cannot be called: %w", hook.name, withoutAddress(err))
		}
	}
	return nil
}

func (c *Cluster) ownerOf(service types.NamespacedName) *member {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.serviceOwners[service]
}

// webhookProxy takes the calls to plain processes at its own port, and those to Services from the gateway.
type webhookProxy struct {
	cluster *Cluster
	// transports keep one connection from serving two bundles.
	transports sync.Map
}

// handler is for the calls to one port of a Service or, without one, for those of plain processes.
func (p *webhookProxy) handler(service types.NamespacedName, port int32) http.Handler {
	c := p.cluster
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := &webhookCall{webhookProxy: p, service: service, port: port}
		options := proxy.WebhookOptions{Faults: c.options.Faults, Recorder: c.options.Recorder, Transport: call, Backend: call.backend, Route: call.route}
		if port == 0 {
			call.trust = c.trustAt(func(path string) bool { return path == r.URL.Path })
			options.Backend, options.Route = c.WebhookBackend, nil
		}
		proxy.NewWebhook(options).ServeHTTP(w, r)
	})
}

// intercept returns nil unless the address is that of a webhook's Service.
func (p *webhookProxy) intercept(to netip.AddrPort) func(net.Conn) {
	c := p.cluster
	service, _ := c.Kubelets.Network.ServiceAt(to.Addr())
	call := webhookCall{webhookProxy: p, service: service, port: int32(to.Port())}
	if len(call.candidates()) == 0 {
		return nil
	}
	return func(conn net.Conn) {
		network.ServeConnection(tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{c.webhookCertificate}}), p.handler(service, call.port))
	}
}

type webhookCall struct {
	*webhookProxy
	service types.NamespacedName
	port    int32
	trust   trust
}

func (call *webhookCall) candidates() []deployedWebhook {
	return call.cluster.deployed.where(func(hook deployedWebhook) bool {
		service, port := hook.service()
		return hook.Service != nil && service == call.service && port == call.port
	})
}

func (call *webhookCall) route(r *http.Request, converts schema.GroupKind) (proxy.Route, bool) {
	for _, hook := range call.candidates() {
		if hook.converts == converts && path.Join("/", ptr.Deref(hook.Service.Path, "")) == path.Join("/", r.URL.Path) {
			route := proxy.Route{Controller: call.service.Name, Name: hook.name, Path: r.URL.Path}
			if owner := call.cluster.ownerOf(call.service); owner != nil {
				route.Controller = owner.name
			}
			call.trust = call.cluster.trustIn(hook)
			return route, true
		}
	}
	return proxy.Route{}, false
}

func (call *webhookCall) backend(string) (*url.URL, bool) {
	server, found := call.cluster.Kubelets.Network.ProgramBehind(call.service, call.port)
	return &url.URL{Scheme: "https", Host: server.String()}, found
}

// RoundTrip answers for a server that is not trusted, so that the writer learns why.
func (call *webhookCall) RoundTrip(r *http.Request) (*http.Response, error) {
	transport, known := call.transports.Load(call.trust)
	if !known {
		fresh := call.cluster.transport(protocols(false))
		fresh.TLSClientConfig = call.cluster.tlsFor(call.trust)
		transport, _ = call.transports.LoadOrStore(call.trust, fresh)
	}
	response, err := transport.(*http.Transport).RoundTrip(r)
	untrusted, ok := errors.AsType[*certificateError](err)
	if !ok {
		return response, err
	}
	status, err := json.Marshal(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: http.StatusBadGateway, Message: untrusted.Error(),
	})
	return &http.Response{
		StatusCode: http.StatusBadGateway, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(status)), ContentLength: int64(len(status)),
	}, err
}
