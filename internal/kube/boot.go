package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/reconcilers"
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
	for _, stage := range []func() error{
		func() error { return c.startPrograms(ctx) },
		func() error { return c.startObserver(lifetime) },
		func() error { return c.startKubelets(lifetime, ctx) },
		func() error { return c.awaitDefaultAccount(ctx) },
		func() error { return c.warm(ctx) },
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// startPrograms returns when every replica is ready, leaders are elected, and the controllers have gone quiet.
func (c *Cluster) startPrograms(ctx context.Context) error {
	for _, name := range []string{reconcilers.Etcd, reconcilers.APIServer} {
		if err := c.startAll(ctx, c.program(name).replicas); err != nil {
			return err
		}
	}
	if err := c.install(ctx); err != nil {
		return err
	}
	var clients []*replica
	for _, p := range c.programs {
		if !p.isStorage() {
			clients = append(clients, p.replicas...)
		}
	}
	if err := c.startAll(ctx, clients); err != nil {
		return err
	}
	if err := c.createForEach(ctx, func(p *program) []*unstructured.Unstructured { return p.manifests.custom }); err != nil {
		return err
	}
	for _, p := range c.programs {
		if err := c.awaitLeader(ctx, p); err != nil {
			return &ProcessError{Process: p.replicas[0].name, Err: fmt.Errorf("did not win its Lease: %w", err)}
		}
	}
	if err := c.awaitQuiet(ctx); err != nil {
		return err
	}
	c.change(func() { c.booted = true })
	return nil
}

func (c *Cluster) awaitLeader(ctx context.Context, p *program) error {
	var timeToCampaign time.Duration
	c.change(func() {
		if p.replicas[0].controller.Lease != "" && !p.skipsElection() {
			timeToCampaign = campaignTimeout
		}
	})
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
