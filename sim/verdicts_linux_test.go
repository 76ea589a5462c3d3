package sim

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/reports"
	"github.com/lockstep/lockstep/reports/trace"
	"github.com/lockstep/lockstep/scenarios"
)

// Parts of scenarios, in flow style.
const (
	applyTrain = `{apply: {apiVersion: batch/v1, kind: Job, metadata: {name: train, labels: {team: vision}},
		spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: trainer}]}}}}}`
	trainFails = `pods: [{run: 2s, exit: 1}], steps: [` + applyTrain + `, {await: {object: job/train, condition: Failed}}`
	stuckMap   = `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/x]}}}, {delete: {object: configmap/held}}`
	aWidget    = `{apply: [{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
		spec: {group: example.com, scope: Namespaced, names: {plural: widgets, kind: Widget}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer},
		mode: {type: string, enum: [Fast, Safe]}, extra: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}]}}, {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}]}`
	askMoody = `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: question}}}, {await: {object: configmap/answer, within: 10s}}`
)

func moody(way string) string {
	return `controllers: [{use: testdata/moody/controller.yaml, args: [` + way + `]}], `
}

func scenarioOf(body string) []scenarios.Scenario {
	GinkgoHelper()
	scenario := scenarios.Scenario{Name: "case"}
	Expect(yaml.UnmarshalStrict([]byte("{"+body+"}"), &scenario)).To(Succeed())
	return []scenarios.Scenario{scenario}
}

