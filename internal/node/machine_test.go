package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/scenarios"
)

func TestKubelet(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "kubelet")
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

func parse[T any](text string) T {
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// podOf makes a pod from the inside of a spec. It has a container called main, unless the spec lists others.
func podOf(name, spec string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name)},
		Spec:       parse[corev1.PodSpec]("{" + spec + "}"),
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}
	if pod.Spec.Containers == nil {
		pod.Spec.Containers = []corev1.Container{{Name: "main"}}
	}
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range list {
			list[i].Image, list[i].TerminationMessagePath = cmp.Or(list[i].Image, "app"), corev1.TerminationMessagePathDefault
		}
	}
	return pod
}

// idleNode runs no process, so only behaviours count.
type idleNode func(*corev1.Pod, *corev1.Container, role) behaviour

func (n idleNode) choose(pod *corev1.Pod, spec *corev1.Container, role role) behaviour {
	return n(pod, spec, role)
}
func (idleNode) mount(*corev1.Pod) bool          { return true }
func (idleNode) warn(*container, string, string) {}
func (idleNode) runPreStop()                     {}
func (idleNode) terminate()                      {}
func (idleNode) end(int32) string                { return "" }

func (n idleNode) launch(_ *corev1.Pod, c *container) (life, *corev1.ContainerStateWaiting) {
	return life{process: n, passedStartup: true, passedReadiness: true, forcedReady: c.behaviour.ready}, nil
}

func rulesOf(text string) ruleSet {
	rules, err := compileRules(parse[[]scenarios.PodRule]("[" + text + "]"))
	Expect(err).NotTo(HaveOccurred())
	return rules
}

func bind(spec, rules string) *machine {
	return newMachine(podOf("p", spec), addresses{host: "10.1.0.1", pod: "10.128.0.1"}, idleNode(rulesOf(rules).choose), epoch)
}

func change(m *machine, at int, edit func(*corev1.Pod)) {
	pod := m.pod.DeepCopy()
	edit(pod)
	m.observe(pod, second(at))
}

func deletion(grace int64) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = &metav1.Time{Time: epoch}, &grace
	}
}

func isReady(status corev1.PodStatus) bool {
	ready := findCondition(status.Conditions, corev1.PodReady)
	return ready != nil && ready.Status == corev1.ConditionTrue
}

