package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

const (
	// campaignTimeout is how long a ready program may take to ask for its Lease. After that, its
	// configuration is taken to have turned the election off.
	campaignTimeout = 20 * time.Second
	// Controllers have finished starting when they make no request for quietPeriod. Some never fall silent.
	quietPeriod  = time.Second
	quietTimeout = 15 * time.Second
)

// Boot brings the cluster to where any scenario can start. The proxies, the observer and the kubelets run
// until lifetime ends.
func (c *Cluster) Boot(lifetime, ctx context.Context) error {
	c.serveProxies(lifetime)
	// The first are started together. The others need the nodes or those before them, and follow one by one.
	isLate := func(m *member) bool { return m.inPods() || len(m.plan.Controller.Requires) > 0 }
	first := slices.DeleteFunc(slices.Clone(c.members), isLate)
	stages := []func() error{
		func() error { return c.startStorage(ctx) },
		func() error { return forEach(ctx, first, c.install) },
		func() error { return c.startKubelets(lifetime, ctx) },
		func() error { return c.startObserver(lifetime) },
		// Webhooks come late: nothing serves them yet.
		func() error { return forEach(ctx, first, c.installWebhooks) },
		func() error { return c.startPrograms(ctx, first) },
		func() error { return c.awaitDefaultAccount(ctx) },
		func() error { return c.Kubelets.Register(ctx, c.nodes) },
	}
	for i, m := range c.members {
		if isLate(m) {
			stages = append(stages,
				func() error { return c.install(ctx, m) },
				func() error { return c.installWebhooks(ctx, m) },
				func() error { return c.startPrograms(ctx, c.members[i:i+1]) })
		}
	}
	for _, stage := range append(stages, func() error { return c.warm(ctx) }) {
		if err := stage(); err != nil {
			return err
		}
	}
	c.change(func() { c.booted = true })
	return nil
}

func forEach(ctx context.Context, members []*member, do func(context.Context, *member) error) error {
	for _, m := range members {
		if err := do(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// Advise adds to the error of a boot what the Controller that is to blame may be missing.
func (c *Cluster) Advise(err error) error {
	failed, ok := errors.AsType[*ProcessError](err)
	if !ok {
		return err
	}
	name, _, _ := strings.Cut(failed.Process, "/")
	return fmt.Errorf("%w%s", err, c.member(name).advice())
}

// startStorage starts etcd and the API server.
func (c *Cluster) startStorage(ctx context.Context) error {
	for _, name := range []string{reconcilers.Etcd, reconcilers.APIServer} {
		if err := c.startAll(ctx, c.program(name).replicas); err != nil {
			return err
		}
	}
	return nil
}

// startPrograms returns when every replica is ready, leaders are elected, and the controllers have gone quiet.
func (c *Cluster) startPrograms(ctx context.Context, members []*member) error {
	var clients []*replica
	for _, m := range members {
		if p := m.programs[0]; !m.inPods() && !p.isStorage() {
			clients = append(clients, p.replicas...)
		}
	}
	if err := c.startAll(ctx, clients); err != nil {
		return err
	}
	if err := forEach(ctx, members, c.finishInstalling); err != nil {
		return err
	}
	for _, m := range members {
		if m.inPods() {
			// Without a probe, a pod is ready before its program has asked for a Lease.
			if err := c.awaitQuiet(ctx); err != nil {
				return err
			}
		}
		for _, p := range m.programs {
			if err := c.awaitLeader(ctx, p); err != nil {
				return &ProcessError{Process: p.name + "/0", Err: fmt.Errorf("did not win its Lease: %w", err)}
			}
		}
	}
	return c.awaitQuiet(ctx)
}

func (c *Cluster) awaitLeader(ctx context.Context, p *program) error {
	var timeToCampaign time.Duration
	if controller := p.member.plan.Controller; controller.Lease != "" && flagValue(controller.Args, "--leader-elect") != "false" {
		timeToCampaign = campaignTimeout
	}
	campaigned, err := c.waitAtMost(ctx, timeToCampaign, func() bool { return p.campaigned })
	if err != nil || !campaigned {
		return err
	}
	elected, err := c.waitAtMost(ctx, campaignTimeout, func() bool { return p.leader != nil })
	if err == nil && !elected && timeToCampaign > 0 {
		return errors.New("its writes fail; does its RBAC allow them?")
	}
	return err
}

func (c *Cluster) awaitQuiet(ctx context.Context) error {
	began := c.clock.Now()
	for remaining := quietPeriod; remaining > 0 && c.clock.Since(began) < quietTimeout; {
		if err := c.sleep(ctx, remaining); err != nil {
			return err
		}
		c.mu.Lock()
		remaining = quietPeriod - c.clock.Since(c.lastRequest)
		c.mu.Unlock()
	}
	return nil
}

func (c *Cluster) startObserver(ctx context.Context) error {
	observer, run, err := newObserver(ctx, c.etcdURL().String(), c.etcdTLS(), c.clock)
	if err != nil {
		return err
	}
	c.Observer = observer
	c.Observer.Follow(c.deployed.see)
	c.Observer.Follow(tellOfSecrets(c.options.Host))
	go func() {
		if err := run(); err != nil {
			c.options.Fail(err)
		}
	}()
	return nil
}

func (c *Cluster) startKubelets(lifetime, booting context.Context) error {
	config := c.restConfig(Kubelet, c.proxyURL())
	config.ContentType = runtime.ContentTypeProtobuf
	config.Wrap(node.Impersonation(c.kubeletGroups()...))
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	options := node.Options{Client: client, Clock: c.clock, Unmodelled: c.options.Unmodelled}
	options.Nodes, options.Pods = firstAddresses(c.options.RealClock)
	if c.hasPods() {
		options.Runtime = podRuntime{c}
	}
	c.Kubelets = node.New(options)
	c.routes.Store(c.Kubelets.Network)
	if err := c.serveGateway(lifetime); err != nil {
		return err
	}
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
