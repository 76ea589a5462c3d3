package sim

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/reports/trace"
)

func eventsOf(result Result) []trace.Event {
	GinkgoHelper()
	events, err := result.ReadTrace()
	Expect(err).NotTo(HaveOccurred())
	return events
}

// lostEvents lists who made an Event under a name that was taken.
func lostEvents(result Result) (lost []string) {
	// An Event that recurs at once races with itself: client-go patches it, finds none, and creates it a second time.
	recurring := map[string]bool{}
	for _, event := range eventsOf(result) {
		switch r := event.Request; {
		case r == nil || r.Resource != "events":
		case r.Verb == "patch" && r.Code == 404:
			recurring[r.Name] = true
		case r.Verb == "create" && r.Code == 409 && !recurring[r.Name]:
			lost = append(lost, result.Title()+": "+r.From)
		}
	}
	return lost
}

// eventReasons leaves out what must differ between clocks: names, times, and how often a failure was retried.
func eventReasons(result Result) (reasons []string) {
	for _, event := range eventsOf(result) {
		if object := event.Object; object != nil && object.Kind == "Event" && !object.Deleted && event.At >= 0 {
			var recorded corev1.Event
			Expect(json.Unmarshal(object.Content, &recorded)).To(Succeed())
			reasons = append(reasons, recorded.InvolvedObject.Kind+" "+recorded.Reason)
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

var _ = Describe("virtual time", func() {
	It("passes between two Events", func(ctx context.Context) {
		Expect(unexpected(run(ctx, load(GinkgoT(), "testdata/events-of-one-instant.yaml"), Options{Seed: 1}))).To(BeEmpty())
	})

	It("starts at a scenario's date, and has a step that stalls", func(ctx context.Context) {
		summer := load(GinkgoT(), "testdata/summer-time.yaml")
		results := run(ctx, summer, Options{Seed: 1, Out: GinkgoT().TempDir()})
		Expect(unexpected(results)).To(BeEmpty())
		Expect(eventsOf(results[0])).To(ContainElements(
			HaveField("Origin", BeTemporally("~", time.Date(2027, 3, 28, 0, 59, 0, 0, time.UTC), 10*time.Millisecond)),
			HaveField("Process", Equal(&trace.Process{Name: "kube-controller-manager/0", State: trace.ProcessStalled, For: 2 * time.Minute}))))
		Expect(Run(ctx, summer, Options{Clock: Real})).Error().To(MatchError(ErrBadInput))
	})
})