// summary gives the phase, readiness, and each container's state or exit code, with +N for restarts.
func summary(status corev1.PodStatus) string {
	words := []string{string(status.Phase), status.Reason}
	if isReady(status) {
		words = append(words, "Ready")
	}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		state := "running"
		if c.State.Waiting != nil {
			state = c.State.Waiting.Reason
		} else if c.State.Terminated != nil {
			state = fmt.Sprint(c.State.Terminated.ExitCode)
		}
		if c.RestartCount > 0 {
			state += fmt.Sprintf("+%d", c.RestartCount)
		}
		words = append(words, state)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// story lists each change from now until the given second.
func story(m *machine, until int) []string {
	var lines []string
	for last := ""; ; m.advance(m.wake()) {
		if line := summary(m.status); line != last {
			lines, last = append(lines, fmt.Sprintf("%g %s", m.now.Sub(epoch).Seconds(), line)), line
		}
		if !reached(m.wake(), second(until)) {
			return lines
		}
	}
}

var _ = DescribeTable("a pod's first minute",
	func(spec, rules string, lines ...string) { Expect(story(bind(spec, rules), 60)).To(Equal(lines)) },
	Entry("runs until stopped by default", "", "",
		"0 Pending ContainerCreating", "1 Running Ready running"),
	Entry("prefers a rule to the command", `restartPolicy: Never, containers: [{name: a, command: ["false"]}]`, "{start: 5s, run: 10s}",
		"0 Pending ContainerCreating", "5 Running Ready running", "15 Succeeded 0"),
	Entry("waits for every container", "restartPolicy: Never, containers: [{name: a}, {name: b}]", "{container: a, run: 1s, exit: 1}, {run: 4s}",
		"0 Pending ContainerCreating ContainerCreating", "1 Running Ready running running", "2 Running 1 running", "5 Failed 1 0"),
	Entry("restarts at once, then backs off", "restartPolicy: OnFailure", "{times: 3, run: 2s, exit: 1}, {run: 2s}",
		"0 Pending ContainerCreating", "1 Running Ready running", "3 Running 1",
		"4 Running Ready running+1", "6 Running CrashLoopBackOff+1",
		"16 Running Ready running+2", "18 Running CrashLoopBackOff+2",
		"38 Running Ready running+3", "40 Succeeded 0+3"),
	Entry("restarts after success under Always", "restartPolicy: Always", "{times: 1, run: 2s}",
		"0 Pending ContainerCreating", "1 Running Ready running", "3 Running 0", "4 Running Ready running+1"),
	Entry("obeys a container's restart rules", `restartPolicy: Always, containers: [{name: a, restartPolicy: Never,
		restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]}]`, "{times: 1, run: 1s, exit: 42}, {run: 1s, exit: 1}",
		"0 Pending ContainerCreating", "1 Running Ready running", "2 Running 42", "3 Running Ready running+1", "4 Failed 1+1"),
	Entry("fails with an init container", "restartPolicy: Never, initContainers: [{name: i}]", "{container: i, exit: 2, run: 0s}",
		"0 Pending PodInitializing PodInitializing", "1 Failed 2 PodInitializing"),
	Entry("stops a sidecar last, and ignores its exit code", "restartPolicy: Never, initContainers: [{name: s, restartPolicy: Always}]",
		"{container: s, onTerm: {after: 3s}}, {run: 5s}",
		"0 Pending PodInitializing PodInitializing", "1 Running Ready running running", "6 Running running 0", "9 Succeeded 143 0"),
	Entry("retries a pull", "", "{times: 2, pull: fail}",
		"0 Pending ContainerCreating", "1 Pending ErrImagePull", "2 Pending ImagePullBackOff",
		"11 Pending ErrImagePull", "12 Pending ImagePullBackOff", "31 Running Ready running"),
	Entry("never becomes ready", "", "{ready: false}",
		"0 Pending ContainerCreating", "1 Running running"),
	Entry("fails at its deadline, whatever the exit code", "activeDeadlineSeconds: 10", "{onTerm: {after: 2s, exit: 0}}",
		"0 Pending ContainerCreating", "1 Running Ready running", "10 Running running", "12 Failed DeadlineExceeded 0"),
)

var _ = DescribeTable("a pod deleted after 10 seconds",
	func(spec, rules string, grace int, end string) {
		m := bind(spec, rules)
		change(m, 10, deletion(int64(grace)))
		lines := story(m, 100)
		Expect(lines[len(lines)-1]).To(Equal(end))
	},
	Entry("exits with 143", "", "", 30, "10 Failed 143"),
	Entry("can succeed", "", "{onTerm: {after: 5s, exit: 0}}", 30, "15 Succeeded 0"),
	Entry("is killed when its grace period ends", "", "{onTerm: ignore}", 30, "40 Failed 137"),
	Entry("always gets two seconds", "", "{onTerm: ignore}", 0, "12 Failed 137"),
	Entry("can finish by itself meanwhile", "", "{run: 14s, onTerm: ignore}", 30, "15 Succeeded 0"),
	Entry("fails if it never started", "", "{pull: fail}", 30, "10 Failed 137"),
	Entry("is not restarted", "restartPolicy: Always", "{run: 1s, exit: 1}", 30, "10 Failed 1+1"),
)

var _ = Describe("a running pod", func() {
	It("is ready only while its gates are open", func() {
		m := bind("readinessGates: [{conditionType: gate}]", "")
		m.advance(second(5))
		Expect(findCondition(m.status.Conditions, corev1.PodReady).Reason).To(Equal("ReadinessGatesNotReady"))
		change(m, 8, func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: "gate", Status: corev1.ConditionTrue}}
		})
		Expect(isReady(m.status)).To(BeTrue())
		Expect(findCondition(m.status.Conditions, corev1.PodReady).LastTransitionTime.Time).To(Equal(second(8)))
		Expect(findCondition(m.status.Conditions, corev1.ContainersReady).LastTransitionTime.Time).To(Equal(second(1)))
	})

	It("restarts for a new image without being reported as terminated", func() {
		m := bind("restartPolicy: Never", "")
		change(m, 10, func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "v2" })
		Expect(story(m, 60)).To(Equal([]string{"10 Running ContainerCreating", "11 Running Ready running+1"}))
		Expect(m.status.ContainerStatuses[0].Image).To(Equal("v2"))
	})

	It("obeys a second deletion with less grace", func() {
		m := bind("", "{onTerm: ignore}")
		change(m, 10, deletion(300))
		change(m, 12, deletion(5))
		Expect(story(m, 400)).To(ContainElement("15 Failed 137"))
	})

	It("stops when someone else fails it", func() {
		m := bind("", "{onTerm: {after: 2s, exit: 0}}")
		change(m, 10, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed })
		Expect(story(m, 60)).To(Equal([]string{"10 Failed running", "12 Failed 0"}))
	})

	It("backs off for at most five minutes, and forgets that after ten", func() {
		m := bind("", "{times: 8, run: 0s}, {times: 1, run: 11m}")
		lines := story(m, 3600)
		Expect(lines[len(lines)-4:]).To(Equal([]string{
			"612 Running CrashLoopBackOff+7", "912 Running Ready running+8", "1572 Running 0+8", "1573 Running Ready running+9",
		}))
	})
})