var _ = Describe("the judge", Label("verdicts"), Ordered, ContinueOnFailure, func() {
	var session *Session
	BeforeAll(func(ctx context.Context) { session, _ = open(ctx) })
	play := func(ctx context.Context, body string, options Options) Result {
		GinkgoHelper()
		options.Seed = 1
		results, err := session.Run(ctx, scenarioOf(body), options)
		Expect(err).NotTo(HaveOccurred())
		return results[0]
	}
	never := func(check string) string { return trainFails + `], never: [{name: it, ` + check + `}]` }

	unjudged := func(reason string) OmegaMatcher {
		return And(HaveField("Verdict", trace.Failed), HaveField("Message", MatchRegexp(`^it was not judged.*; \w`)),
			HaveField("Found", ContainSubstring(reason)), HaveField("Unjudged", HaveLen(1)))
	}
	clean := And(HaveField("Verdict", trace.Passed), HaveField("Unjudged", BeEmpty()), HaveField("Warnings", BeEmpty()))
	refused := func(message string) OmegaMatcher {
		return And(HaveField("BadInput", true), HaveField("Message", ContainSubstring(message)))
	}
	failed := func(at, message string) OmegaMatcher {
		return And(HaveField("Verdict", trace.Failed), HaveField("FailedAt", at), HaveField("Message", ContainSubstring(message)))
	}

	DescribeTable("rules on",
		func(ctx context.Context, body string, wanted OmegaMatcher) {
			result := play(ctx, body, Options{})
			result.Conditions, result.Steps, result.Builds = nil, nil, nil // they would bury a failure's message
			Expect(result).To(wanted)
		},
		Entry("a misspelt name", never("object: job/trian, condition: Failed"), unjudged(`did you mean "train"`)),
		Entry("a misspelt owner", never("object: pods, ownedBy: job/trian"), unjudged("there never was the owner")),
		Entry("a misspelt label", never("object: jobs, labels: {team: visoin}"), unjudged(`did you mean "vision"`)),
		Entry("a misspelt namespace", never("object: jobs, namespace: defaut"), unjudged("there never was a namespace")),
		Entry("a never that selects nothing", never("object: deployments, condition: Available"), unjudged("selected no object")),
		Entry("a never that forbids an object", never("object: job/other"), clean),
		Entry("a never that forbids a kind", never("object: deployments"), clean),
		Entry("a never that holds", never("object: job/train, condition: Complete"), clean),
		Entry("a misspelt condition", never("object: job/train, condition: Completed"), unjudged(`did you mean "Complete"`)),
		Entry("a misspelt condition that came true", never("object: job/train, condition: Faild"), unjudged(`did you mean "Failed"`)),
		Entry("a word that only looks misspelt", never(`object: job/train, cel: "has(self.status.conditions) && self.status.conditions.exists(c, c.type.matches('^Faild$'))"`), clean),
		Entry("a name that only looks misspelt", never(`object: jobs, where: "self.metadata.name == 'trains'"`), clean),
		Entry("a phase that no pod can have", never(`object: pods, cel: "self.status.phase == 'Crashed'"`), unjudged("the choices are Pending")),
		Entry("a misspelt reason", never("object: job/train, condition: Failed, reason: BackofLimitExceeded"), unjudged("BackoffLimitExceeded")),
		Entry("a misspelt phase", never(`object: pods, cel: "self.status.phase == 'Faild'"`), unjudged(`did you mean "Failed"`)),
		Entry("a misspelt field in has()", never(`object: jobs, cel: "has(self.status.faild)"`), unjudged(`unknown field "faild"`)),
		Entry("a misspelt field in a loop", never(`object: jobs, cel: "has(self.status.conditions) && self.status.conditions.exists(c, has(c.tpye))"`), unjudged(`"tpye"`)),
		Entry("an expression without a value", never(`object: jobs, cel: "self.status.succeeded > 0"`), unjudged("could never be evaluated")),
		Entry("a wait for a misspelt object to go", trainFails+`, {await: {object: job/trian, count: 0}}]`, unjudged(`did you mean "train"`)),
		Entry("a where that cannot read a body", never(`request: {resource: pods, where: "verb == 'create' && body.spec.restartPolcy == 'Never'"}`), unjudged("could never be evaluated")),
		Entry("a where that can", never(`request: {resource: pods, where: "verb == 'create' && body.spec.restartPolicy == 'Always'"}`), clean),
		Entry("a misspelt name of a request", never("request: {verb: update, resource: jobs/status, name: trian}"), unjudged(`did you mean "train"`)),
		Entry("a pod rule that covers nothing", strings.Replace(trainFails, "[", "[{labels: {jobname: train}, run: 1s}, ", 1)+"]", unjudged("covered no container")),
		Entry("a probability that matches nothing", `steps: [{inject: {name: f, request: {resource: secrets}, do: refuse, probability: 1}}]`, unjudged("request")),
		Entry("a probability that spares all", strings.Replace(trainFails, "steps: [", "steps: [{inject: {name: f, request: {resource: pods}, do: refuse, probability: 0.00001}}, ", 1)+"]", clean),

		Entry("a field that a built-in kind lacks", `steps: [{expect: {object: "no", match: {status: {phaze: ""}}}}]`, refused(`did you mean "phase"`)),
		Entry("a field that a CRD lacks", `steps: [`+aWidget+`, {expect: {object: widgets, match: {spec: {sise: 0}}}}]`, refused(`did you mean "size"`)),
		Entry("a word that a CRD rules out", `steps: [`+aWidget+`, {expect: {object: widgets, match: {spec: {mode: Quick}}, count: 0}}]`, refused("the choices are Fast, Safe")),
		Entry("a field that a CRD leaves open", `steps: [`+aWidget+`, {expect: {object: widgets, match: {metadata: {name: a}, spec: {extra: {any: 0}}}}}]`, clean),
		Entry("a resource that does not exist", never("request: {resource: jbos}"), refused(`did you mean "jobs"`)),
		Entry("a subresource that does not exist", never("request: {resource: jobs.batch/stauts}"), refused(`did you mean "jobs.batch/status"`)),
		Entry("a resource in CEL that does not exist", never(`request: {where: "resource == 'job'"}`), refused(`no resource "job"`)),
		Entry("a watch of a resource that does not exist", `steps: [{inject: {name: f, watch: {resource: jbos}, do: close, probability: 0.5}}]`, refused("jbos")),

		Entry("the write whose object was awaited", `steps: [`+applyTrain+`, {await: {object: pods, count: 1}},
			{expect: {request: {from: job-controller, verb: create, resource: pods, code: 201}, count: 1}}]`, clean),
		Entry("the same with its answer held", `steps: [{inject: {name: f, request: {verb: create, resource: pods}, do: hold-response}}, `+applyTrain+`,
			{await: {object: pods, count: 1}}, {expect: {request: {verb: create, resource: pods, from: job-controller}, count: 1}}, {await: {fault: f}}]`, clean),

		Entry("a checker after a step that acts", `checkers: [no-stuck-finalizer], steps: [`+stuckMap+`]`, failed("no-stuck-finalizer", "")),
		Entry("a checker under a fault", `checkers: [no-stuck-finalizer], steps: [{inject: {name: slow, request: {from: kubelet, resource: leases}, do: delay, by: 10ms}},
			`+stuckMap+`, {sleep: 30s}]`, failed("no-stuck-finalizer", "")),
		Entry("a checker with a process down", `checkers: [no-orphan], steps: [{kill: kube-scheduler}]`, unjudged("kube-scheduler/0 is down")),
		Entry("every checker but Kueue's on a calm run", `checkers: [no-panic, job-accounting, no-orphan, no-stuck-finalizer, no-hot-loop, no-busy-process], `+trainFails+"]", clean),
		Entry("a checker of a kind that the run lacks", `checkers: [kueue-quota], `+trainFails+"]", unjudged("the run had no Workload")),

		Entry("a loop with generated names", moody("generate")+`checkers: [no-hot-loop], steps: [`+askMoody+`]`, failed("no-hot-loop", "")),
		Entry("a controller that keeps exiting", moody("crashloop")+`steps: [`+askMoody+`, {sleep: 1m}]`,
			And(failed("moody/0", "keeps exiting"), HaveField("Log", ContainSubstring("giving up")))),
		Entry("a panic in a run that reproduces", moody("recover")+`reproduces: bug, steps: [`+askMoody+`, {sleep: 3s}, {name: bug, expect: {object: secrets}}]`,
			failed("moody/0", "panicked")),
	)

	It("says in every report what was not judged, and judges the run the same when saved", func(ctx context.Context) {
		out := GinkgoT().TempDir()
		result := play(ctx, never("object: job/trian, condition: Failed"), Options{Out: out})
		Expect(Save(reports.Report{Runs: []Result{result}}, out)).To(Succeed())
		for _, name := range []string{reports.JSONFile, reports.JUnitFile, reports.MarkdownFile, reports.HTMLFile} {
			Expect(os.ReadFile(filepath.Join(out, name))).To(ContainSubstring("there never was a job"), name)
		}
		Expect(LoadReport(result.Dir)).To(HaveField("Runs", ConsistOf(And(failed("it", "not judged"), HaveField("Rulings", result.Rulings)))))
	})

	It("fails only a strict run for relying on what is not modelled", func(ctx context.Context) {
		const body = `steps: [{apply: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: main, image: app}],
			initContainers: [{name: first, image: app, command: [migrate]}]}}}, {await: {object: pod/a, condition: Ready}}]`
		guess := ContainSubstring(`does not know the program migrate`)
		Expect(play(ctx, body, Options{})).To(And(HaveField("Verdict", trace.Passed), HaveField("Warnings", ConsistOf(guess))))
		Expect(play(ctx, body, Options{Strict: true})).To(And(failed("", "strict"), HaveField("Found", guess)))
	})

	It("keeps the values of a Secret out of every file", func(ctx context.Context) {
		const value = "Q0FOQVJZ"
		out := GinkgoT().TempDir()
		result := play(ctx, strings.ReplaceAll(`steps: [
			{apply: {apiVersion: v1, kind: Secret, metadata: {name: db}, data: {k: VALUE}}},
			{inject: {name: f, request: {where: "body.data.k == 'VALUE'"}, do: refuse, probability: 0.5}},
			{expect: {object: secret/db, match: {data: {k: VALUE}}, cel: "self.data.k == 'VALUE'", as: db}},
			{expect: {object: $db, where: "self.data.k == 'VALUE'"}},
			{expect: {object: nodes, cel: "db.data.k == 'VALUE'"}},
			{patch: {object: secrets, where: "self.data.k == 'VALUE'", merge: {metadata: {labels: {a: b}}}}},
			{expect: {request: {resource: secrets, where: "body.data.k == 'VALUE'"}, count: 1}},
			{get: {object: Secret/db, match: {data: {other: VALUE}}, cel: "self.data.k != 'VALUE'"}}],
			never: [{name: it, object: secrets, cel: "self.data.missing == 'VALUE'"}]`, "VALUE", value), Options{Out: out})
		Expect(result).To(failed("step 8", "not true"))
		Expect(Save(reports.Report{Runs: []Result{result}}, out)).To(Succeed())
		for _, file := range []string{filepath.Join(result.Dir, reports.TraceFile), filepath.Join(out, reports.JSONFile), filepath.Join(out, reports.HTMLFile)} {
			Expect(os.ReadFile(file)).NotTo(ContainSubstring(value))
		}
	})
})
