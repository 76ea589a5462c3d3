package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/internal/node/network"
)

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

func (c *Cluster) shakeHands(ctx context.Context, t trust, server netip.AddrPort) error {
	connection, err := (&tls.Dialer{Config: c.webhooks.transports.tlsFor(t)}).DialContext(ctx, "tcp4", server.String())
	if err == nil {
		connection.Close()
	}
	return err
}

// tryWebhooks returns why one of those behind a member's Services cannot be called. Once the time is up, a conversion
// webhook that nobody serves is only a warning: some projects ship so, and their stored version works without it.
func (c *Cluster) tryWebhooks(ctx context.Context, m *member, timeIsUp bool) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	tried := map[trust]bool{}
	for _, hook := range c.deployed.where(func(hook deployedWebhook) bool { return hook.Service != nil }) {
		service, port := hook.service()
		t := c.trustIn(hook)
		if c.ownerOf(service) != m || tried[t] {
			continue
		}
		isOptional := timeIsUp && !hook.converts.Empty()
		tried[t] = !isOptional
		servers := c.Kubelets.Network.ProgramsBehind(service, port)
		if len(servers) == 0 {
			return fmt.Errorf("its webhook %s cannot be called: port %d of the Service %s leads to no ready container with a mapped image", hook.name, port, service.Name)
		}
		for _, server := range servers {
			err := c.shakeHands(ctx, t, server)
			if isOptional && errors.Is(err, syscall.ECONNREFUSED) {
				c.options.Unmodelled(fmt.Sprintf("%s does not serve the conversion webhook of %s, so only the stored version of that kind works. "+
					"If a flag or a variable turns it on, add that to args or env in the Controller file", m.name, hook.name))
			} else if err != nil {
				return fmt.Errorf("its webhook %s cannot be called: %w", hook.name, withoutAddress(err))
			}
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
	cluster    *Cluster
	transports webhookTransports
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
		network.ServeConnection(tls.Server(conn, serverTLS(c.webhookCertificate)), p.handler(service, call.port))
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

func (call *webhookCall) RoundTrip(r *http.Request) (*http.Response, error) {
	return call.transports.roundTrip(call.trust, r)
}
