package chaos

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// widgets takes a name and the rest of the fields for each.
func widgets(namesAndFields ...string) state {
	var events []trace.Event
	for i := 0; i < len(namesAndFields); i += 2 {
		name := namesAndFields[i]
		content, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s}, %s}", name, namesAndFields[i+1]))
		if err != nil {
			panic(err)
		}
		events = append(events, trace.Event{Object: &trace.Object{Kind: "Widget", Name: name, UID: name, Content: content}})
	}
	return stateAt(events, forEver)
}

func firstDifference(end endState, ended state) string {
	found := end.differences(ended)
	if len(found) == 0 {
		return ""
	}
	Expect(scenarios.Scenario{Name: "valid", Steps: []scenarios.Step{{Expect: &found[0].check}}}.Runs()).Error().NotTo(HaveOccurred())
	check, err := json.Marshal(found[0].check)
	Expect(err).NotTo(HaveOccurred())
	return found[0].place + ": " + string(check)
}

var _ = DescribeTable("an end state",
	func(ended state, difference string) {
		end := endStateOf(
			widgets("a", "spec: {size: 3, ports: [{name: web, port: 80}]}, status: {token: x, owners: {p: 1}}", "b", "spec: {size: 1}"),
			widgets("a", "spec: {size: 3, ports: [{name: web, port: 80}]}, status: {token: z, owners: {q: 1}}", "b", "spec: {size: 1}"))
		Expect(firstDifference(end, ended)).To(Equal(difference))
	},
	Entry("may differ where clean runs do, and in times, addresses, digests and counts of writes", widgets("b", "spec: {size: 1}",
		"a", `spec: {size: 3, ports: [{name: web, port: 80}]}, status: {token: w, owners: {r: 1}, at: "2030-01-01T00:00:09Z", ip: 10.0.0.7, observedGeneration: 4, input-hash: a}`), ""),
	Entry("may have rivals swapped", widgets("b", "spec: {size: 3, ports: [{name: web, port: 80}]}", "a", "spec: {size: 1}"), ""),
	Entry("names a wrong field", widgets("a", "spec: {size: 3, ports: [{name: web, port: 81}]}", "b", "spec: {size: 1}"),
		`widget spec.ports[web].port: {"object":"widget.v1.example.com/a","match":{"spec":{"ports":[{"name":"web","port":80}]}}}`),
	Entry("names a field too many", widgets("a", "spec: {size: 3, ports: [{name: web, port: 80}]}", "b", "spec: {size: 1, held: true}"),
		`widget spec.held: {"object":"widget.v1.example.com/b","match":{"spec":{"held":true}},"count":0}`),
	Entry("names a missing object", widgets("a", "spec: {size: 3, ports: [{name: web, port: 80}]}"), `widget exists: {"object":"widget.v1.example.com/b"}`),
	Entry("names an object too many", widgets("a", "spec: {size: 3, ports: [{name: web, port: 80}]}", "b", "spec: {size: 1}", "c", ""),
		`widget exists: {"object":"widget.v1.example.com/c","count":0}`),
)

var _ = It("counts the objects of a kind whose names vary", func() {
	end := endStateOf(widgets("a-1", "spec: {size: 3}"), widgets("a-2", "spec: {size: 3}"))
	Expect(firstDifference(end, widgets("a-3", "spec: {size: 3}"))).To(BeEmpty())
	Expect(firstDifference(end, widgets("a-3", "spec: {size: 3}", "a-4", "spec: {size: 3}"))).To(Equal(`widget exists: {"object":"widget.v1.example.com","count":1}`))
})

var _ = DescribeTable("the status of an object that has ended", func(ending string, counts bool) {
	after := func(pods int) state {
		return widgets("a", fmt.Sprintf(`status: {pods: %d, conditions: [{type: %s, status: "True"}]}`, pods, ending))
	}
	differs := firstDifference(endStateOf(after(2)), after(1)) != ""
	Expect(differs).To(Equal(counts))
}, Entry("counts", "Complete", true), Entry("unless it has failed", "Failed", false))

var _ = It("goes by the order of revisions, and not by their numbers", func() {
	revisions := func(a, b int) state {
		var events []trace.Event
		for name, number := range map[string]int{"a": a, "b": b} {
			content := fmt.Appendf(nil, `{"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": {"name": %q}, "revision": %d}`, name, number)
			events = append(events, trace.Event{Object: &trace.Object{Kind: controllerRevision, Name: name, UID: name, Content: content}})
		}
		return stateAt(events, forEver)
	}
	end := endStateOf(revisions(1, 2))
	Expect(firstDifference(end, revisions(3, 4))).To(BeEmpty())
	Expect(firstDifference(end, revisions(1, 1))).To(Equal(`controllerrevision revision: {"object":"controllerrevision.v1.apps/b","match":{"revision":2}}`))
})

var _ = DescribeTable("the usual end is not owed after a create that may have landed unseen",
	func(resource string, effect faults.Effect, excused bool) {
		fault := faults.Fault{Request: &faults.RequestMatcher{Verb: "create", Resource: resource}, Do: effect}
		t := trial{subject: &subject{}, disturbed: disturbed{plan: plan{{step: scenarios.Step{Inject: &fault}}}}}
		Expect(t.hasSurplus()).To(Equal(excused))
	},
	Entry("of a claim", "resourceclaims", faults.LandLate, true),
	Entry("unless it was refused", "resourceclaims", faults.Refuse, false),
	Entry("unless it is an operator's own object", "widgets", faults.LandLate, false),
)

func TestNoRunThatAnEndStateWasLearntFromDiffersFromIt(t *testing.T) {
	fields := rapid.SampledFrom([]string{"", "spec: {a: 1}", "spec: {a: 2, b: [x]}", "spec: {b: [{name: x, c: {d: 1}}]}", "spec: {a: {b: 1}}, status: {a: 1}"})
	states := rapid.Map(rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), fields), func(byName map[string]string) state {
		var all []string
		for name, fields := range byName {
			all = append(all, name, fields)
		}
		return widgets(all...)
	})
	rapid.Check(t, func(t *rapid.T) {
		learnt := rapid.SliceOfN(states, 1, 4).Draw(t, "states")
		for _, s := range learnt {
			NewWithT(t).Expect(endStateOf(learnt...).differences(s)).To(BeEmpty())
		}
	})
}

var _ = DescribeTable("a spec's end", func(lacksPods bool, usual, now string, isWrong, isPending bool) {
	stateWith := func(status string) state {
		s := state{}
		content := `{"status":{"conditions":[{"type":"Ready","status":"` + status + `"}]}}`
		s.addConditions([]*history.Version{{Object: &trace.Object{APIVersion: "shop/v1", Kind: "Site", Name: "a", Content: []byte(content)}}})
		return s
	}
	wrong, pending := rest{state: stateWith(now), lacksPods: lacksPods}.against(endStateOf(stateWith(usual)))
	Expect([]bool{wrong != "", pending != ""}).To(Equal([]bool{isWrong, isPending}))
},
	Entry("is wrong without a condition", false, "True", "False", true, false),
	Entry("unless that may be waiting for pods", true, "True", "False", false, true),
	Entry("is wrong with one too many, pods or not", true, "False", "True", true, false),
)
