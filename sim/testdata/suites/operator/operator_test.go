package operator

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Operator")
}

var (
	config *rest.Config
	// shared is the reconciler's client too.
	shared client.Client
)

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	environment := &envtest.Environment{DownloadBinaryAssets: true, DownloadBinaryAssetsVersion: os.Getenv("ASSETS_VERSION")}
	hooks := &environment.WebhookInstallOptions
	hooks.ValidatingWebhooks = []*admissionv1.ValidatingWebhookConfiguration{{
		TypeMeta:   metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: "pods"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "pods.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: new("/validate")}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}}
	var err error
	config, err = environment.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(environment.Stop)
	shared, err = client.New(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())

	server := webhook.NewServer(webhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir})
	server.Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		return admission.ValidationResponse(r.Name != "forbidden", "that name is taken")
	})})
	manager, err := ctrl.NewManager(config, ctrl.Options{WebhookServer: server})
	Expect(err).NotTo(HaveOccurred())
	manager.GetWebhookServer()
	Expect(ctrl.NewControllerManagedBy(manager).For(&corev1.Pod{}).Complete(&PodReconciler{shared})).To(Succeed())
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	go func() {
		defer GinkgoRecover()
		Expect(manager.Start(ctx)).To(Succeed())
	}()
	time.Sleep(time.Second)
})

func create(ctx context.Context, name, settings string) (*corev1.Pod, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Annotations: map[string]string{"settings": settings}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "busybox"}}},
	}
	return pod, shared.Create(ctx, pod) // site: spec
}

func prepare(ctx context.Context, settings string) {
	pod, err := create(ctx, "web-"+rand.String(8), settings)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func(ctx context.Context) error { return shared.Delete(ctx, pod) })
	Eventually(func() ([]corev1.PodCondition, error) {
		err := shared.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		return pod.Status.Conditions, err
	}, 10*time.Second, 250*time.Millisecond).ShouldNot(BeEmpty())
}

var _ = It("prepares a pod", func(ctx context.Context) { prepare(ctx, "first") })

var _ = It("prepares a pod with any settings", func(ctx context.Context) { prepare(ctx, os.Getenv("SETTINGS")+"second") })

var _ = It("refuses a name", func(ctx context.Context) {
	_, err := create(ctx, "forbidden", "")
	Expect(err).To(MatchError(ContainSubstring("that name is taken")))
})

var _ = It("reconciles a pod that is gone", func(ctx context.Context) {
	Expect((&PodReconciler{shared}).Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "default", Name: "gone"}})).To(BeZero())
})

var _ = It("refuses the user of another cluster", func(ctx context.Context) {
	other := &envtest.Environment{}
	foreign, err := other.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(other.Stop)
	foreign.Host, foreign.CAData = config.Host, config.CAData
	stranger, err := client.New(foreign, client.Options{Mapper: shared.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	Expect(stranger.List(ctx, &corev1.PodList{})).To(MatchError("Unauthorized"))
}, Label("stranger"))

var _ = It("prints a password", func(ctx context.Context) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "database"}, StringData: map[string]string{"password": password}}
	Expect(shared.Create(ctx, secret)).To(Succeed())
	fmt.Println("connecting with", password)
})

const password = "made-up-password"

var attempts int

var _ = It("passes on a retry", FlakeAttempts(2), func() {
	attempts++
	Expect(attempts).To(Equal(2), "with %s", password)
})
