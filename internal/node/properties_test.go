package node

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

// A fixed seed keeps the suite repeatable. -rapid.seed on the command line overrides it.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

var (
	durations  = rapid.SampledFrom([]time.Duration{0, time.Second, 7 * time.Second, time.Minute, forever})
	codes      = rapid.Int32Range(0, 1)
	behaviours = rapid.Custom(func(t *rapid.T) behaviour {
		return behaviour{
			start:     seconds(rapid.Int64Range(0, 5).Draw(t, "start")),
			pullFails: rapid.IntRange(0, 9).Draw(t, "pull") == 9,
			ready:     rapid.Ptr(rapid.Bool(), true).Draw(t, "ready"),
			run:       durations.Draw(t, "run"),
			exit:      codes.Draw(t, "exit"),
			termAfter: durations.Draw(t, "termAfter"),
			termExit:  codes.Draw(t, "termExit"),
		}
	})
)

// anyMachine returns a maker of identical machines.
func anyMachine(t *rapid.T) func() *machine {
	pod := podOf("p", "restartPolicy: "+rapid.SampledFrom([]string{"Never", "OnFailure", "Always"}).Draw(t, "policy"))
	for i, isSidecar := range rapid.SliceOfN(rapid.Bool(), 0, 3).Draw(t, "sidecars") {
		spec := corev1.Container{Name: fmt.Sprint("init-", i)}
		if isSidecar {
			spec.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, spec)
	}
	if rapid.Bool().Draw(t, "second container") {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "other"})
	}
	pod.Spec.ActiveDeadlineSeconds = rapid.Ptr(rapid.Int64Range(1, 200), true).Draw(t, "deadline")
	plan := rapid.SliceOfN(behaviours, 1, 6).Draw(t, "behaviours")
	return func() *machine {
		starts := 0
		return newMachine(pod, addresses{}, idleNode(func(*corev1.Pod, *corev1.Container, role) behaviour {
			starts++
			return plan[starts%len(plan)]
		}), epoch)
	}
}

func TestALateKubeletReportsWhatAPunctualOneWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		build := anyMachine(t)
		punctual, late := build(), build()
		for at := range 120 {
			punctual.observe(punctual.pod, second(at))
		}
		late.advance(second(119))
		NewGomegaWithT(t).Expect(late.status).To(Equal(punctual.status))
	})
}

func TestEveryPodMovesForwardAndEndsWithinItsGracePeriod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomegaWithT(t)
		m := anyMachine(t)()
		moment := rapid.IntRange(0, 100)
		deleted, exited, replaced := moment.Draw(t, "deleted"), moment.Draw(t, "exited"), moment.Draw(t, "replaced")
		grace := rapid.IntRange(0, 40).Draw(t, "grace")
		for at := 0; at <= deleted+grace+2; at++ {
			before := m.status
			switch at {
			case deleted:
				change(m, at, deletion(int64(grace)))
			case exited:
				m.exit(1, second(at))
			case replaced:
				change(m, at, func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "v2" })
			default:
				m.advance(second(at))
			}
			expectLegalChange(g, m.pod, before, m.status)
		}
		g.Expect(m.status.Phase).To(BeElementOf(corev1.PodSucceeded, corev1.PodFailed))
		g.Expect(m.wake()).To(BeZero())
	})
}

func expectLegalChange(g Gomega, pod *corev1.Pod, before, after corev1.PodStatus) {
	if terminal(before.Phase) {
		g.Expect(after).To(Equal(before), "a finished pod changed")
	}
	if before.Phase == corev1.PodRunning {
		g.Expect(after.Phase).NotTo(Equal(corev1.PodPending))
	}
	if after.Phase != corev1.PodRunning {
		g.Expect(isReady(after)).To(BeFalse())
	}
	old := slices.Concat(before.InitContainerStatuses, before.ContainerStatuses)
	for i, c := range slices.Concat(after.InitContainerStatuses, after.ContainerStatuses) {
		g.Expect(c.RestartCount).To(BeNumerically(">=", old[i].RestartCount))
		g.Expect(terminal(after.Phase) && c.State.Running != nil).To(BeFalse(), "a finished pod has a running container")
		// The API server refuses a status that brings back a container which its policy does not restart.
		if ended := old[i].State.Terminated; ended != nil && c.State.Terminated == nil && i >= len(pod.Spec.InitContainers) {
			policy := pod.Spec.RestartPolicy
			g.Expect(policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && ended.ExitCode != 0).To(BeTrue())
		}
	}
}
