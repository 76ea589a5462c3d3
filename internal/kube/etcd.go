package kube

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"k8s.io/utils/clock"

	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/redact"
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

// etcdTLS is the director's, and nil in virtual time.
func (c *Cluster) etcdTLS() *tls.Config {
	if !c.options.RealClock {
		return nil
	}
	config := c.authority.clientTLS()
	config.Certificates = []tls.Certificate{c.proxyCertificate}
	return config
}

// tellOfSecrets returns a follower that sends the host the credentials in each Secret.
func tellOfSecrets(host Host) func(*observe.Version) {
	return func(version *observe.Version) {
		var secret corev1.Secret
		if version.Key().Kind != observe.SecretKind || version.Deleted || version.Into(&secret) != nil {
			return
		}
		if values := redact.Credentials(secret.Data); len(values) > 0 {
			_ = host.Send(link.Message{Credentials: &values}) // a broken link ends everything
		}
	}
}

// newObserver returns the observer of an etcd, and what runs it until ctx ends.
func newObserver(ctx context.Context, endpoint string, config *tls.Config, clock clock.PassiveClock) (*observe.Observer, func() error, error) {
	// gRPC would back off for up to two minutes, and checks would lag that far behind a restarted etcd.
	reconnect := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second}
	etcd, err := clientv3.New(clientv3.Config{
		Endpoints: []string{endpoint}, TLS: config, Context: ctx, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: time.Minute})},
	})
	if err != nil {
		return nil, nil, fmt.Errorf("connecting to etcd: %w", err)
	}
	observer := observe.New(etcd, clock)
	return observer, func() error {
		defer etcd.Close()
		return observer.Run(ctx)
	}, nil
}
