package proxy_test

import (
	"io"
	"net/http"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

func (c *cluster) watch() watch.Interface {
	GinkgoHelper()
	w, err := c.pods.Watch(c.ctx, metav1.ListOptions{})
	Expect(err).NotTo(HaveOccurred())
	return w
}

func expectPods(w watch.Interface, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		Expect(<-w.ResultChan()).To(HaveField("Object.Name", name))
	}
}

var _ = onEveryWire("a watch", &c, func() {
	It("is streamed and recorded in order", func() {
		w := c.watch()
		c.upstream.put(pod("a"))
		c.upstream.put(pod("a"))
		expectPods(w, "a", "a")
		w.Stop()
		Eventually(c.watches).Should(HaveExactElements(
			And(HaveField("Request", 1), HaveField("Type", "ADDED"), HaveField("Namespace", "default"), HaveField("Name", "a")),
			And(HaveField("Type", "MODIFIED"), HaveField("ResourceVersion", "2"), HaveField("Digest", HaveLen(16))),
			HaveField("Type", "CLOSED"),
		))
	})

	It("loses and reorders nothing while frozen", func() {
		w := c.watch()
		c.inject(`{watch: {from: kueue, resource: pods}, do: freeze}`)
		var names []string
		for i := range 300 {
			names = append(names, c.upstream.put(pod(strconv.Itoa(i))).Name)
		}
		Consistently(w.ResultChan()).ShouldNot(Receive())
		c.heal()
		expectPods(w, names...)
	})

	It("stays frozen when it reconnects or relists", func() {
		first := c.watch()
		c.inject(`{watch: {}, do: freeze, times: 1}`)
		c.upstream.put(pod("a"))
		Expect(c.pods.List(c.ctx, metav1.ListOptions{})).To(HaveField("Items", HaveLen(1)), "a direct read passes")
		first.Stop()
		Eventually(c.watches).Should(HaveExactElements(HaveField("Type", "CLOSED")))

		listed := inBackground(func() error { _, err := c.pods.List(c.ctx, metav1.ListOptions{}); return err })
		Consistently(listed).ShouldNot(Receive())
		second := c.watch()
		Consistently(second.ResultChan()).ShouldNot(Receive())
		c.heal()
		expectPods(second, "a")
		Eventually(listed).Should(Receive(Succeed()))
	})

	It("keeps later events behind a delayed one", func() {
		w := c.watch()
		c.inject(`{watch: {}, do: delay, by: 5s, times: 1}`)
		c.upstream.put(pod("a"))
		c.upstream.put(pod("b"))
		Consistently(w.ResultChan()).ShouldNot(Receive())
		c.pass(6 * time.Second)
		expectPods(w, "a", "b")
	})

	It("is closed at once, and then after each event", func() {
		w := c.watch()
		c.inject(`{watch: {}, do: close}`)
		Eventually(w.ResultChan()).Should(BeClosed())
		w = c.watch()
		c.upstream.put(pod("a"))
		expectPods(w, "a")
		Eventually(w.ResultChan()).Should(BeClosed())
	})

	It("expires with 410 Gone", func() {
		w := c.watch()
		c.inject(`{watch: {}, do: expire}`)
		event := <-w.ResultChan()
		Expect(event.Type).To(Equal(watch.Error))
		Expect(apierrors.FromObject(event.Object)).To(MatchError(apierrors.IsResourceExpired, "Expired"))
		Eventually(w.ResultChan()).Should(BeClosed())
	})

	It("ends when the server breaks it", func() {
		w := c.watch()
		c.behind.CloseClientConnections()
		Eventually(w.ResultChan()).Should(BeClosed())
	})
})

var _ = Describe("watch faults", func() {
	BeforeEach(func() { c = newCluster(protocol{}, runtime.ContentTypeProtobuf) })

	It("make a real reflector relist, and let that list through", func() {
		store := cache.NewStore(cache.MetaNamespaceKeyFunc)
		source := cache.NewListWatchFromClient(c.client("token-of-kueue/0").RESTClient(), "pods", "default", fields.Everything())
		c.upstream.put(pod("a"))
		go cache.NewReflector(source, &corev1.Pod{}, store, 0).RunWithContext(c.ctx)
		Eventually(store.ListKeys).Should(HaveLen(1))

		c.inject(`{watch: {resource: pods}, do: expire}`)
		c.upstream.put(pod("b"))
		Eventually(store.ListKeys).Should(HaveLen(2))
		Expect(c.fired()).To(Equal(1))
		Expect(c.requests()).To(HaveExactElements(HaveField("Verb", "watch"), HaveField("Verb", "watch")))
	})

	It("can single out watches of metadata", func() {
		whole := c.watch()
		partial, err := metadata.NewForConfigOrDie(c.config("token-of-kueue/0")).
			Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace("default").Watch(c.ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		c.inject(`{watch: {metadataOnly: true}, do: close}`)
		Eventually(partial.ResultChan()).Should(BeClosed())
		c.upstream.put(pod("a"))
		expectPods(whole, "a")
		Expect(c.fired()).To(Equal(1))
	})

	It("keep the end of the server's stream behind frozen events", func() {
		c.upstream.HandleFunc("/api/v1/pods", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", runtime.ContentTypeJSON)
			_, _ = io.WriteString(w, `{"type":"ADDED","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"last"}}}`)
		})
		c.inject(`{watch: {}, do: freeze}`)
		w, err := c.client("token-of-kueue/0").Pods("").Watch(c.ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		Consistently(w.ResultChan()).ShouldNot(BeClosed())
		c.heal()
		expectPods(w, "last")
		Eventually(w.ResultChan()).Should(BeClosed())
	})
})
