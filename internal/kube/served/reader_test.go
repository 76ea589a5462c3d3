package served_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/lockstep/lockstep/internal/kube/observe"
	"github.com/lockstep/lockstep/internal/kube/served"
)

var pods = schema.GroupVersionResource{Version: "v1", Resource: "pods"}

func pod(revision int64, form string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Pod", "form": form,
		"metadata": map[string]any{"namespace": "default", "name": "a", "uid": "u", "resourceVersion": fmt.Sprint(revision)},
	}}
}

func stored(revision int64) *observe.Object { return observe.Served(pod(revision, "stored"), revision) }

// fixture is a reader of an API server whose lists all have revision 5.
type fixture struct {
	*WithT
	*served.Reader
	watches []*watch.RaceFreeFakeWatcher
}

func reading(t *testing.T, name string, test func(*fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := &fixture{WithT: NewWithT(t)}
			client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{pods: "PodList"}, pod(5, "listed"))
			client.PrependWatchReactor("pods", func(clienttesting.Action) (bool, watch.Interface, error) {
				f.watches = append(f.watches, watch.NewRaceFreeFake())
				return true, f.watches[len(f.watches)-1], nil
			})
			f.Reader = served.NewReader(t.Context(), client, clock.RealClock{}, func() {})
			defer f.Close()
			f.Follow(pods, schema.GroupKind{Kind: "Pod"})
			synctest.Wait()
			test(f)
		})
	})
}

func (f *fixture) form(revision int64) any {
	object, err := f.Read(stored(revision), pods)
	f.Expect(err).NotTo(HaveOccurred())
	return object.Content()["form"]
}

func TestReader(t *testing.T) {
	reading(t, "waits for the watch to bring a version", func(f *fixture) {
		time.AfterFunc(time.Millisecond, func() { f.watches[0].Add(pod(5, "watched")) })
		f.Expect(f.form(5)).To(Equal("watched"))
	})
	reading(t, "lists at once what the watch has passed over", func(f *fixture) {
		f.watches[0].Add(pod(6, "watched"))
		synctest.Wait()
		began := time.Now()
		f.Expect(f.form(5)).To(Equal("listed"))
		f.Expect(time.Since(began)).To(BeZero())
	})
	reading(t, "takes no other version for the one asked", func(f *fixture) {
		f.Expect(f.Read(stored(4), pods)).Error().To(MatchError(ContainSubstring("does not list that version")))
	})
	reading(t, "keeps only the version before", func(f *fixture) {
		for revision := range int64(3) {
			f.watches[0].Add(pod(5+revision, "watched"))
		}
		synctest.Wait()
		f.Pass(&observe.Version{Object: stored(7), Previous: stored(6)})
		f.Expect([]any{f.form(5), f.form(6), f.form(7)}).To(HaveExactElements("listed", "watched", "watched"))
	})
	reading(t, "watches again only when there is a new version", func(f *fixture) {
		f.watches[0].Stop()
		time.Sleep(time.Hour)
		synctest.Wait()
		f.Expect(f.watches).To(HaveLen(1))
		f.Pass(&observe.Version{Object: stored(5)})
		synctest.Wait()
		f.Expect(f.watches).To(HaveLen(2))
	})
	reading(t, "reads afresh once the CRD has changed", func(f *fixture) {
		f.watches[0].Add(pod(5, "watched"))
		f.Redefine(pods.GroupResource())
		f.Expect(f.form(5)).To(Equal("listed"))
	})
}
