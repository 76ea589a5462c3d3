package kube

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/node/network"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// Where a replica finds its files. The paths are relative, so they lead into its folder under both clocks.
const (
	certDir        = "certs"
	configFile     = "config.yaml"
	kubeconfigFile = "kubeconfig"

	serviceAccountDir = "var/run/secrets/kubernetes.io/serviceaccount"
)

// Where controller-runtime serves webhooks unless it is told otherwise.
const (
	defaultWebhookPort    = 9443
	defaultWebhookCertDir = "tmp/k8s-webhook-server/serving-certs"
)

// The catalogue's names for the ports on which etcd and the API server take requests.
const (
	etcdPort      = "CLIENT_PORT"
	apiServerPort = "SECURE_PORT"
)

// quickEtcdTimers replace the catalogue's, which make idle virtual time cheap but a start take 25 seconds.
// That is too long to wait for under the real clock, and after a restart it would cost every leader its Lease.
var quickEtcdTimers = map[string]string{
	"--heartbeat-interval=5000": "--heartbeat-interval=100",
	"--election-timeout=25000":  "--election-timeout=500",
}

// aggregationArgs let the API server show who it is to an operator that serves an APIService, as kubeadm's do.
var aggregationArgs = []string{
	"--client-ca-file=certs/ca.crt", "--requestheader-client-ca-file=certs/ca.crt", "--requestheader-allowed-names=" + frontProxy,
	"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
	"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	"--proxy-client-cert-file=certs/" + frontProxy + ".crt", "--proxy-client-key-file=certs/" + frontProxy + ".key",
}

const frontProxy = "front-proxy-client"

// program is an executable and its replicas.
type program struct {
	name   string
	member *member
	// certFiles are written to ${CERT_DIR}.
	certFiles map[string][]byte
	launcher  launcher

	// The rest is guarded by the cluster's mutex.

	// replicas grow with the pods, for a program that runs in those.
	replicas       []*replica
	servesWebhooks bool
	// campaigned says that a replica has asked for the Lease.
	campaigned bool
	// leader is the running replica that last wrote the Lease.
	leader *replica
	// deposed is the replica that was last killed as the leader.
	deposed *replica
	// webhookCalls spreads calls over the replicas.
	webhookCalls int
}

// newProgram is for a member that runs as plain processes.
func (c *Cluster) newProgram(m *member) (*program, error) {
	plan := m.plan
	p := &program{name: m.name, member: m, launcher: hostLauncher{c.options.Host}}
	if plan.Executable != "" {
		p.launcher = &envtestLauncher{executable: plan.Executable, env: plan.ExecutableEnv, cluster: c}
	}
	if p.isStorage() && plan.Replicas > 1 {
		return nil, fmt.Errorf("it runs as one replica, not as %d", plan.Replicas)
	}
	var hosts []netip.Addr
	for i := range max(plan.Replicas, 1) {
		name := p.name + "/" + strconv.Itoa(i)
		r := &replica{
			name: name, program: p, controller: plan.Controller, identity: replicaIdentity(name, plan.Controller, m.account),
			host: c.network.newHost(), ports: map[string]uint16{},
		}
		if err := c.reservePorts(r); err != nil {
			return nil, err
		}
		p.replicas, hosts = append(p.replicas, r), append(hosts, r.host)
		c.replicas[name], c.identities = r, append(c.identities, r.identity)
	}
	pair, err := c.authority.issue(p.name, hosts...)
	if err != nil {
		return nil, err
	}
	p.certFiles = c.authority.files(pair)
	return p, nil
}

// isStorage reports whether p is etcd or the API server, which are not clients of the API.
func (p *program) isStorage() bool {
	return p.name == reconcilers.Etcd || p.name == reconcilers.APIServer
}

// leadsAlone reports whether p is a part of the control plane that does no work until its one replica has won its Lease.
func (p *program) leadsAlone() bool {
	controller := p.member.plan.Controller
	return len(p.replicas) == 1 && (p.name == reconcilers.ControllerManager || p.name == reconcilers.Scheduler) &&
		controller.Lease != "" && flagValue(controller.Args, "--leader-elect") != "false"
}

// reservePorts finds a port for each variable that has none yet.
func (c *Cluster) reservePorts(r *replica) error {
	for _, name := range r.controller.Ports() {
		if r.ports[name] != 0 {
			continue
		}
		port, release, err := c.network.reserve()
		if err != nil {
			return err
		}
		r.ports[name], r.reservations = port, append(r.reservations, release)
	}
	return nil
}

