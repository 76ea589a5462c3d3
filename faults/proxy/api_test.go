package proxy_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/proxy"
	"github.com/lockstep/lockstep/reports/trace"
)

var c *cluster

var beABrokenConnection = MatchError(func(err error) bool {
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	return !isStatus
}, "an error without a Status")

var _ = onEveryWire("a request", &c, func() {
	It("goes on with its own token, and is recorded", func() {
		sent := pod("")
		sent.GenerateName = "train-"
		created, err := c.pods.Create(c.ctx, sent, metav1.CreateOptions{FieldManager: "me"})
		Expect(err).NotTo(HaveOccurred())
		Expect(created.Name).To(Equal("train-x7k2p"))
		Expect(c.upstream.writers()).To(Equal([]string{"Bearer token-of-kueue/0"}))
		got := c.requests()[0]
		Expect(got.Digest).To(HaveLen(16))
		Expect(got).To(Equal(trace.Request{
			ID: 1, From: "kueue/0", By: trace.ByController, Verb: "create", Resource: "pods", Namespace: "default", Name: "train-x7k2p",
			FieldManager: "me", Code: 201, ResourceVersion: "1", Digest: got.Digest,
		}))
		filter, err := faults.RequestMatcher{Name: created.Name, Where: `body.metadata.generateName == "train-"`}.Compile()
		Expect(err).NotTo(HaveOccurred())
		Expect(filter.Matches(<-c.answered)).To(BeTrue())
	})

	It("has the version of its list, or the message of its failure, recorded", func() {
		c.upstream.put(pod("a"))
		Expect(c.pods.List(c.ctx, metav1.ListOptions{})).To(HaveField("Items", HaveLen(1)))
		Expect(errorOf(c.pods.Update(c.ctx, pod("b"), metav1.UpdateOptions{}))).To(MatchError(apierrors.IsNotFound, "NotFound"))
		Expect(c.requests()).To(HaveExactElements(HaveField("ResourceVersion", "1"), HaveField("Error", `pods "b" not found`)))
	})

	It("is refused before it takes effect, once", func() {
		c.inject(`{request: {from: kueue, verb: create, name: a}, do: refuse, times: 1}`)
		Expect(c.create()).To(beABrokenConnection)
		Expect(c.upstream.writers()).To(BeEmpty())
		Expect(c.requests()).To(HaveExactElements(And(HaveField("Code", 0), HaveField("Fault", "f"))))
		Expect(c.create()).To(Succeed())
	})

	It("times out when its caller gives up", func() {
		c.inject(`{request: {}, do: timeout}`)
		ctx, giveUp := context.WithCancel(c.ctx)
		done := inBackground(func() error { _, err := c.pods.Create(ctx, pod("a"), metav1.CreateOptions{}); return err })
		c.pass(time.Hour)
		Consistently(done).ShouldNot(Receive())
		giveUp()
		Eventually(done).Should(Receive(MatchError(context.Canceled)))
		Eventually(c.requests).Should(HaveExactElements(HaveField("Code", 0)))
		Expect(c.upstream.writers()).To(BeEmpty())
	})

	It("is delayed", func() {
		c.inject(`{request: {}, do: delay, by: 2s}`)
		done := inBackground(c.create)
		c.pass(time.Second)
		Expect(c.upstream.writers()).To(BeEmpty())
		c.pass(time.Second)
		Eventually(done).Should(Receive(Succeed()))
		Expect(c.requests()[0].Took).To(Equal(2 * time.Second))
	})

	It("fails by what its body says", func() {
		c.inject(`{request: {where: 'namespace == "default" && body.metadata.name == "a"'}, do: error, code: 403}`)
		Expect(c.pods.Create(c.ctx, pod("b"), metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		Expect(c.create()).To(MatchError(apierrors.IsForbidden, "Forbidden"))
	})

	It("meets a real conflict only if it has a precondition", func() {
		stale := c.upstream.put(pod("a"))
		c.inject(`{request: {resource: pods/status}, do: conflict}`)
		Expect(errorOf(c.pods.UpdateStatus(c.ctx, stale, metav1.UpdateOptions{}))).To(MatchError(apierrors.IsConflict, "Conflict"))
		Expect(c.upstream.get("a").Annotations).To(BeEmpty())
		Expect(c.upstream.writers()).To(Equal([]string{"Bearer admin", "Bearer token-of-kueue/0"}))
		Expect(c.requests()).To(HaveExactElements(
			And(HaveField("From", proxy.Rival), HaveField("Resource", "pods"), HaveField("ResourceVersion", "2")),
			And(HaveField("Code", 409), HaveField("Fault", "f")),
		))
		Expect(c.pods.Patch(c.ctx, "a", types.MergePatchType, []byte(`{}`), metav1.PatchOptions{}, "status")).Error().NotTo(HaveOccurred())
	})

	It("takes effect though its response is lost", func() {
		c.inject(`{request: {}, do: lose-response}`)
		Expect(c.create()).To(beABrokenConnection)
		Expect(c.upstream.writers()).To(HaveLen(1))
		Expect(c.requests()).To(HaveExactElements(And(HaveField("Code", 0), HaveField("ResourceVersion", "1"))))
	})

	It("is held before the server, while others pass a spent fault", func() {
		c.inject(`{request: {}, do: hold-request, times: 1}`)
		done := inBackground(c.create)
		Expect(c.WaitFired(c.ctx, "f")).To(Succeed())
		Expect(c.pods.List(c.ctx, metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
		c.heal()
		Eventually(done).Should(Receive(Succeed()))
	})

	It("has its response held, and then failed", func() {
		c.inject(`{request: {}, do: hold-response}`)
		done := inBackground(c.create)
		Expect(c.WaitFired(c.ctx, "f")).To(Succeed())
		Expect(c.upstream.get("a")).NotTo(BeNil())
		Expect(done).NotTo(Receive())
		Expect(c.Heal(faults.Heal{Name: "f", Do: faults.Error, Code: 500})).To(Succeed())
		Eventually(done).Should(Receive(MatchError(apierrors.IsInternalError, "InternalError")))
	})

	It("takes effect, and has its caller crashed", func() {
		c.inject(`{request: {}, do: crash}`)
		Expect(c.create()).To(beABrokenConnection)
		Expect(c.crashed).To(Receive(Equal("kueue/0")))
		Expect(c.upstream.get("a")).NotTo(BeNil())
	})
})

var _ = Describe("the API proxy", func() {
	BeforeEach(func() { c = newCluster(protocol{}, runtime.ContentTypeProtobuf) })

	DescribeTable("gives errors that client-go recognises", func(code string, is func(error) bool) {
		c.inject(`{request: {}, do: error, code: ` + code + `}`)
		Expect(c.create()).To(MatchError(is, code))
		Expect(c.requests()).To(HaveLen(1))
		Expect(c.upstream.writers()).To(BeEmpty())
	},
		Entry(nil, "400", apierrors.IsBadRequest), Entry(nil, "401", apierrors.IsUnauthorized),
		Entry(nil, "404", apierrors.IsNotFound), Entry(nil, "405", apierrors.IsMethodNotSupported),
		Entry(nil, "409", apierrors.IsAlreadyExists), Entry(nil, "410", apierrors.IsResourceExpired),
		Entry(nil, "413", apierrors.IsRequestEntityTooLargeError), Entry(nil, "415", apierrors.IsUnsupportedMediaType),
		Entry(nil, "422", apierrors.IsInvalid), Entry(nil, "429, retryAfter: 0s", apierrors.IsTooManyRequests),
		Entry(nil, "503", apierrors.IsServiceUnavailable), Entry(nil, "504", apierrors.IsTimeout),
	)

	It("makes client-go retry a 429 by itself", func() {
		c.inject(`{request: {}, do: error, code: 429, times: 1}`)
		Expect(c.create()).To(Succeed())
		Expect(c.requests()).To(HaveExactElements(HaveField("Code", 429), HaveField("Code", 201)))
	})

	It("has a refused read retried over HTTP/1.1, and not over HTTP/2", func() {
		list := func(c *cluster) error {
			c.inject(`{request: {}, do: refuse, times: 1}`)
			return errorOf(c.pods.List(c.ctx, metav1.ListOptions{}))
		}
		Expect(list(c)).To(Succeed())
		Expect(list(newCluster(protocol{tls: true, http2: true}, runtime.ContentTypeJSON))).To(beABrokenConnection)
	})

	It("drops a timed-out call of a caller without a deadline, once the fault is healed", func() {
		c.inject(`{request: {}, do: timeout}`)
		done := inBackground(c.create)
		c.pass(time.Minute)
		c.heal()
		Eventually(done).Should(Receive(beABrokenConnection))
	})

	It("does not count a conflict over an object that is not there", func() {
		c.inject(`{request: {}, do: conflict, times: 1}`)
		Expect(errorOf(c.pods.Update(c.ctx, pod("a"), metav1.UpdateOptions{}))).To(MatchError(apierrors.IsNotFound, "NotFound"))
		Expect(c.NeverFired()[0].String()).To(ContainSubstring(`the rival could not write: pods "a" not found`))
		Expect(errorOf(c.pods.Update(c.ctx, c.upstream.put(pod("a")), metav1.UpdateOptions{}))).To(MatchError(apierrors.IsConflict, "Conflict"))
	})

	It("stops an unknown token, and spares the scenario's", func() {
		c.inject(`{request: {}, do: refuse}`)
		_, err := c.client("other").Pods("default").Create(c.ctx, pod("a"), metav1.CreateOptions{})
		Expect(err).To(MatchError(apierrors.IsUnauthorized, "Unauthorized"))
		Expect(c.upstream.writers()).To(BeEmpty())
		Expect(c.client("token-of-scenario").Pods("default").Create(c.ctx, pod("a"), metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	})

	It("knows a controller inside kube-controller-manager by its User-Agent", func() {
		c.inject(`{request: {from: job-controller}, do: refuse}`)
		createAs := func(name string) error {
			client := corev1client.NewForConfigOrDie(rest.AddUserAgent(c.config("token-of-kube-controller-manager/0"), name))
			_, err := client.Pods("default").Create(c.ctx, pod("a"), metav1.CreateOptions{})
			return err
		}
		Expect(createAs("replicaset-controller")).To(Succeed())
		Expect(createAs("job-controller")).To(beABrokenConnection)
		Expect(createAs("system:serviceaccount:kube-system:job-controller")).To(beABrokenConnection)
	})

	It("keeps Secrets, tokens and addresses out of the trace", func() {
		c.upstream.HandleFunc("/api/v1/namespaces/default/{resource}", func(w http.ResponseWriter, r *http.Request) {
			message := `Post "https://127.0.0.1:43117/v": read tcp [::1]:43118->localhost:43119: EOF`
			if r.PathValue("resource") == "secrets" {
				message = `Invalid value: "hunter2"`
			}
			fail(w, r, apierrors.NewBadRequest(message))
		})
		client := c.client("token-of-kueue/0")
		_, err := client.Secrets("default").Create(c.ctx, &corev1.Secret{StringData: map[string]string{"p": "hunter2"}}, metav1.CreateOptions{})
		Expect(err).To(MatchError(ContainSubstring("hunter2")))
		Expect(errorOf(client.ConfigMaps("default").Create(c.ctx, &corev1.ConfigMap{}, metav1.CreateOptions{}))).To(HaveOccurred())
		c.behind.Close()
		Expect(c.create()).To(beABrokenConnection)

		Expect(c.requests()).To(HaveExactElements(
			HaveField("Error", "BadRequest"),
			HaveField("Error", `Post "https://<address>/v": read tcp <address>-><address>: EOF`),
			HaveField("Error", "the server could not be reached, or broke the connection"),
		))
		Expect(json.Marshal(c.trace())).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("token-of")))
	})

	It("gives equal traffic equal digests on any port, and other bodies others", func() {
		digestOf := func(label string) string {
			other, sent := newCluster(protocol{}, runtime.ContentTypeJSON), pod("a")
			sent.Labels = map[string]string{"l": label}
			Expect(other.pods.Create(c.ctx, sent, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
			return other.requests()[0].Digest
		}
		Expect(digestOf("x")).To(And(Equal(digestOf("x")), Not(Equal(digestOf("y")))))
	})

	It("carries a body of megabytes", func() {
		big := pod("a")
		big.Annotations = map[string]string{"big": strings.Repeat("x", 2<<20)}
		Expect(c.pods.Create(c.ctx, big, metav1.CreateOptions{})).To(HaveField("Annotations", big.Annotations))
	})
})

// errorOf drops the empty object that a typed client returns with an error.
func errorOf[T any](_ T, err error) error { return err }
