package main

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/intercept"
	"github.com/lockstep/lockstep/sim/simtest"
)

// The third way: an envtest suite with its reconciler in the test's process, behind the fault proxy.
var _ = Describe("under envtest", Ordered, func() {
	const timeout = time.Minute
	var (
		env   *envtest.Environment
		proxy *intercept.Proxy
		api   client.Client
	)

	BeforeAll(func(ctx context.Context) {
		ctrl.SetLogger(GinkgoLogr)
		env = &envtest.Environment{
			BinaryAssetsDirectory:    simtest.EnvtestAssets(GinkgoT()),
			WebhookInstallOptions:    envtest.WebhookInstallOptions{Paths: []string{"config/webhook.yaml"}},
			ControlPlaneStartTimeout: 5 * timeout, ControlPlaneStopTimeout: timeout,
		}
		config, err := env.Start()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(env.Stop)
		api, err = client.New(config, client.Options{})
		Expect(err).NotTo(HaveOccurred())

		// These lines, and proxy.Config below, are all that the suite gains.
		proxy, err = intercept.Start(config)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(proxy.Close)
		Expect(proxy.Webhooks("podgate", env)).To(Succeed())
		Expect(proxy.Observe(ctx, corev1.SchemeGroupVersion.WithResource("pods"))).To(Succeed())
	})

	AfterEach(func(ctx context.Context) {
		Expect(client.IgnoreNotFound(api.Delete(ctx, webPod()))).To(Succeed())
		proxy.Reset()
	})

	startOperator := func(loseRetries bool) {
		serving := env.WebhookInstallOptions
		options := ctrl.Options{WebhookServer: webhook.NewServer(webhook.Options{
			Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir,
		})}
		options.Controller.SkipNameValidation = new(true)
		operator, err := newOperator(proxy.Config("podgate"), options, loseRetries)
		Expect(err).NotTo(HaveOccurred())
		ctx, stop := context.WithCancel(context.Background())
		stopped := make(chan error)
		go func() { stopped <- operator.Start(ctx) }()
		DeferCleanup(func() error {
			stop()
			return <-stopped
		})
		Eventually(func() error { return options.WebhookServer.StartedChecker()(nil) }, timeout).Should(Succeed())
	}

	// startPodInOutage also plays the kubelet, since envtest has none.
	startPodInOutage := func(ctx context.Context) {
		Expect(proxy.Inject(outage)).To(Succeed())
		pod := webPod()
		Expect(api.Create(ctx, pod)).To(Succeed())
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}
		Expect(api.Status().Update(ctx, pod)).To(Succeed())
		Expect(proxy.WaitFired(ctx, "outage")).To(Succeed())
	}

	It("opens the gate after the outage", func(ctx context.Context) {
		startOperator(false)
		startPodInOutage(ctx)
		Expect(proxy.Heal(faults.Heal{Name: "outage"})).To(Succeed())
		Eventually(proxy.Result, timeout).Should(simtest.Reach("pod/web", registered).Within(timeout).OfTheHeal())
	}, NodeTimeout(3*timeout))

	It("leaves the gate shut if it loses retries", func(ctx context.Context) {
		startOperator(true)
		startPodInOutage(ctx)
		// The pod's two versions may each bring a reconcile, and a late one would hide the bug.
		Consistently(proxy.Result, time.Second).ShouldNot(simtest.Reach("pod/web", registered))
		Expect(proxy.Heal(faults.Heal{Name: "outage"})).To(Succeed())
		Consistently(proxy.Result, time.Second).ShouldNot(simtest.Reach("pod/web", registered))
	}, NodeTimeout(3*timeout))

	It("lets no pod in without its gate while the webhook is down", func(ctx context.Context) {
		startOperator(false)
		Expect(proxy.Inject(faults.Fault{Name: "down", Webhook: "gate.example.com", Do: faults.Refuse})).To(Succeed())
		Expect(api.Create(ctx, webPod())).To(MatchError(ContainSubstring("failed calling webhook")))
		Expect(proxy.Result()).To(simtest.HaveFired("down"))
	})
})
