package node

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lockstep/lockstep/scenarios"
)

func readyCondition(status corev1.ConditionStatus) OmegaMatcher {
	return ContainElement(SatisfyAll(HaveField("Type", corev1.NodeReady), HaveField("Status", status)))
}

func TestRegisterWaitsForTheNotReadyTaintToGo(t *testing.T) {
	inCluster(t, "", func(t *testing.T, c *cluster) {
		groups := parse[[]scenarios.NodeGroup](`[{name: gpu, count: 2, labels: {a: b}, allocatable: {cpu: 8},
			taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}]`)
		result := make(chan error, 1)
		go func() { result <- c.Register(t.Context(), groups) }()
		for _, name := range groups[0].Names() {
			c.pass(1)
			c.Expect(result).NotTo(Receive())
			c.editNode(name, func(node *corev1.Node) { node.Spec.Taints = nil })
		}
		c.Expect(<-result).To(Succeed())

		node := c.storedNode("gpu-1")
		c.Expect(node.Labels).To(SatisfyAll(HaveKeyWithValue("a", "b"), HaveKeyWithValue(corev1.LabelHostname, "gpu-1")))
		c.Expect(node.Status.Conditions).To(readyCondition(corev1.ConditionTrue))
		c.Expect(node.Status.Capacity.Cpu().Value()).To(BeEquivalentTo(8))
		c.Expect(node.Status.Allocatable.Pods().Value()).To(BeEquivalentTo(110))

		groups[0].Name = "stuck"
		go func() { result <- c.Register(t.Context(), groups) }()
		c.pass(120)
		c.Expect(<-result).To(MatchError(SatisfyAll(ContainSubstring("kube-controller-manager"), ContainSubstring(`"stuck-0"`))))
	})
}

func TestANodeHasAKubeletWhileItExists(t *testing.T) {
	inCluster(t, "", func(t *testing.T, c *cluster) {
		c.bind("p", "nodeName: late")
		c.pass(5)
		c.Expect(c.summary("p")).To(Equal("Pending"))
		c.Expect(c.SetNodeState(t.Context(), "late", scenarios.NodeDown)).To(MatchError(`there is no node "late"`))

		c.Expect(c.api.Tracker().Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "late"}})).To(Succeed())
		c.pass(1)
		c.Expect(c.storedNode("late").Status.Conditions).To(readyCondition(corev1.ConditionTrue))
		c.Expect(c.storedNode("late").Labels).To(HaveKeyWithValue(corev1.LabelHostname, "late"))
		c.Expect(c.summary("p")).To(Equal("Running Ready running"))

		c.Expect(c.api.Tracker().Delete(nodeResource, "", "late")).To(Succeed())
		c.pass(60)
		c.Expect(c.renewed(t, "late")).To(Equal(5 * time.Second))
	})
}

func TestAnIdleKubeletOnlySendsHeartbeats(t *testing.T) {
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		c.bind("p", "")
		c.pass(1)
		c.requests()
		c.pass(600)
		c.Expect(c.requests()).To(Equal(map[string]int{"update leases": 60, "patch nodes": 2}))
	})
}

func TestANodeThatWasDownCatchesUp(t *testing.T) {
	inCluster(t, "{where: self.metadata.name == 'short', run: 20s}", func(t *testing.T, c *cluster) {
		c.bind("short", "restartPolicy: Never")
		c.bind("long", "")
		c.pass(5)
		c.Expect(c.SetNodeState(t.Context(), "node", scenarios.NodeDown)).To(Succeed())
		c.requests()
		c.bind("new", "")
		c.pass(60)
		c.editNode("node", func(node *corev1.Node) { node.Status.Conditions[3].Status = corev1.ConditionUnknown })
		c.edit("long", func(pod *corev1.Pod) {
			findCondition(pod.Status.Conditions, corev1.PodReady).Status = corev1.ConditionFalse
		})
		c.Expect(c.requests()).To(BeEmpty())

		c.Expect(c.SetNodeState(t.Context(), "node", scenarios.NodeUp)).To(Succeed())
		c.pass(0)
		c.Expect(c.renewed(t, "node")).To(Equal(65 * time.Second))
		c.Expect(c.storedNode("node").Status.Conditions).To(readyCondition(corev1.ConditionTrue))
		c.Expect(c.summary("long")).To(Equal("Running Ready running"))
		c.Expect(c.summary("new")).To(Equal("Pending ContainerCreating"))
		c.Expect(c.pod("short").Status.ContainerStatuses[0].State.Terminated.FinishedAt.Time).To(BeTemporally("==", second(21)))
	})
}

