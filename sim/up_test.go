package sim

import (
	"context"
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lockstep/lockstep/scenarios"
)

var _ = It("Up serves a scenario's nodes to the holder of its kubeconfig and to nobody else, until it is told to end", Label("up"), func(ctx context.Context) {
	scenario := load(GinkgoT(), "../scenarios/job/all-succeed.yaml")[0]
	scenario.Nodes = []scenarios.NodeGroup{{Name: "only"}}
	// etcd then logs where it listens.
	scenario.Controllers = []scenarios.ControllerUse{{Use: "etcd", Args: []string{"--log-level=info"}}}
	up, end := context.WithCancel(ctx)
	defer end()
	var client *kubernetes.Clientset
	Expect(Up(up, scenario, Options{}, func(live Live) error {
		defer end()
		config, err := clientcmd.RESTConfigFromKubeConfig(live.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		client = kubernetes.NewForConfigOrDie(config)
		Expect(client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})).To(HaveField("Items", ConsistOf(HaveField("Name", "only"))))
		Expect(client.BatchV1().Jobs("").List(ctx, metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
		expectPrivatePorts(ctx, live)
		return nil
	})).To(Succeed())
	Expect(client.Discovery().ServerVersion()).Error().To(HaveOccurred())
})

// expectPrivatePorts asks etcd and the way to the nodes, as a user of the machine without a certificate would.
func expectPrivatePorts(ctx context.Context, live Live) {
	GinkgoHelper()
	log, err := os.ReadFile(filepath.Join(live.LogDir, "etcd-0.log"))
	Expect(err).NotTo(HaveOccurred())
	egress, err := os.ReadFile(filepath.Join(live.LogDir, "../director/kube-apiserver-0/certs/egress.yaml"))
	Expect(err).NotTo(HaveOccurred())
	stranger := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for _, port := range []string{`"listen-client-urls":\["https://([^"]+)"\]`, `"listen-peer-urls":\["https://([^"]+)"\]`, `url: https://(\S+)`} {
		address := regexp.MustCompile(port).FindSubmatch(append(log, egress...))
		Expect(address).NotTo(BeNil(), port)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+string(address[1])+"/version", nil)
		Expect(err).NotTo(HaveOccurred())
		response, err := stranger.Do(request)
		if err == nil {
			response.Body.Close()
		}
		// In TLS 1.3 the refusal races with the request.
		Expect(err).To(MatchError(MatchRegexp("certificate required|broken pipe|connection reset")), port)
	}
}
