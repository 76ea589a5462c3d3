package faults_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

func TestFaults(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "faults")
}

func parse(text string) faults.Fault {
	GinkgoHelper()
	fault := faults.Fault{Name: "f"}
	Expect(yaml.UnmarshalStrict([]byte(text), &fault)).To(Succeed())
	return fault
}

func patchOf(name string) *faults.Request {
	return &faults.Request{
		From: "kueue/1", Verb: "patch", Group: "kueue.x-k8s.io", Resource: "workloads", Subresource: "status",
		Namespace: "default", Name: name, FieldManager: "kueue-admission", ContentType: "application/apply-patch+yaml",
		Body: faults.NewBody("application/apply-patch+yaml", []byte("metadata: {namespace: default}\nstatus: {count: 2}")),
	}
}

// send returns the name of the fault that fires on r.
func send(set *faults.Set, r *faults.Request) string {
	hit := set.TakeRequest(set.NextCall(), r)
	_ = hit.Apply(context.Background(), faults.Transport{Send: func() error { return nil }})
	return hit.Fault()
}

type recorder chan trace.Fault

func (r recorder) Record(event trace.Event) { r <- *event.Fault }

var _ = Describe("a set", func() {
	var (
		set    *faults.Set
		clock  *clocktesting.FakeClock
		events recorder
	)
	BeforeEach(func() {
		clock, events = clocktesting.NewFakeClock(time.Unix(0, 0)), make(recorder, 100)
		set = faults.NewSet(events, clock)
	})
	inject := func(text string) { Expect(set.Inject(parse(text))).To(Succeed()) }

	It("gives a request to the oldest fault that takes it", func() {
		inject(`{name: old, request: {}, do: refuse, skip: 1, times: 2}`)
		inject(`{name: young, request: {}, do: refuse, times: 2}`)
		var takers []string
		for range 5 {
			takers = append(takers, send(set, patchOf("a")))
		}
		Expect(takers).To(Equal([]string{"young", "old", "old", "young", ""}))
	})

	It("records a fault's life, and heals it on time without traffic", func() {
		inject(`{request: {}, do: refuse, for: 20s}`)
		send(set, patchOf("a"))
		clock.Step(20 * time.Second)
		Expect(<-events).To(HaveField("State", trace.FaultInjected))
		Expect(<-events).To(Equal(trace.Fault{Name: "f", State: trace.FaultFired, Effect: "refuse", Call: 1}))
		Expect(<-events).To(HaveField("State", trace.FaultHealed))
		Expect(set.Heal(faults.Heal{Name: "f"})).To(Succeed())
		Expect(events).To(BeEmpty())
	})

	It("rejects a wrong name, a name in use, and a heal that does not suit", func() {
		inject(`{name: outage, request: {}, do: refuse}`)
		Expect(set.Heal(faults.Heal{Name: "outge"})).To(MatchError(ContainSubstring(`did you mean "outage"?`)))
		Expect(set.Inject(parse(`{name: outage, watch: {}, do: close}`))).To(MatchError(ContainSubstring("already injected")))
		Expect(set.Heal(faults.Heal{Name: "outage", Do: faults.Refuse})).To(MatchError(ContainSubstring("holds no calls")))
	})

	It("shows the nearest misses of a fault that never fired", func() {
		inject(`{request: {from: kueue, verb: update, resource: workloads/status}, do: refuse}`)
		inject(`{name: unlikely, webhook: w, do: refuse, probability: 0.1}`)
		for _, resource := range []string{"leases", "pods", "nodes", "events"} {
			send(set, &faults.Request{From: "kueue/0", Verb: "update", Resource: resource})
		}
		send(set, patchOf("a"))
		send(set, patchOf("b"))
		Expect(set.NeverFired()).To(HaveExactElements(HaveField("Nearest", HaveExactElements(
			`kueue/1 patch workloads.kueue.x-k8s.io/status default/a: verb is "patch", not "update"`,
			ContainSubstring("resource is"), ContainSubstring("resource is"),
		))))
	})

	DescribeTable("says why a fault never fired", func(text, want string) {
		inject(`{name: older, request: {name: taken}, do: refuse}`)
		inject(text)
		send(set, patchOf("a"))
		send(set, patchOf("taken"))
		set.OpenWatch(1, faults.Watcher{From: "kueue/0", Resource: "jobs"})
		Expect(set.NeverFired()).To(HaveExactElements(HaveField("String()", ContainSubstring(want))))
	},
		Entry(nil, `{request: {name: taken}, do: refuse}`, `taken by the older fault "older"`),
		Entry(nil, `{request: {name: a}, do: refuse, skip: 3}`, "only 1 matched, and skip is 3"),
		Entry(nil, `{request: {where: body.spec.x == 1}, do: refuse}`, "where is not evaluable"),
		Entry(nil, `{webhook: w, do: refuse}`, "there was no webhook call at all"),
		Entry(nil, `{watch: {resource: job}, do: freeze}`, `resource is "jobs", not "job"`),
		Entry(nil, `{watch: {}, do: delay, by: 1s}`, "it had no event to delay"),
	)

	It("spares the conversions of a rival's write", func(ctx context.Context) {
		inject(`{request: {}, do: conflict}`)
		inject(`{name: outage, conversion: workloads.kueue.x-k8s.io, do: refuse}`)
		convert := func() *faults.Hit {
			return set.TakeWebhook(2, &faults.WebhookCall{Name: "workloads.kueue.x-k8s.io", Conversion: true, Namespace: "default", Object: "a"})
		}
		Expect(set.TakeRequest(1, patchOf("a")).Apply(ctx, faults.Transport{
			Rival: func() error { Expect(convert()).To(BeNil()); return nil },
			Send:  func() error { Expect(convert()).NotTo(BeNil()); return nil },
		})).To(Succeed())
	})
})

