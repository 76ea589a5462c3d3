package shop

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// shared is the reconciler's client too.
var shared client.Client

func TestMain(m *testing.M) {
	ctrl.SetLogger(GinkgoLogr)
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	environment := &envtest.Environment{CRDDirectoryPaths: []string{"crd"}}
	config, err := environment.Start()
	must(err)
	manager, err := ctrl.NewManager(config, ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	must(err)
	shared, err = client.New(config, client.Options{})
	must(err)
	must(Register(manager, shared))
	ctx, stop := context.WithCancel(context.Background())
	go func() { must(manager.Start(ctx)) }()
	time.Sleep(time.Second)
	m.Run()
	stop()
	must(environment.Stop())
}

func TestShop(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Shop")
}

func newSite(name string) *Site {
	return &Site{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: SiteSpec{Bug: os.Getenv("BUG"), Config: "summer"}}
}

func reconfigure(ctx context.Context, site *Site) error {
	return shared.Patch(ctx, site, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"config":"winter"}}`)))
}

// Each wait is too brief for most faults.
var _ = Describe("a site", Ordered, func() {
	site := newSite("store")
	current := func(ctx context.Context) (*Site, error) {
		return site, shared.Get(ctx, client.ObjectKeyFromObject(site), site)
	}

	It("opens", func(ctx context.Context) {
		Expect(shared.Create(ctx, site)).To(Succeed())
		Eventually(ctx, current).WithTimeout(500 * time.Millisecond).Should(HaveField("Status.Config", "summer"))
	})

	It("gets a new configuration", func(ctx context.Context) {
		Expect(reconfigure(ctx, site)).To(Succeed())
		Eventually(func() (map[string]string, error) {
			var file corev1.ConfigMap
			err := shared.Get(ctx, client.ObjectKey{Namespace: "default", Name: "store-config"}, &file)
			return file.Data, err
		}, "500ms").Should(HaveKeyWithValue("config", "winter"))
		time.Sleep(200 * time.Millisecond)
	})

	It("closes", func(ctx context.Context) {
		Expect(shared.Delete(ctx, site)).To(Succeed())
		Eventually(func() error { _, err := current(ctx); return err }, "500ms").Should(MatchError(ContainSubstring("not found")))
	})
})

var _ = It("ends a trial", func(ctx context.Context) {
	site := newSite("stall")
	site.Spec.TrialSeconds = 2
	Expect(shared.Create(ctx, site)).To(Succeed())
	Eventually(func() ([]metav1.Condition, error) {
		err := shared.Get(ctx, client.ObjectKeyFromObject(site), site)
		return site.Status.Conditions, err
	}, "2500ms", "100ms").Should(ContainElement(HaveField("Type", "Expired")))
})

var _ = It("is broken", Label("broken"), func() {
	if os.Getenv("BROKEN") != "" {
		Fail("as asked")
	}
})

func TestExpires(t *testing.T) {
	site := newSite("plain")
	site.Spec.TrialSeconds = 2
	if err := shared.Create(t.Context(), site); err != nil {
		t.Fatal(err)
	}
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 4500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := shared.Get(ctx, client.ObjectKeyFromObject(site), site)
		return meta.IsStatusConditionTrue(site.Status.Conditions, "Expired"), err
	})
	if err != nil {
		t.Fatal("the site has not expired:", err)
	}
}

func TestReconcilesDirectly(t *testing.T) {
	reconciler := &SiteReconciler{Client: shared, Direct: shared}
	if _, err := reconciler.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(newSite("gone"))}); err != nil {
		t.Fatal(err)
	}
}
