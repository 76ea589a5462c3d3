package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// someCandidates each have a fault of their own.
func someCandidates(t *rapid.T, promises ...float64) (candidates []candidate[plan]) {
	for i := range rapid.IntRange(0, 60).Draw(t, "count") {
		effect := rapid.SampledFrom([]faults.Effect{faults.Error, faults.LoseResponse, faults.Crash}).Draw(t, "effect")
		site := rapid.StringMatching("[a-h]").Draw(t, "site")
		fault := faults.Fault{Request: &faults.RequestMatcher{Site: site}, Do: effect, Skip: i, Times: new(1)}
		candidates = append(candidates, candidate[plan]{
			plan{{step: scenarios.Step{Inject: &fault}}}, site, rapid.StringMatching("[xy]").Draw(t, "state"), string(effect), rapid.SampledFrom(promises).Draw(t, "promise"),
		})
	}
	return candidates
}

func TestEachSiteHasATurnBeforeAnyHasTwo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		candidates := someCandidates(t, 1)
		ordered := inTurns(candidates, 2, rngFor(rapid.Uint64().Draw(t, "seed")))
		g := NewWithT(t)
		g.Expect(ordered).To(HaveLen(len(candidates)))
		var sites []string
		for _, c := range candidates {
			g.Expect(slices.ContainsFunc(ordered, func(o candidate[plan]) bool { return o.plan[0].step.Inject == c.plan[0].step.Inject })).To(BeTrue())
			sites = addNew(sites, c.site)
		}
		for _, c := range ordered[:len(sites)] {
			g.Expect(sites).To(ContainElement(c.site))
			sites = slices.DeleteFunc(sites, func(site string) bool { return site == c.site })
		}
	})
}

func TestASweepHasOneEffectAtSeveralSitesAndDisplacesNoSingleFault(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		singles := someCandidates(t, 0.2, 0.5, 1)
		all := withSweeps(slices.Clone(singles), 1)
		g := NewWithT(t)
		for i, c := range singles {
			g.Expect(all[i].plan).To(Equal(c.plan))
		}
		for _, sweep := range all[len(singles):] {
			var sites []string
			for _, d := range sweep.plan {
				g.Expect(d.step.Inject.Do).To(And(BeEquivalentTo(sweep.effect), Not(Equal(faults.Crash))))
				sites = addNew(sites, d.step.Inject.Request.Site)
			}
			g.Expect(len(sites)).To(And(Equal(len(sweep.plan)), BeNumerically("~", 3, 1)))
		}
	})
}

var _ = DescribeTable("an object's role is its name without the owner's or a generated part",
	func(name, role string) {
		found, _ := roleOf(name, nil, []string{"rabbit", "rabbit-two"})
		Expect(found).To(Equal(role))
	},
	Entry(nil, "rabbit-server-conf", "*-server-conf"), Entry(nil, "rabbit-two-nodes", "*-nodes"), Entry(nil, "rabbit", ""),
	Entry(nil, "rabbit-server-0", "*-server-*"), Entry(nil, "job-rabbit-7f3ab", "job-*"), Entry(nil, "rabbits", "rabbits"),
	Entry(nil, "job-rabbit-ccbfd", "job-*"), Entry(nil, "rabbit-runner-xkqzb", "*-runner-*"),
)

var _ = It("keeps the role of a child that the user has written to", func() {
	child := &history.Version{Object: &trace.Object{Content: []byte(`{"metadata":{"ownerReferences":[{"name":"rabbit"}]}}`)}}
	role, _ := roleOf("rabbit-server-conf", child, []string{"rabbit", "rabbit-server", "rabbit-server-conf"})
	Expect(role).To(Equal("*-server-conf"))
})