func (r *replica) releasePorts() {
	for _, release := range r.reservations {
		release()
	}
	r.reservations = nil
}

func (r *replica) address(portName string) netip.AddrPort {
	return netip.AddrPortFrom(r.host, r.ports[portName])
}

func (r *replica) webhookAddress() netip.AddrPort {
	return netip.AddrPortFrom(r.host, cmp.Or(r.ports[reconcilers.VarWebhookPort], defaultWebhookPort))
}

// command returns how to start a replica as it is now configured, and the URL of its readiness probe.
func (c *Cluster) command(r *replica) (start link.Start, readyURL string, err error) {
	values := map[string]string{
		reconcilers.VarHost: r.host.String(), reconcilers.VarNamespace: r.program.member.namespace,
		reconcilers.VarCertDir: certDir, reconcilers.VarConfig: configFile, reconcilers.VarKubeconfig: kubeconfigFile,
		reconcilers.VarEtcdURL: c.etcdURL().String(),
	}
	for name, port := range r.ports {
		values[name] = strconv.Itoa(int(port))
	}
	controller, err := r.controller.Expand(func(name string) (string, bool) {
		value, known := values[name]
		return value, known
	})
	if err != nil {
		return link.Start{}, "", err
	}
	start = link.Start{Process: r.name, Program: r.program.name, Version: r.version, Args: controller.Args, Env: c.environment(r, controller)}
	if !c.options.RealClock {
		start.Address = r.host
	}
	if r.program.name == reconcilers.Etcd && (c.options.RealClock || c.booted) {
		for i, arg := range start.Args {
			start.Args[i] = cmp.Or(quickEtcdTimers[arg], arg)
		}
	}
	if r.program.name == reconcilers.APIServer {
		start.Args = slices.Insert(start.Args, 0, "--egress-selector-config-file="+path.Join(certDir, egressFile))
		if c.hasPods() {
			start.Args = slices.Insert(start.Args, 0, aggregationArgs...)
		}
		start.Env = append(start.Env, trustVariable(c.webhookCertificate))
		// The first is the catalogue's. A scenario that repeats it means it.
		for usual, reserved := range reservedRanges {
			if i := slices.Index(start.Args, usual); i >= 0 && c.options.RealClock {
				start.Args[i] = reserved
			}
		}
	}
	start.Files, err = c.files(r, controller)
	return start, controller.Ready, err
}

func (c *Cluster) environment(r *replica, controller reconcilers.Controller) []string {
	values := map[string]string{}
	if !r.program.isStorage() {
		values["KUBECONFIG"] = kubeconfigFile
		// Without a root of its own, a program would pair this address with the machine's token.
		if r.program.member.plan.OwnRoot {
			proxy := c.apiAddress
			values["KUBERNETES_SERVICE_HOST"] = proxy.Addr().String()
			values["KUBERNETES_SERVICE_PORT"] = strconv.Itoa(int(proxy.Port()))
		}
	}
	maps.Copy(values, controller.Env)
	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

func (c *Cluster) files(r *replica, controller reconcilers.Controller) (map[string][]byte, error) {
	p := r.program
	files := map[string][]byte{}
	certDirs := append([]string{certDir}, controller.CertDirs...)
	if p.member.plan.OwnRoot && p.servesWebhooks {
		certDirs = append(certDirs, defaultWebhookCertDir)
	}
	for _, dir := range certDirs {
		for name, content := range p.certFiles {
			files[strings.TrimPrefix(path.Join("/", dir, name), "/")] = content
		}
	}
	if p.isStorage() {
		return files, nil
	}
	var err error
	if files[configFile], err = yaml.Marshal(reconcilers.MergeConfig(map[string]any{}, controller.Config)); err != nil {
		return nil, fmt.Errorf("writing the config: %w", err)
	}
	if files[kubeconfigFile], err = r.identity.kubeconfig(c.proxyURL(), c.authority.pem, p.member.namespace); err != nil {
		return nil, fmt.Errorf("writing the kubeconfig: %w", err)
	}
	if !c.options.RealClock {
		files["etc/resolv.conf"] = network.ResolvConf(p.member.namespace)
	}
	if p.member.plan.OwnRoot {
		files[serviceAccountDir+"/token"] = []byte(r.identity.token)
		files[serviceAccountDir+"/ca.crt"] = c.authority.pem
		files[serviceAccountDir+"/namespace"] = []byte(p.member.namespace)
	}
	return files, nil
}
