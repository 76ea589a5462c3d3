package kube

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/lockstep/lockstep/internal/kube/node"
	"github.com/lockstep/lockstep/internal/kube/observe"
)

func (c *Cluster) startObserver(ctx context.Context) error {
	// gRPC would back off for up to two minutes, and checks would lag that far behind a restarted etcd.
	reconnect := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second}
	etcd, err := clientv3.New(clientv3.Config{
		Endpoints: []string{c.EtcdURL()}, Context: ctx, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: time.Minute})},
	})
	if err != nil {
		return fmt.Errorf("connecting to etcd: %w", err)
	}
	c.Observer = observe.New(etcd, c.clock)
	go func() {
		defer etcd.Close()
		if err := c.Observer.Run(ctx); err != nil {
			c.options.Fail(err)
		}
	}()
	return nil
}

func (c *Cluster) startKubelets(lifetime, booting context.Context) error {
	config := c.restConfig(Kubelet, c.proxyURL())
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	c.Kubelets = node.New(client, c.clock)
	started := make(chan error, 1)
	go func() { started <- c.Kubelets.Start(lifetime) }()
	select {
	case err := <-started:
		return err
	case <-booting.Done():
		return fmt.Errorf("starting the kubelets: %w", context.Cause(booting))
	}
}

// awaitDefaultAccount waits for the account without which the API server refuses pods.
func (c *Cluster) awaitDefaultAccount(ctx context.Context) error {
	account := observe.Key{Kind: schema.GroupKind{Kind: "ServiceAccount"}, Namespace: metav1.NamespaceDefault, Name: "default"}
	if err := c.Observer.Wait(ctx, func(state *observe.State) bool { return state.Get(account) != nil }); err != nil {
		return fmt.Errorf("waiting for the default ServiceAccount: %w", err)
	}
	return nil
}
