package kube

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
)

// frontWebhooks is the proxy between the API servers of a test binary and the webhooks that it serves itself.
type frontWebhooks struct {
	*Fronts
	port       uint16
	transports webhookTransports
	// known keeps the webhooks that are gone, too: a server goes on calling them for a moment.
	known sync.Map
}

// webhookAt is how a call names its webhook.
type webhookAt struct {
	port, path string
	converts   schema.GroupKind
}

type knownWebhook struct {
	name     string
	trust    trust
	recorder trace.Recorder
}

// see has the calls to each webhook on the test binary's host lead to the proxy.
func (p *frontWebhooks) see(version *observe.Version, recorder trace.Recorder) {
	if !hasWebhooks(version.Key().Kind) || version.Deleted {
		return
	}
	for _, hook := range webhooksIn(version.Object) {
		at, err := url.Parse(ptr.Deref(hook.URL, ""))
		if err != nil || !isTestHost(at.Hostname()) {
			continue
		}
		port, err := strconv.ParseUint(at.Port(), 10, 16)
		if err != nil {
			continue
		}
		known := knownWebhook{hook.name, trust{string(hook.CABundle), at.Hostname()}, recorder}
		p.known.Store(webhookAt{at.Port(), path.Join("/", at.Path), hook.converts}, known)
		if _, tapped := p.known.LoadOrStore(webhookAt{port: at.Port()}, known); !tapped {
			p.tap(link.Tap{Port: uint16(port), Proxy: p.port})
		}
	}
}

func isTestHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && (address.IsLoopback() || address.IsUnspecified() || address == link.TestAddress)
}

func (p *frontWebhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, port, _ := net.SplitHostPort(fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)))
	call := &frontWebhookCall{frontWebhooks: p, port: port}
	proxy.NewWebhook(proxy.WebhookOptions{
		Faults: p.options.Faults, Recorder: call, Transport: call, Route: call.route,
		Backend: func(string) (*url.URL, bool) {
			return &url.URL{Scheme: "https", Host: net.JoinHostPort(link.TestAddress.String(), port)}, true
		},
	}).ServeHTTP(w, r)
}

type frontWebhookCall struct {
	*frontWebhooks
	port string
	hook knownWebhook
}

// route passes on any call. One that names no webhook is checked as the port's first webhook would be.
func (call *frontWebhookCall) route(r *http.Request, converts schema.GroupKind) (proxy.Route, bool) {
	route := proxy.Route{Controller: faults.Test, Name: r.URL.Path, Path: r.URL.Path}
	if known, named := call.known.Load(webhookAt{call.port, path.Join("/", r.URL.Path), converts}); named {
		call.hook = known.(knownWebhook)
		route.Name = call.hook.name
		return route, true
	}
	first, tapped := call.known.Load(webhookAt{port: call.port})
	call.hook, _ = first.(knownWebhook)
	return route, tapped
}

func (call *frontWebhookCall) Record(event trace.Event) { call.hook.recorder.Record(event) }

func (call *frontWebhookCall) RoundTrip(r *http.Request) (*http.Response, error) {
	return call.transports.roundTrip(call.hook.trust, r)
}
