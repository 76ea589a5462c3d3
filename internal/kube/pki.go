package kube

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/lockstep/lockstep/internal/kube/link"
)

// authority signs every certificate of one cluster. Keys are ECDSA, because RSA keys are slow to generate.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	pem, keyPEM []byte
}

// keyPair is a certificate and its key, in PEM.
type keyPair struct{ certificate, key []byte }

func newAuthority(now time.Time) (*authority, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "lockstep-ca"},
		NotBefore: now.Add(-time.Hour), NotAfter: now.AddDate(100, 0, 0),
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("signing the CA certificate: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("reading the CA certificate: %w", err)
	}
	return &authority{certificate: certificate, key: key, pem: certificatePEM(der), keyPEM: keyPEM}, nil
}

// apiServiceNames are those under which pods find the API server.
var apiServiceNames = []string{"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}

// issue returns a serving certificate for the addresses, and for localhost, where programs probe themselves. It is
// also a client's, with which a program shows that it belongs to the cluster.
func (a *authority) issue(name string, addresses ...netip.Addr) (keyPair, error) {
	template := &x509.Certificate{
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		DNSNames:    []string{"localhost"}, IPAddresses: []net.IP{loopback.AsSlice()},
	}
	for _, address := range addresses {
		template.IPAddresses = append(template.IPAddresses, address.AsSlice())
		if address == link.APIService {
			template.DNSNames = append(template.DNSNames, apiServiceNames...)
		}
	}
	return a.sign(name, template)
}

// serving is issue for a server in the director.
func (a *authority) serving(name string, addresses ...netip.Addr) (tls.Certificate, error) {
	pair, err := a.issue(name, addresses...)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(pair.certificate, pair.key)
}

func (a *authority) issueToClient(name string) (keyPair, error) {
	return a.sign(name, &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
}

func (a *authority) sign(name string, template *x509.Certificate) (keyPair, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return keyPair{}, err
	}
	template.Subject, template.KeyUsage = pkix.Name{CommonName: name}, x509.KeyUsageDigitalSignature
	template.NotBefore, template.NotAfter = a.certificate.NotBefore, a.certificate.NotAfter
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	if err != nil {
		return keyPair{}, fmt.Errorf("signing the certificate of %s: %w", name, err)
	}
	return keyPair{certificate: certificatePEM(der), key: keyPEM}, nil
}

// files returns a key pair as a kubernetes.io/tls Secret holds it.
func (a *authority) files(pair keyPair) map[string][]byte {
	return map[string][]byte{"tls.crt": pair.certificate, "tls.key": pair.key, "ca.crt": a.pem}
}

func (a *authority) clientTLS() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(a.certificate)
	return &tls.Config{RootCAs: roots}
}

func newKey() (key *ecdsa.PrivateKey, asPEM []byte, err error) {
	key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, fmt.Errorf("generating a key: %w", err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, fmt.Errorf("encoding a key: %w", err)
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), nil
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