// draws returns the latency and the fate of each request about the wanted name.
func draws(seed uint64, names []string, wanted string, others ...faults.Fault) (got []string) {
	set := faults.NewSet(nil, clocktesting.NewFakeClock(time.Unix(0, 0)))
	set.Latency(patchOf(names[0])) // Traffic before the seed must leave no mark.
	set.SetSeed(seed)
	flaky := faults.Fault{Name: "flaky", Request: &faults.RequestMatcher{}, Do: faults.Refuse, Probability: new(0.5)}
	for _, fault := range append(others, flaky) {
		_ = set.Inject(fault)
	}
	for _, name := range names {
		if drawn := fmt.Sprint(set.Latency(patchOf(name)), " ", send(set, patchOf(name))); name == wanted {
			got = append(got, drawn)
		}
	}
	return got
}

func TestDrawsDoNotDependOnOtherFaultsOrRequests(t *testing.T) {
	other := faults.Fault{Name: "other", Request: &faults.RequestMatcher{Name: "b"}, Do: faults.Refuse, Probability: new(0.5)}
	traffic := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 30)
	for seed := range 100 {
		names := append(traffic.Example(seed), "a")
		mixed := draws(uint64(seed), names, "a", other)
		alone := draws(uint64(seed), slices.Repeat([]string{"a"}, len(mixed)), "a")
		if !slices.Equal(mixed, alone) {
			t.Fatalf("seed %d, traffic %v: drew %v, but alone %v", seed, names, mixed, alone)
		}
	}
}

func TestDrawsFollowTheSeedAndTheProbability(t *testing.T) {
	g, names := NewWithT(t), slices.Repeat([]string{"a"}, 2000)
	fired := 0
	for _, drawn := range draws(1, names, "a") {
		text, fault, _ := strings.Cut(drawn, " ")
		g.Expect(time.ParseDuration(text)).To(And(BeNumerically(">=", faults.MinLatency), BeNumerically("<", faults.MaxLatency)))
		if fault != "" {
			fired++
		}
	}
	g.Expect(fired).To(BeNumerically("~", 1000, 100))
	g.Expect(draws(1, names[:9], "a")).NotTo(Equal(draws(2, names[:9], "a")))
}
