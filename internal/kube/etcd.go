package kube

import (
	"context"
	"crypto/tls"
	"net/url"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/lockstep/lockstep/internal/reconcilers"
)

// etcdHealthPort serves etcd's health and metrics, and none of its keys. envtest asks there, as it has no certificate.
const etcdHealthPort = "HEALTH_PORT"

// withPrivateEtcd is for the real clock, where every user of the machine can reach etcd's ports. It makes etcd
// demand a certificate of the cluster's, also on the port for peers, which serves the keys too. In virtual time
// the network is simulated, and TLS would only cost time.
func withPrivateEtcd(controller reconcilers.Controller) reconcilers.Controller {
	const certificate, key, authority = "${CERT_DIR}/tls.crt", "${CERT_DIR}/tls.key", "${CERT_DIR}/ca.crt"
	switch controller.Name {
	case reconcilers.Etcd:
		const health = "http://${HOST}:${" + etcdHealthPort + "}"
		args := []string{
			"--client-cert-auth", "--cert-file=" + certificate, "--key-file=" + key, "--trusted-ca-file=" + authority,
			"--peer-client-cert-auth", "--peer-cert-file=" + certificate, "--peer-key-file=" + key, "--peer-trusted-ca-file=" + authority,
			"--listen-metrics-urls=" + health,
		}
		for _, arg := range controller.Args {
			args = append(args, strings.ReplaceAll(arg, "http://${HOST}", "https://${HOST}"))
		}
		controller.Args = args
		controller.Ready = health + "/health"
	case reconcilers.APIServer:
		controller.Args = slices.Concat([]string{"--etcd-certfile=" + certificate, "--etcd-keyfile=" + key, "--etcd-cafile=" + authority}, controller.Args)
	}
	return controller
}

func (c *Cluster) etcdURL() *url.URL {
	if c.options.RealClock {
		return &url.URL{Scheme: "https", Host: c.etcdAddress.String()}
	}
	return &url.URL{Scheme: "http", Host: c.etcdAddress.String()}
}

// dialEtcd returns the director's own client.
func (c *Cluster) dialEtcd(ctx context.Context) (*clientv3.Client, error) {
	// gRPC would back off for up to two minutes, and checks would lag that far behind a restarted etcd.
	reconnect := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second}
	config := clientv3.Config{
		Endpoints: []string{c.etcdURL().String()}, Context: ctx, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: time.Minute})},
	}
	if c.options.RealClock {
		config.TLS = c.authority.clientTLS()
		config.TLS.Certificates = []tls.Certificate{c.proxyCertificate}
	}
	return clientv3.New(config)
}
