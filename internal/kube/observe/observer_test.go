package observe_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/reports/trace"
)

// fixture is an observer of an etcd that starts at revision 5 with one pod.
type fixture struct {
	*WithT
	*observe.Observer
	revision  int64
	watchFrom int64
	responses chan clientv3.WatchResponse
	ended     chan error
	recorded  []*trace.Object
}

const podKey = "/registry/pods/default/a"

func observing(t *testing.T, name string, test func(*fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := &fixture{WithT: NewWithT(t), revision: 5, responses: make(chan clientv3.WatchResponse), ended: make(chan error, 1)}
			defer close(f.responses)
			f.Observer = observe.New(f, clocktesting.NewFakeClock(time.Now()))
			go func() { f.ended <- f.Run(t.Context()) }()
			synctest.Wait()
			test(f)
		})
	})
}

func (f *fixture) Get(context.Context, string, ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	return &clientv3.GetResponse{
		Header: &etcdserverpb.ResponseHeader{Revision: f.revision},
		Kvs:    []*mvccpb.KeyValue{{Key: []byte(podKey), Value: f.pod(corev1.PodPending), CreateRevision: 4, ModRevision: 4}},
	}, nil
}

func (f *fixture) Watch(_ context.Context, key string, options ...clientv3.OpOption) clientv3.WatchChan {
	f.watchFrom = clientv3.OpGet(key, options...).Rev()
	return f.responses
}

func (f *fixture) encode(object runtime.Object) []byte {
	var stored bytes.Buffer
	f.Expect(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(object, &stored)).To(Succeed())
	return stored.Bytes()
}

func (f *fixture) pod(phase corev1.PodPhase) []byte {
	return f.encode(&corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a", ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "bulky"}}},
		Status:     corev1.PodStatus{Phase: phase},
	})
}

// commit returns the event of the next revision. No value means a deletion.
func (f *fixture) commit(key string, value []byte) *clientv3.Event {
	f.revision++
	event := &clientv3.Event{Kv: &mvccpb.KeyValue{Key: []byte(key), Value: value, ModRevision: f.revision}}
	if value == nil {
		event.Type = mvccpb.DELETE
	}
	return event
}

func (f *fixture) send(events ...*clientv3.Event) {
	f.responses <- clientv3.WatchResponse{Events: events}
	synctest.Wait()
}

type recorderFunc func(trace.Event)

func (r recorderFunc) Record(e trace.Event) { r(e) }

func TestObserver(t *testing.T) {
	observing(t, "hands on every version in order, from where its list ended", func(f *fixture) {
		var seen []string
		existing, stop := f.Follow(func(v *observe.Version) {
			var pod corev1.Pod
			f.Expect(v.Into(&pod)).To(Succeed())
			seen = append(seen, fmt.Sprintf("%s after %d: %s %t", pod.ResourceVersion, v.Previous.Revision, pod.Status.Phase, v.Deleted))
		})
		f.send(f.commit(podKey, f.pod(corev1.PodRunning)), f.commit("/registry/ranges/serviceips", []byte("?")), f.commit(podKey, nil))
		stop()
		f.send(f.commit(podKey, f.pod(corev1.PodFailed)))
		f.Expect(existing).To(HaveLen(1))
		f.Expect(f.watchFrom).To(BeEquivalentTo(6))
		f.Expect(seen).To(HaveExactElements("6 after 4: Running false", "8 after 6: Running true"))
	})
	observing(t, "syncs to a revision that wrote no object", func(f *fixture) {
		event, synced := f.commit("compact_rev_key", []byte("5")), make(chan error, 1)
		go func() { synced <- f.Sync(context.Background()) }()
		synctest.Wait()
		f.Expect(synced).To(BeEmpty())
		f.send(event)
		f.Expect(synced).To(Receive(Succeed()))
	})
	observing(t, "records neither secrets nor bulk", func(f *fixture) {
		f.Record(recorderFunc(func(e trace.Event) { f.recorded = append(f.recorded, e.Object) }))
		secret := &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: "s", Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "hunter2", "kapp.k14s.io/original": "hunter2"}},
			Data:       map[string][]byte{"hunter2": []byte("x")},
		}
		crd := `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": {"versions": [{"schema": "bulky"}]}}`
		f.send(f.commit("/registry/secrets/s", f.encode(secret)), f.commit("/registry/crds/c", []byte(crd)), f.commit(podKey, f.pod("Running")))
		f.Expect(f.recorded).To(HaveLen(3))
		for _, object := range f.recorded {
			f.Expect(string(object.Content)).To(And(ContainSubstring(object.Kind), Not(MatchRegexp("hunter2|bulky"))))
		}
	})
	observing(t, "ends rather than miss a version", func(f *fixture) {
		f.responses <- clientv3.WatchResponse{CompactRevision: 9}
		f.Expect(<-f.ended).To(MatchError(ContainSubstring("compacted")))
	})
	observing(t, "names a value that it cannot read", func(f *fixture) {
		f.send(f.commit(podKey, []byte("k8s:enc:aescbc")))
		f.Expect(<-f.ended).To(MatchError(ContainSubstring(podKey)))
	})
}
