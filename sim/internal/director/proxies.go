package director

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/proxy"
)

// maxStreams leaves room on one connection for a watch on every resource.
const maxStreams = 1000

// serveProxies serves the API proxy and the webhook proxy until ctx ends.
func (d *director) serveProxies(ctx context.Context) {
	apiListener, webhookListener := d.cluster.ProxyListeners()
	api := proxy.NewAPI(proxy.APIOptions{
		Faults: d.faults, Recorder: d.trace,
		Upstream: d.cluster.APIServerURL(), Transport: d.transport(protocols(true)),
		Identify: d.cluster.Caller, RivalToken: d.cluster.DirectConfig().BearerToken,
		Answered: func(request *faults.Request, code int) {
			d.cluster.Saw(request, code)
			d.requests.Add(request, code)
		},
		Crash: func(replica string) {
			if err := d.cluster.Crash(ctx, replica); err != nil {
				d.abort(err)
			}
		},
	})
	d.serve(ctx, "API proxy", apiListener, api, protocols(true))

	// The API server calls webhooks over HTTP/1.1, except on loopback. This keeps the two clocks alike.
	webhooks := proxy.NewWebhook(proxy.WebhookOptions{
		Faults: d.faults, Recorder: d.trace, Backend: d.cluster.WebhookBackend, Transport: d.transport(protocols(false)),
	})
	d.serve(ctx, "webhook proxy", webhookListener, webhooks, protocols(false))
}

func (d *director) serve(ctx context.Context, name string, listener net.Listener, handler http.Handler, spoken *http.Protocols) {
	server := &http.Server{
		Handler: handler, TLSConfig: d.cluster.ServerTLS(), Protocols: spoken,
		HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
	}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() {
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			d.abort(fmt.Errorf("serving the %s: %w", name, err))
		}
	}()
}

// transport keeps its connections for ever, and so needs no timers.
func (d *director) transport(spoken *http.Protocols) *http.Transport {
	return &http.Transport{
		TLSClientConfig: d.cluster.ClientTLS(), Protocols: spoken, DisableCompression: true, MaxIdleConnsPerHost: 64,
	}
}

func protocols(http2 bool) *http.Protocols {
	spoken := &http.Protocols{}
	spoken.SetHTTP1(true)
	spoken.SetHTTP2(http2)
	return spoken
}
