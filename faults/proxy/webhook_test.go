package proxy_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	admission = `{"kind":"AdmissionReview","request":{"operation":"UPDATE","resource":{"resource":"workloads"},
		"subResource":"status","namespace":"default","name":"w"}}`
	rivalAdmission = `{"kind":"AdmissionReview","request":{"options":{"fieldManager":"lockstep-rival"}}}`
	conversion     = `{"kind":"ConversionReview","request":{"objects":[
		{"apiVersion":"kueue.x-k8s.io/v1beta1","kind":"Workload","metadata":{"namespace":"default","name":"w"}}]}}`
)

var _ = DescribeTableSubtree("a webhook call", func(p protocol) {
	var (
		r       *run
		client  *rest.RESTClient
		served  chan string
		serving atomic.Bool
	)
	validate := proxy.Route{Controller: "kueue", Name: "vworkload.kb.io", Path: "/validate"}.ProxyPath()

	BeforeEach(func() {
		r, served = newRun(), make(chan string, 10)
		serving.Store(true)
		backend := p.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			served <- r.URL.RequestURI()
			w.Header().Set("Content-Type", "application/json")
			if r.URL.Path == "/convert" {
				_, _ = io.WriteString(w, `{"response":{"result":{"status":"Success"}}}`)
			} else {
				_, _ = io.WriteString(w, `{"response":{"allowed":false}}`)
			}
		}))
		front := p.serve(proxy.NewWebhook(proxy.WebhookOptions{
			Faults: r.Set, Recorder: r, Transport: backend.transport,
			Backend: func(controller string) (*url.URL, bool) { return backend.url, controller == "kueue" && serving.Load() },
			Route: func(r *http.Request, converts schema.GroupKind) (proxy.Route, bool) {
				return proxy.Route{Controller: "kueue", Name: "workloads." + converts.Group, Path: r.URL.Path}, converts.Kind == "Workload"
			},
		}))
		// The API server calls webhooks with a client like this one.
		var err error
		client, err = rest.UnversionedRESTClientFor(&rest.Config{
			Host: front.URL, Transport: front.transport, QPS: -1,
			ContentConfig: rest.ContentConfig{NegotiatedSerializer: scheme.Codecs.WithoutConversion()},
		})
		Expect(err).NotTo(HaveOccurred())
	})
	post := func(ctx context.Context, path, review string) error {
		return client.Post().AbsPath(path).Param("timeout", "10s").Body([]byte(review)).Do(ctx).Error()
	}
	admit := func() error { return post(context.Background(), validate, admission) }

	It("reaches the controller's own path, and is recorded", func() {
		Expect(admit()).To(Succeed())
		Expect(served).To(Receive(Equal("/validate?timeout=10s")))
		got := r.webhooks()[0]
		Expect(got).To(Equal(trace.Webhook{
			ID: 1, Controller: "kueue", Name: "vworkload.kb.io", Operation: "UPDATE", Resource: "workloads/status",
			Namespace: "default", Object: "w", Code: 200, Denied: true, Digest: got.Digest,
		}))
	})

	It("is refused while no replica serves, and not found without a route", func(ctx context.Context) {
		serving.Store(false)
		Expect(admit()).To(beABrokenConnection)
		Expect(post(ctx, "/elsewhere", admission)).To(MatchError(apierrors.IsNotFound, "NotFound"))
		Expect(r.webhooks()).To(HaveExactElements(HaveField("Code", 0)))
	})

	It("is refused until the fault's time is up, unless a rival caused it", func(ctx context.Context) {
		r.inject(`{webhook: kueue/vworkload.kb.io, do: refuse, for: 20s}`)
		Expect(admit()).To(beABrokenConnection)
		Expect(served).To(BeEmpty())
		Expect(post(ctx, validate, rivalAdmission)).To(Succeed())
		r.pass(20 * time.Second)
		Expect(admit()).To(Succeed())
	})

	It("fails as a conversion", func(ctx context.Context) {
		r.inject(`{conversion: workloads.kueue.x-k8s.io, do: error, code: 503, times: 1}`)
		Expect(admit()).To(Succeed())
		Expect(post(ctx, "/convert", conversion)).To(MatchError(apierrors.IsServiceUnavailable, "ServiceUnavailable"))
		Expect(post(ctx, "/convert", conversion)).To(Succeed())
		Expect(r.webhooks()[2]).To(And(HaveField("Operation", "CONVERT"), HaveField("Object", "w"), HaveField("Denied", false)))
	})

	It("loses its response", func() {
		r.inject(`{webhook: vworkload.kb.io, do: lose-response}`)
		Expect(admit()).To(beABrokenConnection)
		Expect(served).To(HaveLen(1))
	})

	It("times out", func(ctx context.Context) {
		r.inject(`{webhook: vworkload.kb.io, do: timeout}`)
		ctx, giveUp := context.WithCancel(ctx)
		done := inBackground(func() error { return post(ctx, validate, admission) })
		r.pass(10 * time.Second)
		giveUp()
		Eventually(done).Should(Receive(MatchError(context.Canceled)))
		Eventually(r.webhooks).Should(HaveExactElements(And(HaveField("Code", 0), HaveField("Took", 10*time.Second))))
	})

	DescribeTable("waits", func(do string, servedBefore int) {
		r.inject(`{webhook: vworkload.kb.io, do: ` + do + `}`)
		done := inBackground(admit)
		Eventually(r.fired).Should(Equal(1))
		Expect(served).To(HaveLen(servedBefore))
		Expect(done).NotTo(Receive())
		r.pass(time.Second)
		Eventually(done).Should(Receive(Succeed()))
	},
		Entry(nil, "delay, by: 1s", 0), Entry(nil, "hold-request, for: 1s", 0), Entry(nil, "hold-response, for: 1s", 1),
	)
}, protocols)
