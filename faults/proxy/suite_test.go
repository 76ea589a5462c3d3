package proxy_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

func TestProxy(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(time.Millisecond)
	SetDefaultConsistentlyDuration(20 * time.Millisecond)
	RunSpecs(t, "proxy")
}

// testClock is a fake clock on which network latency passes by itself.
type testClock struct{ *clocktesting.FakeClock }

func (c testClock) NewTimer(d time.Duration) clock.Timer {
	if d <= faults.MaxLatency {
		return clock.RealClock{}.NewTimer(0)
	}
	return c.FakeClock.NewTimer(d)
}

// protocol is how both sides of a proxy are served.
type protocol struct{ tls, http2 bool }

var protocols = []TableEntry{
	Entry("plain HTTP/1.1", protocol{}),
	Entry("HTTP/1.1 over TLS", protocol{tls: true}),
	Entry("plain HTTP/2", protocol{http2: true}),
	Entry("HTTP/2 over TLS", protocol{tls: true, http2: true}),
}

type server struct {
	*httptest.Server
	url       *url.URL
	transport http.RoundTripper
}

func (p protocol) serve(handler http.Handler) server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if (r.ProtoMajor == 2) != p.http2 {
			http.Error(w, "the test speaks the wrong protocol", http.StatusHTTPVersionNotSupported)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	switch {
	case p.tls:
		s.EnableHTTP2 = p.http2
		s.StartTLS()
	case p.http2:
		s.Config.Protocols = &http.Protocols{}
		s.Config.Protocols.SetUnencryptedHTTP2(true)
		s.Start()
		s.Client().Transport.(*http.Transport).Protocols = s.Config.Protocols
	default:
		s.Start()
	}
	DeferCleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	address, err := url.Parse(s.URL)
	Expect(err).NotTo(HaveOccurred())
	return server{s, address, s.Client().Transport}
}

// run is the faults, clock and trace of one spec.
type run struct {
	*faults.Set
	clock testClock

	mu     sync.Mutex
	events []trace.Event
}

func newRun() *run {
	r := &run{clock: testClock{clocktesting.NewFakeClock(time.Unix(0, 0))}}
	r.Set = faults.NewSet(r, r.clock)
	return r
}

func (r *run) Record(event trace.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event)
}

func (r *run) trace() []trace.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func recorded[T any](r *run, field func(trace.Event) *T) (all []T) {
	for _, event := range r.trace() {
		if value := field(event); value != nil {
			all = append(all, *value)
		}
	}
	return all
}

func (r *run) requests() []trace.Request {
	return recorded(r, func(e trace.Event) *trace.Request { return e.Request })
}

func (r *run) watches() []trace.Watch {
	return recorded(r, func(e trace.Event) *trace.Watch { return e.Watch })
}

func (r *run) webhooks() []trace.Webhook {
	return recorded(r, func(e trace.Event) *trace.Webhook { return e.Webhook })
}

// inject injects a fault named "f", written as in a scenario.
func (r *run) inject(text string) {
	GinkgoHelper()
	fault := faults.Fault{Name: "f"}
	Expect(yaml.UnmarshalStrict([]byte(text), &fault)).To(Succeed())
	Expect(r.Inject(fault)).To(Succeed())
}

func (r *run) heal() {
	GinkgoHelper()
	Expect(r.Heal(faults.Heal{Name: "f"})).To(Succeed())
}

func (r *run) fired() int { return r.Fired("f") }

// pass lets time pass once something waits for it.
func (r *run) pass(d time.Duration) {
	GinkgoHelper()
	Eventually(r.clock.HasWaiters).Should(BeTrue())
	r.clock.Step(d)
}

func inBackground(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}
