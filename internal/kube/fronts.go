package kube

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
)

// FrontOptions are what Fronts work with.
type FrontOptions struct {
	Host     Host
	Clock    clock.Clock
	Faults   *faults.Set
	Recorder trace.Recorder
	// Doubt is told of what the trace will lack, and Fail of what ends the run. Neither may block.
	Doubt func(string)
	Fail  func(error)
}

// Fronts are the proxies and observers in front of the API servers that a test binary starts, in virtual time.
//
// Each API proxy shows its server's own certificate. To the server it shows a certificate with the caller's subject,
// so the suite's users keep their names and groups. The servers accept those, and the webhook proxy's, because they
// are for the one key that [Fronts.Env] has them trust.
type Fronts struct {
	options   FrontOptions
	authority *authority
	trusted   tls.Certificate
	webhooks  *frontWebhooks

	mu      sync.Mutex
	started int
	running []*front
}

// front stands before one server.
type front struct {
	link.Server
	recorder trace.Recorder
	stop     context.CancelFunc
}

// NewFronts serves until ctx ends.
func NewFronts(ctx context.Context, options FrontOptions) (*Fronts, error) {
	authority, err := newAuthority(options.Clock.Now())
	if err != nil {
		return nil, err
	}
	f := &Fronts{options: options, authority: authority}
	if f.trusted, err = authority.serving("lockstep-front"); err != nil {
		return nil, err
	}
	f.webhooks = &frontWebhooks{Fronts: f, transports: webhookTransports{authority: authority, clock: options.Clock}}
	if f.webhooks.port, err = f.serve(ctx, "webhook proxy", 0, f.webhooks, serverTLS(f.trusted), protocols(false)); err != nil {
		return nil, err
	}
	const https = 443
	_, err = f.serve(ctx, "index of envtest's downloads", https, http.HandlerFunc(serveEnvtestIndex), serverTLS(f.trusted), protocols(false))
	return f, err
}

// Env is for the test binary, whose children inherit it.
func (f *Fronts) Env() []string { return []string{trustVariable(f.trusted)} }

// serve takes any port if it is given 0.
func (f *Fronts) serve(ctx context.Context, name string, port uint16, handler http.Handler, config *tls.Config, spoken *http.Protocols) (uint16, error) {
	listener, err := net.Listen("tcp4", netip.AddrPortFrom(link.DirectorAddress, port).String())
	if err != nil {
		return 0, fmt.Errorf("opening a port for the %s: %w", name, err)
	}
	serveTLS(ctx, name, listener, handler, config, spoken, f.options.Fail)
	return addressOf(listener).Port(), nil
}

func (f *Fronts) tap(tap link.Tap) {
	_ = f.options.Host.Send(link.Message{Tap: &tap}) // a broken link ends everything
}

// Follow opens a front for a server that has started, or closes that of one that has ended.
func (f *Fronts) Follow(ctx context.Context, server link.Server) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.running, func(running *front) bool { return running.Process == server.Process }); i >= 0 {
		f.running[i].stop()
		f.running = slices.Delete(f.running, i, i+1)
	}
	if server.Ended {
		f.tap(link.Tap{Port: server.Port, Off: true})
		return
	}
	f.started++
	opened := &front{Server: server, recorder: serverRecorder{f.options.Recorder, f.started}}
	ctx, opened.stop = context.WithCancel(ctx)
	f.running = append(f.running, opened)
	if err := f.proxy(ctx, opened); err != nil {
		f.options.Doubt("the trace lacks the requests to an API server of the suite: " + err.Error())
	}
	if server.EtcdPort != 0 {
		f.observe(ctx, opened)
	}
}

