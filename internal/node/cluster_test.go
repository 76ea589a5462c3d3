package node

import (
	"fmt"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/scenarios"
)

var (
	podResource  = corev1.SchemeGroupVersion.WithResource("pods")
	nodeResource = corev1.SchemeGroupVersion.WithResource("nodes")
)

// cluster is kubelets on a fake clientset. Tests write through its tracker, so every recorded action is a kubelet's.
type cluster struct {
	*WithT
	*Kubelets
	api   *fake.Clientset
	notes chan string
	began time.Time
	// watches receives each watch that is opened.
	watches chan watch.Interface
	// refuse, while set, can answer any request but a watch with an error.
	refuse atomic.Pointer[func(clienttesting.Action) error]
}

// inCluster runs test with one node, called node. The bubble tells when the kubelets have nothing left to do, and
// fails the test if they leak a goroutine.
func inCluster(t *testing.T, rules string, test func(*testing.T, *cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{WithT: NewWithT(t), api: fake.NewSimpleClientset(), notes: make(chan string, 100)}
		time.Sleep(time.Until(epoch))
		c.api.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			var err error
			if refuse := c.refuse.Load(); refuse != nil {
				err = (*refuse)(action)
			}
			return err != nil, nil, err
		})
		c.watches = make(chan watch.Interface, 100)
		c.api.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
			opened, err := c.api.Tracker().Watch(action.GetResource(), "")
			c.watches <- opened
			return true, opened, err
		})
		c.Kubelets = New(Options{
			Client: c.api, Clock: clock.RealClock{}, Unmodelled: func(note string) { c.notes <- note },
			Nodes: netip.MustParseAddr("10.1.0.0"), Pods: netip.MustParseAddr("10.128.0.0"),
		})
		c.Expect(c.Start(t.Context())).To(Succeed())
		c.Expect(c.SetRules(t.Context(), parse[[]scenarios.PodRule]("["+rules+"]"))).To(Succeed())
		c.Expect(c.Register(t.Context(), []scenarios.NodeGroup{{Name: "node"}})).To(Succeed())
		synctest.Wait()
		c.began = time.Now()
		test(t, c)
	})
}

func (c *cluster) pass(seconds int) {
	time.Sleep(time.Duration(seconds) * time.Second)
	synctest.Wait()
}

// add stores an object that is written in YAML.
func add[T any, P interface {
	*T
	runtime.Object
}](c *cluster, text string) {
	c.Expect(c.api.Tracker().Add(P(new(parse[T](text))))).To(Succeed())
	synctest.Wait()
}

// story lists each change of a pod, second by second.
func (c *cluster) story(name string, seconds int) (lines []string) {
	for last, end := "", time.Since(c.began)+time.Duration(seconds)*time.Second; time.Since(c.began) <= end; c.pass(1) {
		if line := c.summary(name); line != last {
			lines, last = append(lines, fmt.Sprintf("%g %s", time.Since(c.began).Seconds(), line)), line
		}
	}
	return lines
}

// warnings lists the reason and the message of each Event.
func (c *cluster) warnings() (lines []string) {
	list, err := c.api.Tracker().List(corev1.SchemeGroupVersion.WithResource("events"), corev1.SchemeGroupVersion.WithKind("Event"), "")
	c.Expect(err).NotTo(HaveOccurred())
	for _, event := range list.(*corev1.EventList).Items {
		lines = append(lines, event.Reason+": "+event.Message)
	}
	return lines
}

func (c *cluster) bind(name, spec string) {
	pod := podOf(name, spec)
	if pod.Spec.NodeName == "" {
		pod.Spec.NodeName = "node"
	}
	c.Expect(c.api.Tracker().Add(pod)).To(Succeed())
	synctest.Wait()
}

func (c *cluster) pod(name string) *corev1.Pod {
	object, err := c.api.Tracker().Get(podResource, "default", name)
	c.Expect(err).NotTo(HaveOccurred())
	return object.(*corev1.Pod)
}

func (c *cluster) summary(name string) string { return summary(c.pod(name).Status) }

func (c *cluster) edit(name string, edit func(*corev1.Pod)) {
	pod := c.pod(name)
	edit(pod)
	c.Expect(c.api.Tracker().Update(podResource, pod, "default")).To(Succeed())
	synctest.Wait()
}

func (c *cluster) storedNode(name string) *corev1.Node {
	object, err := c.api.Tracker().Get(nodeResource, "", name)
	c.Expect(err).NotTo(HaveOccurred())
	return object.(*corev1.Node)
}

func (c *cluster) editNode(name string, edit func(*corev1.Node)) {
	node := c.storedNode(name)
	edit(node)
	c.Expect(c.api.Tracker().Update(nodeResource, node, "")).To(Succeed())
	synctest.Wait()
}

// renewed is how long after the start a node's lease was last renewed.
func (c *cluster) renewed(t *testing.T, name string) time.Duration {
	lease, err := c.api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(t.Context(), name, metav1.GetOptions{})
	c.Expect(err).NotTo(HaveOccurred())
	return lease.Spec.RenewTime.Sub(c.began)
}

// requests counts the requests made since it was last called.
func (c *cluster) requests() map[string]int {
	counts := map[string]int{}
	for _, action := range c.api.Actions() {
		counts[action.GetVerb()+" "+action.GetResource().Resource]++
	}
	c.api.ClearActions()
	return counts
}
