// Package environments starts two control planes, as the suites of multi-cluster controllers do.
package environments

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

var first, second envtest.Environment

func TestMain(m *testing.M) {
	second.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "10.77.0.0/24")
	for _, environment := range []*envtest.Environment{&first, &second} {
		must(environment.Start())
		defer func() { must(0, environment.Stop()) }()
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheyShareNothing(t *testing.T) {
	wanted := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "generated-"}}
	made := must(kubernetes.NewForConfigOrDie(first.Config).CoreV1().ConfigMaps("default").Create(t.Context(), wanted, metav1.CreateOptions{}))
	t.Log(made.Name)
	_, err := kubernetes.NewForConfigOrDie(second.Config).CoreV1().ConfigMaps("default").Get(t.Context(), made.Name, metav1.GetOptions{})
	if !errors.IsNotFound(err) {
		t.Errorf("the second API server says %v", err)
	}
}

func TestFlagsArrive(t *testing.T) {
	wanted := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	service := must(kubernetes.NewForConfigOrDie(second.Config).CoreV1().Services("default").Create(t.Context(), wanted, metav1.CreateOptions{}))
	if !strings.HasPrefix(service.Spec.ClusterIP, "10.77.0.") {
		t.Errorf("the Service has %s", service.Spec.ClusterIP)
	}
}

func TestUsersHaveNoRights(t *testing.T) {
	user := must(first.AddUser(envtest.User{Name: "guest"}, nil))
	_, err := kubernetes.NewForConfigOrDie(user.Config()).CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
	if !errors.IsForbidden(err) {
		t.Errorf("listing Secrets: %v", err)
	}
}
