package kube

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// serveProxies serves the API proxy and the webhook proxy until ctx ends.
func (c *Cluster) serveProxies(ctx context.Context) {
	api := proxy.NewAPI(proxy.APIOptions{
		Faults: c.options.Faults, Recorder: c.options.Recorder,
		Upstream: &url.URL{Scheme: "https", Host: c.apiServerAddress.String()}, Transport: c.transport(protocols(true)),
		Identify: c.Caller, RivalToken: c.DirectConfig().BearerToken, UpgradeTransport: c.transport(protocols(false)),
		Issued: func(to, token string) { c.issued.Store(token, to) },
		Answered: func(request *faults.Request, code int) {
			c.Saw(request, code)
			c.options.Requests.Add(request, code)
		},
		Writing: func(request *faults.Request, held bool) func(*faults.Request, int) {
			answered := c.options.Requests.Writing(request, held)
			return func(request *faults.Request, code int) {
				c.Saw(request, code)
				answered(request, code)
			}
		},
		Crash: func(replica string) {
			if err := c.Crash(ctx, replica); err != nil {
				c.options.Fail(err)
			}
		},
	})
	c.change(func() {
		c.apiProxy = c.serve(ctx, "API proxy", apiListener{c.apiListener, c}, api, c.proxyCertificate, protocols(true))
		c.openAPIProxy = func() {
			listener, err := net.Listen("tcp4", c.apiAddress.String())
			if err != nil {
				c.options.Fail(fmt.Errorf("opening the API proxy's port again: %w", err))
				return
			}
			c.apiProxy = c.serve(ctx, "API proxy", apiListener{listener, c}, api, c.proxyCertificate, protocols(true))
		}
	})

	// The API server calls webhooks over HTTP/1.1, except on loopback. This keeps the two clocks alike.
	c.serve(ctx, "webhook proxy", c.webhookListener, c.webhooks.handler(types.NamespacedName{}, 0), c.webhookCertificate, protocols(false))
}

// apiListener lets a partition or a NetworkPolicy come between a pod and the API server.
type apiListener struct {
	net.Listener
	cluster *Cluster
}

func (l apiListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if routes := l.cluster.routes.Load(); err == nil && routes != nil {
		conn = routes.ToAPIServer(conn)
	}
	return conn, err
}

// followAPIServerLocked has the API proxy refuse connections from when the API server has ended until it is ready again.
func (c *Cluster) followAPIServerLocked(r *replica) {
	switch {
	case r.program.name != reconcilers.APIServer || c.openAPIProxy == nil:
	case r.process == nil && c.apiProxy != nil:
		c.apiProxy.Close()
		c.apiProxy = nil
	case r.isReady() && c.apiProxy == nil:
		c.openAPIProxy()
	}
}

// egressConfig has the API server ask the director for each connection to a node, a pod or a Service.
const egressFile, egressConfig = "egress.yaml", `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection:
      proxyProtocol: HTTPConnect
      transport:
        tcp:
          url: https://%s
          tlsConfig: {caBundle: certs/ca.crt, clientCert: certs/tls.crt, clientKey: certs/tls.key}
`

// serveGateway leads the API server to the simulated addresses and, in virtual time, every other program too.
func (c *Cluster) serveGateway(ctx context.Context) error {
	gateway := network.Gateway{Network: c.Kubelets.Network, Certificate: c.proxyCertificate, Called: c.recordCall}
	if c.hasPods() {
		gateway.Intercept = c.webhooks.intercept
	}
	// It leads to exec in any container, and under the real clock every user of the machine can reach it.
	private := serverTLS(c.proxyCertificate)
	private.ClientAuth = tls.RequireAndVerifyClientCert
	private.ClientCAs = c.authority.clientTLS().RootCAs
	serveTLS(ctx, "gateway", c.egressListener, gateway, private, protocols(false), c.options.Fail)
	redirected, err := c.network.gateway()
	if redirected != nil {
		go gateway.ServeRedirected(ctx, redirected)
	}
	return err
}

func (c *Cluster) serve(ctx context.Context, name string, listener net.Listener, handler http.Handler, certificate tls.Certificate, spoken *http.Protocols) *http.Server {
	return serveTLS(ctx, name, listener, handler, serverTLS(certificate), spoken, c.options.Fail)
}

func (c *Cluster) transport(spoken *http.Protocols) *http.Transport {
	return newTransport(c.authority.clientTLS(), spoken)
}
