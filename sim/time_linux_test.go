package sim

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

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
	for _, event := range eventsOf(result) {
		if r := event.Request; r != nil && r.Verb == "create" && r.Resource == "events" && r.Code == 409 {
			lost = append(lost, result.Title()+": "+r.From)
		}
	}
	return lost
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
