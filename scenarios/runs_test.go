package scenarios_test

import (
	"encoding/json"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("Runs", func() {
	It("fills in the nodes", func() {
		nodes := runsOf(oneStep)[0].Nodes
		Expect(nodes).To(HaveLen(1))
		Expect(nodes[0].Names()).To(Equal([]string{"node-0", "node-1", "node-2"}))

		nodes = runsOf(oneStep + "nodes: [{name: big, allocatable: {cpu: 64, example.com/gpu: 1}}]")[0].Nodes
		Expect(nodes[0].Names()).To(Equal([]string{"big"}))
		Expect(json.Marshal(nodes[0].Allocatable)).To(MatchJSON(`{"cpu": "64", "example.com/gpu": "1", "memory": "16Gi", "pods": "110"}`))

		Expect(runsOf(oneStep + "nodes: []")[0].Nodes).To(BeEmpty())
	})

	It("merges a variant's controllers over the scenario's", func() {
		runs := runsOf(oneStep + `
kubernetes: v1.35.12
controllers:
  - {use: kueue, replicas: 2, args: [-a], config: {wait: {timeout: 5m, limit: 9007199254740993}, list: [1, 2]}}
variants:
  - name: plain
  - name: changed
    kubernetes: v1.34.3
    controllers:
      - {use: kueue, version: v0.17.0, args: [], config: {wait: {timeout: 1m}, list: [3]}}
      - {use: kube-scheduler}
`)
		Expect(runs[0].Kubernetes).To(Equal("v1.35.12"))
		Expect(runs[0].Controllers).To(HaveExactElements(HaveField("Args", ConsistOf("-a"))))
		Expect(runs[0].Controllers[0].Config).To(HaveKeyWithValue("wait", HaveKeyWithValue("timeout", "5m")))
		Expect(runs[1].Kubernetes).To(Equal("v1.34.3"))
		Expect(runs[1].Controllers).To(Equal([]scenarios.ControllerUse{
			{Use: "kueue", Version: "v0.17.0", Replicas: 2, Args: []string{}, Config: map[string]any{
				"wait": map[string]any{"timeout": "1m", "limit": int64(9007199254740993)},
				"list": []any{int64(3)},
			}},
			{Use: "kube-scheduler", Replicas: 1},
		}))
	})

	It("lets variants inherit, replace and clear a known bug", func() {
		runs := runsOf(`
steps: [{name: step, sleep: 1s}]
never: [{name: bad, object: pods}]
reproduces: step
instead: {object: pods}
variants:
  - {name: inherits}
  - {name: replaces, reproduces: bad, instead: {object: jobs}}
  - {name: clears, reproduces: ""}
`)
		Expect(runs).To(HaveExactElements(
			And(HaveField("Reproduces", "step"), HaveField("Instead.Object", "pods")),
			And(HaveField("Reproduces", "bad"), HaveField("Instead.Object", "jobs")),
			And(HaveField("Reproduces", ""), HaveField("Instead", BeNil())),
		))
	})

	It("gives each variant its own steps, with their lines", func() {
		runs := runsOf("variants: [{name: a}, {name: b}]\nsteps:\n- {name: same, sleep: 1s, only: [a]}\n- {name: same, sleep: 2s, only: [b]}\n- sleep: 3s")
		Expect(runs[0].Steps).To(HaveExactElements(HaveField("Line", 6), HaveField("Line", 8)))
		Expect(runs[1].Steps).To(HaveExactElements(HaveField("Line", 7), HaveField("Line", 8)))
	})

	It("reads paths from the scenario's folder", func() {
		enter(files{
			"tests/s.yaml": heading + "controllers: [{use: ../widget.yaml}]\nsteps: [{apply: m.yaml}, {restart: widget/1}]\n" +
				"variants: [{name: a, controllers: [{use: ./../widget.yaml, replicas: 2, patch: a.patch}]}]",
			"tests/m.yaml": configMap, "tests/a.patch": diff, "widget.yaml": widget,
		})
		here, err := filepath.Abs(".")
		Expect(err).NotTo(HaveOccurred())
		run := runsIn("tests")[0]
		Expect(run.Controllers).To(ConsistOf(scenarios.ControllerUse{Use: here + "/widget.yaml", Replicas: 2, Patch: here + "/tests/a.patch"}))
		Expect(*run.Steps[0].Apply).To(ConsistOf(HaveField("Object", MatchYAML(configMap))))
	})

	It("takes a scenario written in Go, and shares no memory with it", func() {
		scenario := scenarios.Scenario{Name: "in-go", Steps: []scenarios.Step{{Sleep: &metav1.Duration{Duration: time.Second}}}}
		runs, err := scenario.Runs()
		Expect(err).NotTo(HaveOccurred())
		runs[0].Steps[0].Sleep.Duration = 0
		Expect(scenario.Steps[0].Sleep.Duration).To(Equal(time.Second))

		scenario.Steps = append(scenario.Steps, scenarios.Step{Expect: &scenarios.Check{}})
		Expect(scenario.Runs()).Error().To(MatchError("steps[1].expect: needs an object, such as job/train or pods"))
	})

	It("takes every step, in its short and long forms", func() {
		Expect(runsOf(everyStep)[0].Steps).To(HaveLen(24))
	})
})

const everyStep = `
controllers: [{use: kueue, replicas: 2}]
pods:
  - {labels: {a: b}, where: has(self.spec), times: 1, per: index, start: 5s, run: 10s, exit: 1, onTerm: {after: 5s, exit: 0}}
  - {run: forever, onTerm: ignore, ready: false, container: main}
steps:
  - {name: first, apply: {apiVersion: v1, kind: Node, metadata: {name: late}}, copies: 2}
  - {patch: {object: pods, condition: Ready=false, limit: 1, as: victim}, rejected: denied}
  - patch: {object: job/a, json: [{op: add, path: /a, value: null}, {op: move, path: /b, from: /a}]}
  - replace: {object: $victim, merge: {spec: {}}, subresource: status}
  - delete: {object: pods, ownedBy: $victim, gracePeriod: 0s, propagation: Orphan}
  - evict: {object: pods, namespace: "*"}
  - exit: {object: pods, code: 2}
  - node: {name: late-1, state: down}
  - kill: kueue/leader
  - start: {process: kueue/1, version: v0.17.0, config: {a: 1}}
  - restart: {process: etcd, graceful: true}
  - pause: {process: kube-scheduler, for: 5s}
  - inject: {name: held, request: {from: job-controller, verb: create}, do: hold-request}
  - inject: {name: frozen, watch: {from: kube-controller-manager, resource: jobs}, do: freeze}
  - await: {fault: held, within: 1m}
  - heal: {name: held, do: error, code: 500}
  - heal: frozen
  - inject: {name: frozen, watch: {}, do: freeze}
  - sleep: 0s
  - expect: {request: {from: kueue, code: 409}, count: 1}
  - expect: {object: "clusterrole/system:node"}
  - await: {object: pods, cel: self.metadata.uid != victim.metadata.uid, since: first, notBefore: 1s}
  - keep: {object: workloads.kueue.x-k8s.io, condition: Active=False, reason: Stopped, for: 1m}
  - get: {object: job/a, subresource: status}
never: [{name: back, object: pods, cel: oldSelf.status.phase == victim.status.phase}]
`
