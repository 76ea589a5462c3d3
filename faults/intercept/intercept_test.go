package intercept

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

// started returns a proxy for a server that answers with the credentials that it got.
func started(t *testing.T) *Proxy {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p, err := Start(&rest.Config{Host: server.URL, BearerToken: "the-suite", TLSClientConfig: rest.TLSClientConfig{CAData: authority}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(p.Close)
	return p
}

func listPods(config *rest.Config) (string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	response, err := client.Get(config.Host + "/api/v1/pods")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func onWidget(effect faults.Effect) faults.Fault {
	return faults.Fault{Name: "fault", Request: &faults.RequestMatcher{From: "widget"}, Do: effect}
}

func TestOnlyItsOwnConfigsGetTheSuitesCredentials(t *testing.T) {
	g, config := NewWithT(t), started(t).Config("widget")
	g.Expect(listPods(config)).To(Equal("Bearer the-suite"))
	config.BearerToken = ""
	g.Expect(listPods(config)).To(ContainSubstring("Unauthorized"))
}

func TestAFaultMustFireAndEndsWithReset(t *testing.T) {
	g, p := NewWithT(t), started(t)
	g.Expect(p.Inject(onWidget(faults.Refuse))).To(Succeed())
	g.Expect(listPods(p.Config("other"))).To(Equal("Bearer the-suite"))
	g.Expect(p.Result()).To(And(HaveField("Verdict", trace.Failed), HaveField("Message", ContainSubstring("never fired"))))

	g.Expect(listPods(p.Config("widget"))).Error().To(HaveOccurred())
	g.Expect(p.Result().Verdict).To(Equal(trace.Passed))

	p.Reset()
	g.Expect(listPods(p.Config("widget"))).To(Equal("Bearer the-suite"))
	g.Expect(p.Result().Faults).To(BeEmpty())
}

func TestCloseDropsHeldCalls(t *testing.T) {
	g, p := NewWithT(t), started(t)
	g.Expect(p.Inject(onWidget(faults.HoldRequest))).To(Succeed())
	ended := make(chan error)
	go func() {
		_, err := listPods(p.Config("widget"))
		ended <- err
	}()
	g.Expect(p.WaitFired(t.Context(), "fault")).To(Succeed())
	p.Close()
	g.Expect(<-ended).To(HaveOccurred())
}

func TestAfterResetOnlyChangesAreTimed(t *testing.T) {
	g, p := NewWithT(t), started(t)
	see := func(conditions string) {
		content := json.RawMessage(`{"status":{"conditions":[` + conditions + `]}}`)
		p.record.Record(trace.Event{Object: &trace.Object{Kind: "Pod", Name: "web", UID: "1", Content: content}})
	}
	see(`{"type":"Old","status":"True"}`)
	p.Reset()
	see(`{"type":"Old","status":"True"},{"type":"New","status":"True"}`)
	g.Expect(p.Result().Conditions).To(ConsistOf(HaveField("Type", "New")))
}

func TestMisuseIsExplained(t *testing.T) {
	g, p := NewWithT(t), started(t)
	g.Expect(p.Inject(onWidget(faults.Crash))).To(MatchError(ContainSubstring("cannot be killed")))
	g.Expect(p.Webhooks("widget", &envtest.Environment{})).To(MatchError(ContainSubstring("Start first")))
}
