package kube

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/netip"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

var _ = Describe("A replica's command", func() {
	commandOf := func(b *bench, replica string) link.Start {
		GinkgoHelper()
		start, _, err := b.command(b.replicas[replica])
		Expect(err).NotTo(HaveOccurred())
		return start
	}

	It("has ports of its own and relative paths", func() {
		widget := planned("widget", 2)
		widget.Controller.Args = []string{"${CONFIG}", "${HOST}:${WEBHOOK_PORT}"}
		widget.Controller.Config = map[string]any{"port": "${WEBHOOK_PORT}"}
		b := newBench(widget)
		first, address := commandOf(b, "widget/0"), b.replicas["widget/0"].webhookAddress()
		Expect(first.Args).To(Equal([]string{"config.yaml", address.String()}))
		Expect(string(first.Files["config.yaml"])).To(Equal(fmt.Sprintf("port: %d\n", address.Port())))
		Expect(commandOf(b, "widget/1").Args).NotTo(Equal(first.Args))
	})

	It("leads to the proxy, with a token that the proxy and the API server know", func() {
		b := newBench(planned("widget", 2))
		config, err := clientcmd.RESTConfigFromKubeConfig(commandOf(b, "widget/1").Files["kubeconfig"])
		Expect(err).NotTo(HaveOccurred())
		Expect(config.Host).To(Equal("https://" + b.apiListener.Addr().String()))
		caller, _ := b.Caller(config.BearerToken)
		Expect(caller).To(Equal("widget/1"))
		Expect(string(commandOf(b, "kube-apiserver/0").Files["certs/tokens.csv"])).To(ContainSubstring(config.BearerToken + ",widget,"))
		_, known := b.Caller("")
		Expect(known).To(BeFalse())
	})

	It("comes with a certificate that the cluster trusts, in each of its folders", func() {
		widget := planned("widget", 1)
		widget.Controller.CertDirs = []string{"/etc/widget/certs"}
		b := newBench(widget)
		files := commandOf(b, "widget/0").Files
		pair, err := tls.X509KeyPair(files["certs/tls.crt"], files["etc/widget/certs/tls.key"])
		Expect(err).NotTo(HaveOccurred())
		for _, host := range []string{"127.0.0.1", "localhost"} {
			Expect(pair.Leaf.Verify(x509.VerifyOptions{Roots: b.authority.clientTLS().RootCAs, DNSName: host})).NotTo(BeEmpty())
		}
	})

	It("looks as in a pod only with a root of its own", func() {
		rooted := planned("rooted", 1)
		rooted.OwnRoot = true
		b := newBench(rooted, planned("plain", 1))
		Expect(commandOf(b, "rooted/0").Files).To(HaveKey("var/run/secrets/kubernetes.io/serviceaccount/token"))
		Expect(commandOf(b, "rooted/0").Env).To(ContainElement("KUBERNETES_SERVICE_HOST=127.0.0.1"))
		Expect(commandOf(b, "plain/0").Env).To(Equal([]string{"KUBECONFIG=kubeconfig"}))
	})

	It("uses reserved addresses under the real clock", func() {
		Expect(commandOf(newBench(), "kube-apiserver/0").Args).To(And(
			ContainElement("--service-cluster-ip-range=240.96.0.0/16"), Not(ContainElement(ContainSubstring("=10.")))))
	})

	It("makes the controller manager an administrator only if its controllers have no accounts of their own", func() {
		manager, err := reconcilers.Lookup(reconcilers.ControllerManager)
		Expect(err).NotTo(HaveOccurred())
		Expect(replicaIdentity("m/0", manager, types.NamespacedName{}).groups).To(BeEmpty())
		manager.Args = append(manager.Args, "--use-service-account-credentials=false")
		Expect(replicaIdentity("m/0", manager, types.NamespacedName{}).groups).To(ConsistOf("system:masters"))
	})

	It("replaces the catalogue's slow timers for etcd under the real clock", func() {
		Expect(commandOf(newBench(), "etcd/0").Args).To(ContainElements("--heartbeat-interval=100", "--election-timeout=500"))
	})

	It("is refused for a name that is taken", func() {
		_, err := tryBench(planned("kubelet", 1))
		Expect(err).To(MatchError(ContainSubstring(`"kubelet" is taken`)))
	})
})

var _ = It("two clusters on one network share no address", func() {
	network, taken := NewNetwork(false), map[netip.Addr]bool{}
	for range 2 {
		c := &Cluster{network: network, clock: clock.RealClock{}, replicas: map[string]*replica{}}
		var err error
		c.authority, err = newAuthority(time.Now())
		Expect(err).NotTo(HaveOccurred())
		p, err := c.newProgram(&member{name: "widget", plan: planned("widget", 2), manifests: &manifests{}})
		Expect(err).NotTo(HaveOccurred())
		for _, r := range p.replicas {
			taken[r.host] = true
		}
	}
	Expect(taken).To(HaveLen(4))
})
