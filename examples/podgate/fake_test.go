package main

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/reactor"
)

// The fourth way: a unit test, with the fault reactor on a fake clientset.
func TestOnAFakeClientset(t *testing.T) {
	for name, loseRetries := range map[string]bool{"retries": false, "loses-retries": true} {
		t.Run(name, func(t *testing.T) {
			g, pod := NewWithT(t), webPod()
			pod.Spec.ReadinessGates = []corev1.PodReadinessGate{gate}
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}

			clientset, set := fake.NewClientset(pod), faults.NewSet(nil, clock.RealClock{})
			reactor.Install(t.Context(), &clientset.Fake, set, reactor.Options{From: "podgate"})
			twice := outage
			twice.Times = new(2)
			g.Expect(set.Inject(twice)).To(Succeed())

			// A work queue comes back for as long as there is an error.
			reconciler, request := &registrar{clientset, loseRetries}, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(pod)}
			g.Eventually(reconciler.Reconcile).WithArguments(t.Context(), request).WithTimeout(time.Minute).Should(BeZero())

			g.Expect(set.NeverFired()).To(BeEmpty())
			pod, err := clientset.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(has(pod, registered)).To(Equal(!loseRetries))
		})
	}
}
