// Package kube is a cluster: a real control plane and controllers, the proxies between them, and simulated
// nodes. All its state is in one [Cluster], so clusters that share a [Network] can stand side by side.
//
// It issues the certificates and tokens, and installs the programs' manifests so that every request and
// webhook call goes through the proxies. The processes themselves belong to the [Host], except that envtest
// starts etcd and the API server under the real clock.
package kube

import (
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/node"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Host takes requests about processes. It must not block for long, or call back.
type Host interface {
	Send(link.Message) error
}

// Requests is told of the traffic, as in [proxy.APIOptions]. It must not block.
type Requests interface {
	Add(request *faults.Request, code int)
	Writing(request *faults.Request, held bool) (answered func(request *faults.Request, code int))
}

// Options are what a Cluster works with.
type Options struct {
	Host    Host
	Network Network
	// RealClock says that time is not simulated.
	RealClock bool
	Clock     clock.Clock
	Faults    *faults.Set
	// Recorder gets the traffic, and each change in the life of a replica.
	Recorder trace.Recorder
	Requests Requests
	// Unmodelled is as in [node.Options].
	Unmodelled func(string)
	// Fail is told of what ends the cluster, such as a [*ProcessError]. It must not block.
	Fail func(error)
}

// Cluster is the programs of a Plan. It is safe for concurrent use.
type Cluster struct {
	// Observer and Kubelets are set by Boot.
	Observer *observe.Observer
	Kubelets *node.Kubelets

	options   Options
	clock     clock.Clock
	network   Network
	authority *authority

	apiListener, webhookListener, egressListener net.Listener
	apiAddress                                   netip.AddrPort
	proxyCertificate, webhookCertificate         tls.Certificate
	etcdAddress, apiServerAddress                netip.AddrPort

	members  []*member
	programs []*program
	// nodes are registered during the boot.
	nodes      []scenarios.NodeGroup
	deployed   deployedWebhooks
	webhooks   webhookProxy
	identities []identity
	// issued has the caller who asked for each token that the API server has given out.
	issued sync.Map
	// answers has the host's to whoever holds asking.
	answers chan link.Message
	asking  sync.Mutex
	// routes is set once there are kubelets.
	routes atomic.Pointer[network.Network]

	mu sync.Mutex
	// changed is closed and replaced whenever something that can be waited for has changed.
	changed  chan struct{}
	replicas map[string]*replica
	router   *webhookRouter
	// serviceOwners has the Services in the manifests of those that run in pods.
	serviceOwners map[types.NamespacedName]*member
	booted        bool
	lastRequest   time.Time
	restarts      int
	// apiProxy is nil while the API server is down, and openAPIProxy before the boot.
	apiProxy     *http.Server
	openAPIProxy func()
}

// New prepares a cluster and opens the proxies' ports. Nothing runs before [Cluster.Boot].
func New(plan link.Plan, options Options) (*Cluster, error) {
	c := &Cluster{
		options: options, clock: options.Clock, network: options.Network,
		replicas: map[string]*replica{}, changed: make(chan struct{}), serviceOwners: map[types.NamespacedName]*member{}, nodes: plan.Nodes,
		answers:    make(chan link.Message, 1),
		identities: []identity{administrator(installer, installer), administrator(Kubelet, Kubelet), administrator(Scenario, Scenario), administrator(Test, Scenario)},
	}
	c.webhooks.cluster = c
	for _, prepare := range []func() error{c.prepareProxies, func() error { return c.addPrograms(plan) }, c.prepareControlPlane} {
		if err := prepare(); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// Close gives up the cluster's ports. It leaves the processes to the host.
func (c *Cluster) Close() {
	for _, listener := range []net.Listener{c.apiListener, c.webhookListener, c.egressListener} {
		if listener != nil {
			listener.Close()
		}
	}
	c.change(func() {
		for _, r := range c.replicas {
			r.releasePorts()
			r.dropRestart()
			if r.process != nil {
				r.process.stopProbing()
			}
		}
	})
}

func (c *Cluster) prepareProxies() (err error) {
	if c.authority, err = newAuthority(c.clock.Now()); err != nil {
		return err
	}
	c.webhooks.transports = webhookTransports{authority: c.authority, clock: c.clock}
	if c.apiListener, err = c.network.listen(); err != nil {
		return fmt.Errorf("opening the API proxy's port: %w", err)
	}
	if c.webhookListener, err = c.network.listen(); err != nil {
		return fmt.Errorf("opening the webhook proxy's port: %w", err)
	}
	if c.egressListener, err = c.network.listen(); err != nil {
		return fmt.Errorf("opening the port that leads to the nodes: %w", err)
	}
	c.apiAddress = addressOf(c.apiListener)
	if c.proxyCertificate, err = c.authority.serving("lockstep-proxy", c.apiAddress.Addr(), link.APIService); err != nil {
		return err
	}
	c.webhookCertificate, err = c.authority.serving("lockstep-webhook-proxy", c.apiAddress.Addr())
	return err
}

func (c *Cluster) addPrograms(plan link.Plan) error {
	c.router = newWebhookRouter("https://"+addressOf(c.webhookListener).String(), c.authority.pem)
	for _, planned := range plan.Programs {
		name := planned.Controller.Name
		if c.member(name) != nil || name == Kubelet || name == Scenario || name == Test || name == installer {
			return fmt.Errorf("the name %q is taken; give the Controller another", name)
		}
		if err := c.addMember(planned); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range controlPlane {
		if c.program(name) == nil {
			return fmt.Errorf("the plan lacks %s", name)
		}
	}
	return nil
}

// prepareControlPlane finds etcd and the API server, and hands out the files that only the control plane has.
func (c *Cluster) prepareControlPlane() (err error) {
	apiServer, manager := c.program(reconcilers.APIServer), c.program(reconcilers.ControllerManager)
	c.etcdAddress = c.program(reconcilers.Etcd).replicas[0].address(etcdPort)
	c.apiServerAddress = apiServer.replicas[0].address(apiServerPort)
	if apiServer.certFiles["tokens.csv"], err = tokenFile(c.identities); err != nil {
		return fmt.Errorf("writing the token file: %w", err)
	}
	apiServer.certFiles[egressFile] = fmt.Appendf(nil, egressConfig, addressOf(c.egressListener))
	client, err := c.authority.issueToClient(frontProxy)
	if err != nil {
		return err
	}
	apiServer.certFiles[frontProxy+".crt"], apiServer.certFiles[frontProxy+".key"] = client.certificate, client.key
	_, signingKey, err := newKey()
	apiServer.certFiles["service-account.key"], manager.certFiles["service-account.key"] = signingKey, signingKey
	manager.certFiles["ca.key"] = c.authority.keyPEM
	return err
}

// Caller returns who holds a bearer token: a replica, [Kubelet] or [Scenario]. A token that the API server issued
// is its asker's or its container's, and any other that looks like a service account's is left for the API server to judge.
func (c *Cluster) Caller(token string) (name string, known bool) {
	for _, id := range c.identities {
		if subtle.ConstantTimeCompare([]byte(token), []byte(id.token)) == 1 {
			return id.name, true
		}
	}
	if asker, issued := c.issued.Load(token); issued {
		return asker.(string), true
	}
	return serviceAccount, strings.Count(token, ".") == 2
}

// ScenarioConfig reaches the API proxy as [Scenario].
func (c *Cluster) ScenarioConfig() *rest.Config { return c.restConfig(Scenario, c.proxyURL()) }

// Kubeconfig reaches the API proxy as [Scenario] or as [Test], who are administrators.
func (c *Cluster) Kubeconfig(caller string) ([]byte, error) {
	return identity{token: c.restConfig(caller, "").BearerToken}.kubeconfig(c.proxyURL(), c.authority.pem, "default")
}

// DirectConfig reaches the API server itself, as an administrator.
func (c *Cluster) DirectConfig() *rest.Config {
	return c.restConfig(installer, "https://"+c.apiServerAddress.String())
}

func (c *Cluster) restConfig(name, server string) *rest.Config {
	for _, id := range c.identities {
		if id.name == name {
			return id.restConfig(server, c.authority.pem)
		}
	}
	panic("no identity " + name)
}

func (c *Cluster) proxyURL() string { return "https://" + c.apiAddress.String() }