func (f *Fronts) proxy(ctx context.Context, to *front) error {
	certificate, err := tls.X509KeyPair(to.Certificate, to.Key)
	if err != nil {
		return err
	}
	callers := &callers{Fronts: f, accepted: x509.NewCertPool()}
	callers.accepted.AppendCertsFromPEM(to.ClientCAs)
	api := proxy.NewAPI(proxy.APIOptions{
		Faults: f.options.Faults, Recorder: to.recorder, Transport: callers,
		Upstream: &url.URL{Scheme: "https", Host: netip.AddrPortFrom(link.TestAddress, to.Port).String()},
		Identify: func(string) (string, bool) { return faults.Test, true },
	})
	config := serverTLS(certificate)
	config.ClientAuth = tls.RequestClientCert
	port, err := f.serve(ctx, "API proxy", 0, withPeer(api), config, protocols(true))
	if err == nil {
		f.tap(link.Tap{Port: to.Port, Proxy: port, API: true})
	}
	return err
}

func (f *Fronts) observe(ctx context.Context, to *front) {
	doubt := func(err error) {
		f.options.Doubt("the trace lacks objects of an API server of the suite: " + err.Error())
	}
	f.tap(link.Tap{Port: to.EtcdPort})
	observer, run, err := newObserver(ctx, "http://"+netip.AddrPortFrom(link.TestAddress, to.EtcdPort).String(), nil, f.options.Clock)
	if err != nil {
		doubt(err)
		return
	}
	observer.Follow(func(version *observe.Version) { f.webhooks.see(version, to.recorder) })
	observer.Follow(tellOfSecrets(f.options.Host))
	observer.Record(to.recorder)
	go func() {
		if err := run(); err != nil {
			doubt(err)
		}
	}()
}

// serverRecorder says in each event which server it is of.
type serverRecorder struct {
	next   trace.Recorder
	server int
}

func (r serverRecorder) Record(event trace.Event) {
	event.Server = r.server
	r.next.Record(event)
}

type peerKey struct{}

// withPeer hands the caller's certificates on to the transport.
func withPeer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), peerKey{}, r.TLS.PeerCertificates)))
	})
}

// callers reaches one server with a connection for each of its users.
type callers struct {
	*Fronts
	accepted   *x509.CertPool
	transports sync.Map
}

func (c *callers) RoundTrip(r *http.Request) (*http.Response, error) {
	type connection struct {
		certificate string
		upgrades    bool
	}
	chain, _ := r.Context().Value(peerKey{}).([]*x509.Certificate)
	key := connection{upgrades: httpstream.IsUpgradeRequest(r)}
	if len(chain) > 0 {
		key.certificate = string(chain[0].Signature)
	}
	transport, known := c.transports.Load(key)
	if !known {
		// The address is that of the very process which the test binary has started.
		config := &tls.Config{InsecureSkipVerify: true}
		if len(chain) > 0 {
			twin, err := c.twinOf(chain)
			if err != nil {
				return nil, err
			}
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &twin, nil }
		}
		transport, _ = c.transports.LoadOrStore(key, newTransport(config, protocols(!key.upgrades)))
	}
	return transport.(*http.Transport).RoundTrip(r)
}

// twinOf returns a certificate that the server takes as it would take the caller's.
func (c *callers) twinOf(chain []*x509.Certificate) (tls.Certificate, error) {
	options := x509.VerifyOptions{Roots: c.accepted, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	key := c.trusted.PrivateKey.(crypto.Signer)
	if _, refused := chain[0].Verify(options); refused != nil {
		key = c.authority.key
	}
	template := &x509.Certificate{RawSubject: chain[0].RawSubject, NotBefore: chain[0].NotBefore, NotAfter: chain[0].NotAfter}
	der, err := x509.CreateCertificate(rand.Reader, template, c.authority.certificate, key.Public(), c.authority.key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// serveEnvtestIndex offers every version, so that a suite with DownloadBinaryAssets finds the one that it wants. It
// downloads nothing then, because the test binary finds Lockstep's programs in the folder of any version.
func serveEnvtestIndex(w http.ResponseWriter, r *http.Request) {
	if path.Base(r.URL.Path) != "envtest-releases.yaml" {
		http.Error(w, "lockstep: nothing leaves the simulation", http.StatusBadGateway)
		return
	}
	const minors = 100
	fmt.Fprintln(w, "releases:")
	for minor := range minors {
		fmt.Fprintf(w, "  v1.%d.0: {}\n", minor)
	}
}
