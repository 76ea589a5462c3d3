package reactor_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/reactor"
)

func TestReactor(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "reactor")
}

func ExampleInstall() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client, clock := fake.NewClientset(), clocktesting.NewFakeClock(time.Now())
	set := faults.NewSet(nil, clock)
	reactor.Install(ctx, &client.Fake, set, reactor.Options{})

	_ = set.Inject(faults.Fault{
		Name: "outage", Request: &faults.RequestMatcher{Resource: "pods"},
		Do: faults.Error, Code: 503, For: &metav1.Duration{Duration: time.Minute},
	})
	_, err := client.CoreV1().Pods("default").List(ctx, metav1.ListOptions{})
	fmt.Println(err)
	clock.Step(time.Minute)
	_, err = client.CoreV1().Pods("default").List(ctx, metav1.ListOptions{})
	fmt.Println(err)
	// Output:
	// injected by fault "outage"
	// <nil>
}

var _ = Describe("a fake clientset", func() {
	var (
		ctx     context.Context
		stop    context.CancelFunc
		clock   *clocktesting.FakeClock
		set     *faults.Set
		pods    corev1client.PodInterface
		crashes int
	)
	BeforeEach(func() {
		ctx, stop = context.WithCancel(context.Background())
		DeferCleanup(stop)
		client := fake.NewClientset()
		clock, crashes, pods = clocktesting.NewFakeClock(time.Unix(0, 0)), 0, client.CoreV1().Pods("default")
		set = faults.NewSet(nil, clock)
		reactor.Install(ctx, &client.Fake, set, reactor.Options{From: "widget", Timeout: 30 * time.Second, Crash: func() { crashes++ }})
	})
	inject := func(text string) {
		fault := faults.Fault{Name: "f"}
		Expect(yaml.UnmarshalStrict([]byte(text), &fault)).To(Succeed())
		Expect(set.Inject(fault)).To(Succeed())
	}
	create := func(name string) error {
		_, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		return err
	}
	startCreate := func() <-chan error {
		done := make(chan error, 1)
		go func() { done <- create("a") }()
		Expect(set.WaitFired(ctx, "f")).To(Succeed())
		return done
	}
	exists := func() bool {
		_, err := pods.Get(ctx, "a", metav1.GetOptions{})
		return err == nil
	}
	pass := func(d time.Duration) {
		Eventually(clock.HasWaiters).Should(BeTrue())
		clock.Step(d)
	}
	events := func() <-chan watch.Event {
		w, err := pods.Watch(ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(w.Stop)
		return w.ResultChan()
	}

	DescribeTable("fails a call", func(do string, fail OmegaMatcher, takesEffect bool, wantCrashes int) {
		inject(`{request: {from: widget, verb: create, where: 'body.metadata.name == "a"'}, do: ` + do + `}`)
		Expect(create("b")).To(Succeed())
		Expect(create("a")).To(fail)
		Expect(exists()).To(Equal(takesEffect))
		Expect(crashes).To(Equal(wantCrashes))
	},
		Entry("refuse", "refuse", MatchError(utilnet.IsConnectionRefused, "refused"), false, 0),
		Entry("error", "error, code: 429", MatchError(apierrors.IsTooManyRequests, "429"), false, 0),
		Entry("lose-response", "lose-response", MatchError(io.ErrUnexpectedEOF), true, 0),
		Entry("crash", "crash", MatchError(faults.ErrCrashed), true, 1),
	)

	DescribeTable("makes a call wait, and no other", func(do string, early bool, end OmegaMatcher) {
		inject(`{request: {verb: create}, do: ` + do + `}`)
		done := startCreate()
		Expect(exists()).To(Equal(early))
		pass(29 * time.Second)
		Expect(done).NotTo(Receive())
		pass(time.Second)
		Eventually(done).Should(Receive(end))
	},
		Entry("delay", "delay, by: 30s", false, Succeed()),
		Entry("hold-request", "hold-request, for: 30s", false, Succeed()),
		Entry("hold-response", "hold-response, for: 30s", true, Succeed()),
	)

	It("times a call out on the clock", func() {
		inject(`{request: {}, do: timeout}`)
		done := startCreate()
		Eventually(func() <-chan error { clock.Step(10 * time.Second); return done }).Should(Receive(MatchError(context.DeadlineExceeded)))
		Expect(clock.Since(time.Unix(0, 0))).To(BeNumerically(">=", 30*time.Second))
	})

	It("lets go of held calls when its context ends", func() {
		inject(`{request: {}, do: hold-request}`)
		done := startCreate()
		stop()
		Eventually(done).Should(Receive(MatchError(context.Canceled)))
	})

	It("makes writes with a precondition conflict", func() {
		Expect(create("a")).To(Succeed())
		inject(`{request: {}, do: conflict}`)
		conflict := MatchError(apierrors.IsConflict, "Conflict")
		patch := func(kind types.PatchType, text string) (*corev1.Pod, error) {
			return pods.Patch(ctx, "a", kind, []byte(text), metav1.PatchOptions{})
		}
		Expect(errorOf(pods.Update(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, metav1.UpdateOptions{}))).To(conflict)
		Expect(errorOf(patch(types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`))).To(conflict)
		Expect(errorOf(patch(types.JSONPatchType, `[{"op":"replace","path":"/metadata/resourceVersion","value":"1"}]`))).To(conflict)
		Expect(patch(types.MergePatchType, `{}`)).To(HaveField("Annotations", BeEmpty()))
	})

	DescribeTable("holds events back, in order", func(do string) {
		got := events()
		inject(`{watch: {resource: pods}, do: ` + do + `}`)
		Expect(create("a")).To(Succeed())
		Expect(create("b")).To(Succeed())
		Consistently(got).ShouldNot(Receive())
		pass(time.Minute)
		Expect(<-got).To(HaveField("Object.Name", "a"))
		Expect(<-got).To(HaveField("Object.Name", "b"))
	}, Entry("freeze", "freeze, for: 1m"), Entry("delay", "delay, by: 1m, times: 1"))

	It("closes a watch after the events that it skips", func() {
		got := events()
		inject(`{watch: {}, do: close, skip: 1}`)
		for _, name := range []string{"a", "b"} {
			Expect(create(name)).To(Succeed())
			Expect(<-got).To(HaveField("Object.Name", name))
		}
		Eventually(got).Should(BeClosed())
	})

	It("expires a watch", func() {
		got := events()
		inject(`{watch: {}, do: expire}`)
		Expect(apierrors.FromObject((<-got).Object)).To(MatchError(apierrors.IsResourceExpired, "Expired"))
		Eventually(got).Should(BeClosed())
	})

	It("fails the opening of a watch", func() {
		inject(`{request: {verb: watch}, do: lose-response}`)
		Expect(errorOf(pods.Watch(ctx, metav1.ListOptions{}))).To(MatchError(faults.ErrResponseLost))
	})
})

// errorOf drops the empty object that a typed client returns with an error.
func errorOf[T any](_ T, err error) error { return err }
