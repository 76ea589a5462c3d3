package director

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

	"github.com/lockstep/lockstep/sim/internal/kubelet"
	"github.com/lockstep/lockstep/sim/internal/observe"
)

// bootTimeout is generous for the real clock on a busy machine.
const bootTimeout = 5 * time.Minute

// boot brings the cluster to where any scenario can start. What it starts runs until linked ends.
func (d *director) boot(linked, working context.Context) error {
	ctx, cancel := context.WithTimeoutCause(working, bootTimeout, fmt.Errorf("the boot took more than %s", bootTimeout))
	defer cancel()
	d.serveProxies(linked)
	for _, stage := range []func() error{
		func() error { return d.cluster.Boot(ctx) },
		func() error { return d.startObserver(linked) },
		func() error { return d.startKubelets(linked, ctx) },
		func() error { return d.awaitDefaultAccount(ctx) },
		func() error { return d.warm(ctx) },
	} {
		if err := firstCause(working, stage()); err != nil {
			return err
		}
	}
	return nil
}

func (d *director) startObserver(ctx context.Context) error {
	// gRPC would back off for up to two minutes, and checks would lag that far behind a restarted etcd.
	reconnect := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second}
	etcd, err := clientv3.New(clientv3.Config{
		Endpoints: []string{d.cluster.EtcdURL()}, Context: ctx, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: time.Minute})},
	})
	if err != nil {
		return fmt.Errorf("connecting to etcd: %w", err)
	}
	d.observer = observe.New(etcd, d.clock)
	go func() {
		defer etcd.Close()
		if err := d.observer.Run(ctx); err != nil {
			d.abort(err)
		}
	}()
	return nil
}

func (d *director) startKubelets(linked, booting context.Context) error {
	config := d.cluster.KubeletConfig()
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	d.kubelets = kubelet.New(client, d.clock)
	started := make(chan error, 1)
	go func() { started <- d.kubelets.Start(linked) }()
	select {
	case err := <-started:
		return err
	case <-booting.Done():
		return fmt.Errorf("starting the kubelets: %w", context.Cause(booting))
	}
}

// awaitDefaultAccount waits for the account without which the API server refuses pods.
func (d *director) awaitDefaultAccount(ctx context.Context) error {
	account := observe.Key{Kind: schema.GroupKind{Kind: "ServiceAccount"}, Namespace: metav1.NamespaceDefault, Name: "default"}
	if err := d.observer.Wait(ctx, func(state *observe.State) bool { return state.Get(account) != nil }); err != nil {
		return fmt.Errorf("waiting for the default ServiceAccount: %w", err)
	}
	return nil
}
