package proxy_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/faults/proxy"
)

// upstream serves the pods of one namespace with the API server's encoders: just enough to stand behind
// the proxy. The resourceVersion of a change is its place in the log.
type upstream struct {
	*http.ServeMux
	mu      sync.Mutex
	log     []watch.Event
	changed chan struct{}
	tokens  []string
}

func newUpstream() *upstream {
	u := &upstream{ServeMux: http.NewServeMux(), changed: make(chan struct{})}
	const pods = "/api/v1/namespaces/default/pods"
	u.HandleFunc("GET "+pods, u.listOrWatch)
	for _, route := range []string{"POST " + pods, pods + "/{name}", pods + "/{name}/status"} {
		u.HandleFunc(route, u.write)
	}
	return u
}

func pod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"}}
}

func (u *upstream) put(p *corev1.Pod) *corev1.Pod {
	change := watch.Added
	if u.get(p.Name) != nil {
		change = watch.Modified
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	p.ResourceVersion = strconv.Itoa(len(u.log) + 1)
	u.log = append(u.log, watch.Event{Type: change, Object: p.DeepCopy()})
	close(u.changed)
	u.changed = make(chan struct{})
	return p
}

func (u *upstream) snapshot() ([]watch.Event, <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.log, u.changed
}

func (u *upstream) get(name string) *corev1.Pod {
	log, _ := u.snapshot()
	for _, event := range slices.Backward(log) {
		if p := event.Object.(*corev1.Pod); p.Name == name {
			return p.DeepCopy()
		}
	}
	return nil
}

func (u *upstream) writers() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.tokens)
}

func (u *upstream) write(w http.ResponseWriter, r *http.Request) {
	u.mu.Lock()
	u.tokens = append(u.tokens, r.Header.Get("Authorization"))
	u.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	name := r.PathValue("name")
	stored, sent := u.get(name), &corev1.Pod{}
	_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, sent)
	switch {
	case r.Method == http.MethodPost:
		if sent.Name == "" {
			sent.Name = sent.GenerateName + "x7k2p"
		}
		respond(w, r, http.StatusCreated, u.put(sent))
	case stored == nil:
		fail(w, r, apierrors.NewNotFound(corev1.Resource("pods"), name))
	case r.Method == http.MethodPatch:
		_ = yaml.Unmarshal(body, stored)
		respond(w, r, http.StatusOK, u.put(stored))
	case sent.ResourceVersion != stored.ResourceVersion:
		fail(w, r, apierrors.NewConflict(corev1.Resource("pods"), name, io.EOF))
	default:
		respond(w, r, http.StatusOK, u.put(sent))
	}
}

func (u *upstream) listOrWatch(w http.ResponseWriter, r *http.Request) {
	log, changed := u.snapshot()
	version, query := strconv.Itoa(len(log)), r.URL.Query()
	if query.Get("watch") == "" {
		list := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: version}}
		for _, event := range log {
			list.Items = append(list.Items, *event.Object.(*corev1.Pod))
		}
		respond(w, r, http.StatusOK, list)
		return
	}
	info, encoder := negotiate(w, r)
	stream := streaming.NewEncoder(info.StreamSerializer.NewFrameWriter(w), info.StreamSerializer)
	events := restwatch.NewEncoder(stream, encoder)
	send := func(batch ...watch.Event) {
		for _, event := range batch {
			_ = events.Encode(event.DeepCopy())
		}
		w.(http.Flusher).Flush()
	}
	sent, _ := strconv.Atoi(query.Get("resourceVersion"))
	if query.Get("sendInitialEvents") == "true" {
		end := metav1.ObjectMeta{ResourceVersion: version, Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}
		send(log...)
		send(watch.Event{Type: watch.Bookmark, Object: &corev1.Pod{ObjectMeta: end}})
		sent = len(log)
	}
	for ; ; log, changed = u.snapshot() {
		send(log[sent:]...)
		sent = len(log)
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

func negotiate(w http.ResponseWriter, r *http.Request) (runtime.SerializerInfo, runtime.Encoder) {
	mediaType := runtime.ContentTypeJSON
	if strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		mediaType = runtime.ContentTypeProtobuf
	}
	w.Header().Set("Content-Type", mediaType)
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	return info, scheme.Codecs.WithoutConversion().EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion)
}

func respond(w http.ResponseWriter, r *http.Request, code int, object runtime.Object) {
	_, encoder := negotiate(w, r)
	w.WriteHeader(code)
	_ = encoder.Encode(object, w)
}

func fail(w http.ResponseWriter, r *http.Request, err *apierrors.StatusError) {
	respond(w, r, int(err.ErrStatus.Code), &err.ErrStatus)
}

// cluster is an upstream, the API proxy, and a client-go client that is known as kueue/0.
type cluster struct {
	*run
	ctx           context.Context
	upstream      *upstream
	behind, front server
	mediaType     string
	pods          corev1client.PodInterface
	crashed       chan string
	answered      chan *faults.Request
}

func newCluster(p protocol, mediaType string) *cluster {
	c := &cluster{
		run: newRun(), upstream: newUpstream(), mediaType: mediaType,
		crashed: make(chan string, 1), answered: make(chan *faults.Request, 1000),
	}
	c.behind = p.serve(c.upstream)
	c.front = p.serve(proxy.NewAPI(proxy.APIOptions{
		Faults: c.Set, Recorder: c.run, Upstream: c.behind.url, Transport: c.behind.transport, RivalToken: "admin",
		Identify: func(token string) (string, bool) { return strings.CutPrefix(token, "token-of-") },
		Crash:    func(from string) { c.crashed <- from },
		Answered: func(r *faults.Request, _ int) { c.answered <- r },
	}))
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithCancel(context.Background())
	DeferCleanup(cancel)
	c.pods = c.client("token-of-kueue/0").Pods("default")
	return c
}

func (c *cluster) config(token string) *rest.Config {
	return &rest.Config{
		Host: c.front.URL, Transport: c.front.transport, BearerToken: token, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: c.mediaType},
	}
}

func (c *cluster) client(token string) *corev1client.CoreV1Client {
	client, err := corev1client.NewForConfig(c.config(token))
	Expect(err).NotTo(HaveOccurred())
	return client
}

func (c *cluster) create() error {
	_, err := c.pods.Create(c.ctx, pod("a"), metav1.CreateOptions{})
	return err
}

// onEveryWire runs specs for each protocol and encoding, with a fresh cluster in *c.
func onEveryWire(text string, c **cluster, specs func()) bool {
	return DescribeTableSubtree(text, func(p protocol) {
		for _, mediaType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
			Context(mediaType, func() {
				BeforeEach(func() { *c = newCluster(p, mediaType) })
				specs()
			})
		}
	}, protocols)
}
