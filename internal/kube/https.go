package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// maxStreams leaves room on one connection for a watch on every resource.
const maxStreams = 1000

// serveTLS serves until ctx ends.
func serveTLS(ctx context.Context, name string, listener net.Listener, handler http.Handler, config *tls.Config, spoken *http.Protocols, fail func(error)) *http.Server {
	server := &http.Server{Handler: handler, TLSConfig: config, Protocols: spoken, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxStreams}}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() {
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			fail(fmt.Errorf("serving the %s: %w", name, err))
		}
	}()
	return server
}

func serverTLS(certificate tls.Certificate) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{certificate}}
}

// newTransport keeps its connections for ever, and so needs no timers.
func newTransport(config *tls.Config, spoken *http.Protocols) *http.Transport {
	return &http.Transport{TLSClientConfig: config, Protocols: spoken, DisableCompression: true, MaxIdleConnsPerHost: 64}
}

func protocols(http2 bool) *http.Protocols {
	spoken := &http.Protocols{}
	spoken.SetHTTP1(true)
	spoken.SetHTTP2(http2)
	return spoken
}
