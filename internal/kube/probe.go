package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/reports/trace"
)

const (
	probeTimeout       = 5 * time.Second
	firstProbeInterval = 50 * time.Millisecond
	lastProbeInterval  = 400 * time.Millisecond
	// longestSilence is how long a program without a probe may make no request in the boot.
	longestSilence = time.Minute
)

// A probe returns nil when a process is ready.
type probe func(context.Context) error

// probeFor asks the program's own probe and its webhook port. With neither, the program's requests tell.
func (c *Cluster) probeFor(r *replica, readyURL string) probe {
	p, servesWebhooks, webhookAddress := r.process, r.program.servesWebhooks, r.webhookAddress()
	return func(ctx context.Context) error {
		if readyURL == "" && !servesWebhooks {
			return c.probeRequests(ctx, r, p)
		}
		if readyURL != "" {
			if err := probeURL(ctx, readyURL); err != nil {
				return fmt.Errorf("its readiness probe failed: %w", err)
			}
		}
		if servesWebhooks {
			if err := c.shakeHands(ctx, c.ownWebhook(r), webhookAddress); err != nil {
				return fmt.Errorf("its webhooks are not served on ${WEBHOOK_PORT} with the certificate in ${CERT_DIR}, "+
					"nor with one whose CA it has put into their caBundle: %w", withoutAddress(err))
			}
		}
		return nil
	}
}

func (c *Cluster) probeRequests(ctx context.Context, r *replica, p *process) error {
	var silent bool
	err := c.wait(ctx, func() bool {
		// After the boot a fault may be the cause, and the judge rules on a process that does not come back.
		silent = !c.booted && !p.spoke && c.clock.Since(p.started) >= longestSilence
		return p.working || silent
	})
	if err != nil {
		return errors.New("it has no ready URL, and has neither opened a watch nor asked for a Lease")
	}
	if silent {
		err = errors.New("made no request to the cluster in its first minute; it must use the kubeconfig in ${KUBECONFIG} " +
			"or, if it is no client of the cluster, have a ready URL in its Controller")
		c.options.Fail(&ProcessError{Process: r.name, Err: err})
	}
	return err
}

func probeURL(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := node.ProbeClient.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

// withoutAddress drops the ports, which mean nothing to the reader.
func withoutAddress(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err
	}
	return err
}

// probeUntilReady ends with the first success. Later probes would keep an idle cluster busy.
func (c *Cluster) probeUntilReady(ctx context.Context, r *replica, p *process, ask probe) {
	for interval := firstProbeInterval; ; interval = min(2*interval, lastProbeInterval) {
		attempt, cancel := context.WithTimeout(ctx, probeTimeout)
		failure := ask(attempt)
		cancel()
		c.change(func() {
			p.ready, p.notReady = failure == nil, failure
			if r.process == p && r.isReady() {
				c.followAPIServerLocked(r)
				c.record(r, trace.ProcessReady)
			}
		})
		if failure == nil || c.sleep(ctx, interval) != nil {
			return
		}
	}
}
