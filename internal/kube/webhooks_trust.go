package kube

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

// trustVariable has the API server take the webhook proxy for any server, in virtual time. The proxy makes up for
// that: it checks the real server against the webhook's caBundle.
func trustVariable(certificate tls.Certificate) string {
	return fmt.Sprintf("%s=%x", guest.TrustVariable, sha256.Sum256(certificate.Leaf.RawSubjectPublicKeyInfo))
}

// trust is what a webhook's server must show.
type trust struct{ bundle, host string }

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

// webhookTransports reach the servers of webhooks, and check them as the API server would.
type webhookTransports struct {
	authority *authority
	clock     clock.PassiveClock
	// byTrust keeps one connection from serving two bundles.
	byTrust sync.Map
}

// tlsFor also takes a certificate that Lockstep has issued for a process's address, while the bundle is Lockstep's.
func (w *webhookTransports) tlsFor(t trust) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(t.bundle))
	return &tls.Config{ServerName: t.host, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		leaf, options := state.PeerCertificates[0], x509.VerifyOptions{Roots: roots, DNSName: t.host, Intermediates: x509.NewCertPool(), CurrentTime: w.clock.Now()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		if bytes.Equal(leaf.RawIssuer, w.authority.certificate.RawSubject) {
			options.DNSName = ""
		}
		if _, err := leaf.Verify(options); err != nil {
			return &certificateError{t, err}
		}
		return nil
	}}
}

// roundTrip answers for a server that is not trusted, so that the writer learns why.
func (w *webhookTransports) roundTrip(t trust, r *http.Request) (*http.Response, error) {
	transport, known := w.byTrust.Load(t)
	if !known {
		transport, _ = w.byTrust.LoadOrStore(t, newTransport(w.tlsFor(t), protocols(false)))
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
