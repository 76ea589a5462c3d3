package sim

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lockstep/lockstep/scenarios"
)

var _ = It("Up serves a scenario's nodes to the holder of its kubeconfig, until it is told to end", func(ctx context.Context) {
	scenario := load(GinkgoT(), "../scenarios/job/all-succeed.yaml")[0]
	scenario.Nodes = []scenarios.NodeGroup{{Name: "only"}}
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
		return nil
	})).To(Succeed())
	Expect(client.Discovery().ServerVersion()).Error().To(HaveOccurred())
})