var _ = It("does not take the answer to a user's write for the sequel of an earlier call", func() {
	write := func(id int, by trace.Role, resource string) trace.Event {
		return trace.Event{At: time.Duration(id) * time.Millisecond, Request: &trace.Request{
			ID: id, From: "shop/0", By: by, Verb: "delete", Resource: resource, Name: fmt.Sprint(id), Code: 200,
		}}
	}
	calls := callsIn([]trace.Event{
		write(1, trace.ByController, "pods"), write(2, trace.ByController, "secrets"), write(3, trace.BySpec, "sites"), write(4, trace.ByController, "configmaps"),
	}, nil)
	Expect(calls).To(HaveExactElements(HaveField("Resource", "pods"), HaveField("Resource", "secrets"), HaveField("Resource", "configmaps")))
	Expect([]bool{calls[0].sequel != nil, calls[1].sequel != nil}).To(Equal([]bool{true, false}))
})

var _ = DescribeTable("a control is as late as its fault, and loses nothing",
	func(fault faults.Fault, effect faults.Effect, length time.Duration) {
		fault.Name = "chaos-1"
		control := plainDelay(fault, "shop")
		Expect(control.Validate()).To(Succeed())
		Expect(control.Do).To(Equal(effect))
		Expect(lingers(scenarios.Step{Inject: &control})).To(Equal(length))
	},
	Entry(nil, faults.Fault{Request: &faults.RequestMatcher{Verb: "update"}, Do: faults.Crash}, faults.Delay, recovery),
	Entry(nil, faults.Fault{Request: &faults.RequestMatcher{Verb: "update"}, Do: faults.LoseResponse}, faults.Delay, retryTime),
	Entry(nil, faults.Fault{Request: &faults.RequestMatcher{Verb: "update"}, Do: faults.Delay, By: duration(slowWrite)}, faults.Freeze, slowWrite),
	Entry(nil, faults.Fault{Watch: &faults.WatchMatcher{From: "shop"}, Do: faults.Miss, For: duration(time.Minute)}, faults.HoldRequest, time.Minute),
)

var _ = DescribeTable("a deed is owed after the step that it answers", func(execsBefore, execsAfter int, isMissing bool) {
	exec := trace.Event{Request: &trace.Request{From: "shop/0", By: trace.ByController, Verb: "create", Resource: "pods/exec", Name: "web-0", Command: "reload", Code: 101}}
	step := trace.Event{Step: &trace.Step{Name: "change"}}
	events := slices.Concat(slices.Repeat([]trace.Event{exec}, execsBefore), []trace.Event{step}, slices.Repeat([]trace.Event{exec}, execsAfter))
	missing := deed{"shop", "pods/exec", "reload", "web-*", "change"}.missingIn(events)
	Expect(missing != nil).To(Equal(isMissing))
	if isMissing {
		Expect(missing.check.Request.Skip).To(Equal(execsBefore))
	}
}, Entry(nil, 0, 0, true), Entry(nil, 2, 0, true), Entry(nil, 1, 1, false), Entry(nil, 0, 3, false))

var _ = DescribeTable("a teardown begins at the first deletion that no other change follows",
	func(letters string, first int) {
		var steps []scenarios.Step
		for _, letter := range letters {
			steps = append(steps, map[rune]scenarios.Step{
				'p': {Patch: &scenarios.Patch{}}, 'd': {Delete: &scenarios.Delete{}}, 'w': {Await: &scenarios.Await{}},
			}[letter])
		}
		Expect(teardownOf(steps)).To(Equal(first))
	},
	Entry(nil, "pwdwdw", 2), Entry(nil, "pdpwd", 4), Entry(nil, "pwdpw", 0), Entry(nil, "pw", 0), Entry(nil, "wdw", 0),
)

var _ = It("takes the removal of the last finalizer for a change, though it is answered with the version before", func() {
	held := &trace.Object{UID: "a", Name: "a", ResourceVersion: "1", Content: []byte(`{"metadata":{"finalizers":["x"]}}`)}
	request := &trace.Request{From: "shop/0", By: trace.ByController, Verb: "update", Resource: "sites", Name: "a", Code: 200, ResourceVersion: "1"}
	events := []trace.Event{
		{Object: held},
		{At: time.Second, Object: &trace.Object{UID: "a", Name: "a", ResourceVersion: "2", Deleted: true}},
		{At: time.Second, Request: request},
	}
	calls := callsIn(events, history.Of(events).Versions)
	Expect(calls[0].changes).To(BeTrue())
	Expect(calls[0].purpose).To(Equal(finalizers))
})