func TestFailedWritesAreRetried(t *testing.T) {
	for name, failure := range map[string]error{
		"outage":   errors.New("connection refused"),
		"conflict": apierrors.NewConflict(podResource.GroupResource(), "p", errors.New("modified")),
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, "{run: 5s}", func(t *testing.T, c *cluster) {
				c.bind("p", "restartPolicy: Never")
				c.pass(1)
				c.refuse.Store(new(func(action clienttesting.Action) error {
					if name == "conflict" && action.GetVerb() == "get" {
						return nil
					}
					return failure
				}))
				c.pass(30)
				c.Expect(c.summary("p")).To(Equal("Running Ready running"))
				c.refuse.Store(nil)
				c.pass(10)
				c.Expect(c.summary("p")).To(Equal("Succeeded 0"))
				c.Expect(c.renewed(t, "node")).To(BeNumerically(">", 31*time.Second))
			})
		})
	}
}

func TestAPodIsTerminalBeforeItIsRemoved(t *testing.T) {
	inCluster(t, "{onTerm: ignore}", func(_ *testing.T, c *cluster) {
		c.bind("p", "")
		c.pass(1)
		var last *corev1.Pod
		var options metav1.DeleteOptions
		c.refuse.Store(new(func(action clienttesting.Action) error {
			if request, ok := action.(clienttesting.DeleteAction); ok {
				last, options = c.pod("p"), request.GetDeleteOptions()
			}
			return nil
		}))
		c.edit("p", func(pod *corev1.Pod) {
			deletion(30)(pod)
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget})
		})
		c.pass(29)
		c.Expect(last).To(BeNil())
		c.pass(1)
		c.Expect(summary(last.Status)).To(Equal("Failed 137"))
		c.Expect(findCondition(last.Status.Conditions, corev1.DisruptionTarget)).NotTo(BeNil())
		c.Expect(options.GracePeriodSeconds).To(HaveValue(BeZero()))
		c.Expect(options.Preconditions.UID).To(HaveValue(BeEquivalentTo("p")))
	})
}

func TestAPodThatWasReplacedUnseenStartsAfresh(t *testing.T) {
	inCluster(t, "{run: 1s}", func(_ *testing.T, c *cluster) {
		c.bind("p", "restartPolicy: Never")
		c.pass(2)
		c.edit("p", func(pod *corev1.Pod) { pod.UID, pod.Status = "successor", corev1.PodStatus{Phase: corev1.PodPending} })
		c.Expect(c.summary("p")).To(Equal("Pending ContainerCreating"))
	})
}

func TestExitIsReportedBeforeItReturns(t *testing.T) {
	inCluster(t, "", func(t *testing.T, c *cluster) {
		name := types.NamespacedName{Namespace: "default", Name: "p"}
		c.bind("p", "restartPolicy: Never")
		c.Expect(c.Exit(t.Context(), name, 42)).To(MatchError("pod default/p has no running container"))
		c.pass(1)
		c.Expect(c.Exit(t.Context(), name, 42)).To(Succeed())
		c.Expect(c.summary("p")).To(Equal("Failed 42"))
	})
}

func TestPodsThatDoNotBelongAreRejected(t *testing.T) {
	inCluster(t, "{run: 1s}", func(_ *testing.T, c *cluster) {
		const large = "restartPolicy: Never, containers: [{name: a, resources: {requests: {cpu: 3}}}]"
		c.bind("first", large)
		c.bind("second", large)
		c.Expect(c.summary("second")).To(Equal("Failed OutOfcpu"))
		c.Expect(c.pod("second").Status.Message).To(HaveSuffix("cpu, requested: 3000, used: 3000, capacity: 4000"))
		c.pass(2)
		c.bind("third", large)
		c.Expect(c.summary("third")).To(Equal("Pending ContainerCreating"))

		c.bind("elsewhere", "nodeSelector: {zone: b}")
		c.Expect(c.summary("elsewhere")).To(Equal("Failed NodeAffinity"))

		c.editNode("node", func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: "drain", Effect: corev1.TaintEffectNoExecute}}
		})
		c.bind("intolerant", "")
		c.bind("tolerant", "tolerations: [{operator: Exists}]")
		c.Expect(c.summary("intolerant")).To(Equal("Failed TaintToleration"))
		c.Expect(c.summary("tolerant")).To(Equal("Pending ContainerCreating"))
	})
}

