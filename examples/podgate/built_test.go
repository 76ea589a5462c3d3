package main

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/scenarios"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/sim/simtest"
	"github.com/lockstep/lockstep/sim/simtest/step"
)

// outage is the same rule in a scenario, in envtest and on a fake clientset.
var outage = faults.Fault{
	Name:    "outage",
	Request: &faults.RequestMatcher{From: "podgate", Verb: "patch", Resource: "pods/status"},
	Do:      faults.Error, Code: 500,
}

func webPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Labels: map[string]string{"example.com/gated": "true"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "nginx"}}},
	}
}

func statusOutage(args ...string) scenarios.Scenario {
	return scenarios.Scenario{
		Name:        "status-outage",
		Controllers: []scenarios.ControllerUse{{Use: "./controller.yaml", Args: args}},
		Steps: []scenarios.Step{
			step.Inject(outage),
			step.Apply(webPod()),
			step.AwaitFault("outage"),
			step.Sleep(3 * time.Second),
			step.Heal("outage"),
			step.Await("ready", step.Condition("pod/web", "Ready"), 30*time.Second),
		},
	}
}

// The second way: a scenario built in Go, and matchers that read its result.
func TestBuiltInGo(t *testing.T) {
	runner := simtest.New(t, sim.Options{})

	t.Run("retries", func(t *testing.T) {
		g, result := NewWithT(t), runner.Play(t, statusOutage())
		g.Expect(result).To(simtest.Pass())
		g.Expect(result).To(simtest.Reach("pod/web", "Ready").Within(5 * time.Second).OfTheHeal())
	})
	t.Run("loses-retries", func(t *testing.T) {
		g, result := NewWithT(t), runner.Play(t, statusOutage("--lose-retries"))
		g.Expect(result).To(simtest.FailAt("ready"))
		g.Expect(result).To(simtest.Reach("pod/web", "Ready=False"))
	})
}