func TestALabelThatTheWatchHasNotBroughtStillAdmits(t *testing.T) {
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		labelled := c.storedNode("node")
		labelled.Labels["zone"] = "b"
		c.api.PrependReactor("get", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) { return true, labelled, nil })
		c.bind("p", "nodeSelector: {zone: b}")
		c.Expect(c.summary("p")).To(Equal("Pending ContainerCreating"))
	})
}

func TestWatchesResumeAfterTheAPIServerRestarts(t *testing.T) {
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		c.bind("old", "")
		c.pass(1)
		c.refuse.Store(new(func(clienttesting.Action) error { return errors.New("connection refused") }))
		for len(c.watches) > 0 {
			(<-c.watches).(*watch.RaceFreeFakeWatcher).Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		}
		synctest.Wait()
		c.bind("new", "")
		c.edit("old", deletion(0))
		c.Expect(c.summary("new")).To(Equal("Pending"))

		c.refuse.Store(nil)
		c.pass(120) // informers back off
		c.Expect(c.summary("new")).To(Equal("Running Ready running"))
		c.Expect(c.summary("old")).To(Equal("Failed 143"))
	})
}

func TestANodeReportsNotReadyAndKeepsItsLease(t *testing.T) {
	inCluster(t, "", func(t *testing.T, c *cluster) {
		c.Expect(c.SetNodeState(t.Context(), "node", scenarios.NodeNotReady)).To(Succeed())
		c.pass(60)
		c.Expect(c.storedNode("node").Status.Conditions).To(readyCondition(corev1.ConditionFalse))
		c.Expect(c.renewed(t, "node")).To(Equal(time.Minute))
		c.Expect(c.SetNodeState(t.Context(), "node", scenarios.NodeUp)).To(Succeed())
		c.pass(0)
		c.Expect(c.storedNode("node").Status.Conditions).To(readyCondition(corev1.ConditionTrue))
	})
}

func TestAHostPortIsTakenForOneAddressAndProtocol(t *testing.T) {
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		for _, port := range [][3]string{
			{"first", "hostIP: 10.1.0.1, protocol: TCP", "Pending ContainerCreating"},
			{"udp", "protocol: UDP", "Pending ContainerCreating"},
			{"other-address", "hostIP: 127.0.0.1, protocol: TCP", "Pending ContainerCreating"},
			{"every-address", "protocol: TCP", "Failed NodePorts"},
		} {
			c.bind(port[0], "containers: [{name: a, ports: [{hostPort: 80, "+port[1]+"}]}]")
			c.Expect(c.summary(port[0])).To(Equal(port[2]), port[0])
		}
	})
}

func TestAResizeWaitsForRoom(t *testing.T) {
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		const spec = "containers: [{name: a, resources: {requests: {cpu: 2}}, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]"
		c.bind("p", spec)
		c.bind("neighbour", spec)
		c.pass(1)
		for _, ask := range [][2]string{{"5", "Infeasible"}, {"3", "Deferred"}} {
			c.edit("p", func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests["cpu"] = resource.MustParse(ask[0]) })
			c.Expect(findCondition(c.pod("p").Status.Conditions, corev1.PodResizePending)).To(HaveField("Reason", ask[1]))
			c.Expect(c.pod("p").Status.ContainerStatuses[0].Resources.Requests.Cpu().Value()).To(BeEquivalentTo(2))
		}
		c.edit("neighbour", deletion(30))
		c.pass(1)
		c.Expect(findCondition(c.pod("p").Status.Conditions, corev1.PodResizePending)).To(BeNil())
		c.Expect(c.pod("p").Status.ContainerStatuses[0].Resources.Requests.Cpu().Value()).To(BeEquivalentTo(3))
		c.Expect(c.summary("p")).To(Equal("Running Ready running+1"))
	})
}
