package scenarios_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/scenarios"
)

var _ = Describe("Validation", func() {
	DescribeTable("reports a wrong step once, at its line",
		func(step, problem string) {
			enter(files{"queues.yaml": configMap, "empty.yaml": "# nothing", "s.yaml": heading + `steps:
- {name: outage-begins, inject: {name: outage, webhook: a.example, do: refuse}}
- expect: {object: pods, as: victim}
- ` + step})
			Expect(mistakesIn("s.yaml")).To(ConsistOf(And(HavePrefix("s.yaml:7: steps[2]"), ContainSubstring(problem))))
		},
		EntryDescription("%s: %s"),
		Entry(nil, "{name: a}", "needs one of apply, create, patch"),
		Entry(nil, "{sleep: 1s, heal: outage}", "cannot stand beside heal"),
		Entry(nil, "{frobnicate: 1}", `unknown key "frobnicate"`),
		Entry(nil, "{await: {object: pods}, within: 1s}", `put it inside "await"`),
		Entry(nil, "{name: outage-begins, sleep: 1s}", "already a step"),
		Entry(nil, "{sleep: 1s, only: [a]}", `unknown variant "a"`),
		Entry(nil, "{sleep: 1s, copies: 2}", "only with apply"),
		Entry(nil, "{sleep: 1s, rejected: x}", "only with a step that writes"),
		Entry(nil, "sleep: 30", `did you mean "30s"?`),
		Entry(nil, "sleep: -1s", "must not be negative"),
		Entry(nil, "sleep: 721h", "limit of 720h"),
		Entry(nil, "apply: queue.yaml", `did you mean "queues.yaml"?`),
		Entry(nil, "apply: empty.yaml", "holds no manifest"),
		Entry(nil, "apply: /dev/null", "not a regular file"),
		Entry(nil, "apply: []", "nothing to apply"),
		Entry(nil, "apply: [{apiVersion: v1, metadata: {name: a}}]", "apply[0].kind: is missing"),
		Entry(nil, "apply: {apiVersion: v1, kind: Pod, metadata: {name: 7}}", "metadata.name: must be text"),
		Entry(nil, "apply: {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {b: true}}}", "in quotes"),
		Entry(nil, "{apply: queues.yaml, copies: 0}", "from 1 to 100000"),
		Entry(nil, "{apply: [queues.yaml, queues.yaml], copies: 60000}", "limit of 100000 objects"),
		Entry(nil, "{apply: {apiVersion: v1, kind: Node, metadata: {name: a}}, copies: 5000}", "limit of 5000 nodes"),
		Entry(nil, "patch: {object: pods}", "needs one of merge, json"),
		Entry(nil, "patch: {object: pods, merge: text}", "must be a part of the object"),
		Entry(nil, "patch: {object: pods, json: {}}", "must be a list of operations"),
		Entry(nil, "patch: {object: pods, json: [{op: remvoe, path: /a}]}", `did you mean "remove"?`),
		Entry(nil, "patch: {object: pods, json: [{op: add, path: a.b, value: 1}]}", "JSON pointer"),
		Entry(nil, "replace: {object: pods, condition: Ready=Flase}", `did you mean "False"?`),
		Entry(nil, "delete: {object: pods, propagation: orphan}", `did you mean "Orphan"?`),
		Entry(nil, "delete: {object: pods, gracePeriod: 1500ms}", "whole seconds"),
		Entry(nil, "delete: {object: pod/a, collection: true}", "a collection is a type"),
		Entry(nil, "evict: {object: $victm}", `did you mean "victim"?`),
		Entry(nil, "expect: {object: job/a, condition: “Failed”}", "curly quotes"),
		Entry(nil, "expect: {object: pods, match: {status: {phase: “Failed”}}}", "curly quotes"),
		Entry(nil, "expect: {object: job/a, condition: Failed = True, reason: “BackoffLimitExceeded”}", "curly quotes"),
		Entry(nil, "expect: {object: widgets, condition: “Ready”=False}", "quotation marks in “Ready” are a part"),
		Entry(nil, `expect: {object: widgets, condition: Ready, reason: "'Lost'"}`, "quotation marks in 'Lost' are a part"),
		Entry(nil, `expect: {object: widgets, condition: "Rea\u200Bdy"}`, "U+200B"),
		Entry(nil, `expect: {object: widgets, cel: "self.status.phase == '‘Lost’'"}`, "curly quotes"),
		Entry(nil, "expect: {object: configmaps, match: {data: {“mode”: loud}}}", "quotation marks in “mode”"),
		Entry(nil, "expect: {object: job/night–shift, count: 0}", "U+2013"),
		Entry(nil, "expect: {request: {name: night–shift}, count: 0}", "U+2013"),
		Entry(nil, "containers: {object: pods, exec: [{command: “psql *”}]}", "curly quotes"),
		Entry(nil, "patch: {object: pods, condition: “Ready”}", "quotation marks"),
		Entry(nil, "expect: {object: job/a, condition: Failed True}", `cannot be "Failed True"`),
		Entry(nil, "expect: {object: pods, match: {status: {phase: Completed}}}", "the choices are Pending, Running, Succeeded"),
		Entry(nil, "expect: {object: pods, match: {status: {conditions: [{type: Ready, status: False}]}}}", "put it in quotes"),
		Entry(nil, `expect: {object: jobs, match: {status: {failed: "1"}}}`, "must be a number"),
		Entry(nil, "evict: {object: pod a}", "is not like pods"),
		Entry(nil, "evict: {object: pods, as: self}", "already has a meaning"),
		Entry(nil, "evict: {object: pods, labels: {a/b/c: d}}", "is not valid"),
		Entry(nil, "exit: {object: pods, code: 256}", "from 0 to 255"),
		Entry(nil, "node: {name: node0, state: down}", `did you mean "node-0"?`),
		Entry(nil, "node: {name: node-0, state: off}", "the choices are down, notReady, poweredOff, up"),
		Entry(nil, "containers: {object: pods}", "it changes nothing"),
		Entry(nil, "containers: {object: $victm, ready: false}", `did you mean "victim"?`),
		Entry(nil, "containers: {object: pods, http: [{path: healthz}]}", "a path begins with /"),
		Entry(nil, "containers: {object: pods, http: [{status: 50}]}", "from 200 to 599"),
		Entry(nil, "containers: {object: pods, http: [{port: 70000}]}", "65535"),
		Entry(nil, "containers: {object: pods, exec: [{exit: 256}]}", "from 0 to 255"),
		Entry(nil, "containers: {object: pods, exec: [{command: }]}", "is empty"),
		Entry(nil, "inject: {name: f, request: {from: garbage-colector-controller}, do: error, code: 500}", `did you mean "garbage-collector-controller"?`),
		Entry(nil, "kill: kube-schedular", `did you mean "kube-scheduler"?`),
		Entry(nil, "kill: kueue", `unknown process "kueue"`),
		Entry(nil, "kill: etcd/1", "etcd has no replica"),
		Entry(nil, "restart: {process: kube-scheduler, version: 1.34.3}", `did you mean "v1.34.3"?`),
		Entry(nil, "pause: {process: etcd}", "more than 0s"),
		Entry(nil, "stall: {process: etcd}", "more than 0s"),
		Entry(nil, "inject: {name: outage, webhook: b.example, do: refuse}", "already a fault"),
		Entry(nil, "inject: {name: b, webhook: b.example, do: refuze}", `"refuse"`),
		Entry(nil, "inject: {name: b, request: {from: kueue}, do: refuse}", `unknown process "kueue"`),
		Entry(nil, "inject: {name: b, watch: {from: job-controller}, do: close}", "unknown process"),
		Entry(nil, "heal: outgae", `did you mean "outage"?`),
		Entry(nil, "heal: {name: outage, do: refuse}", "holds no calls"),
		Entry(nil, "expect: {condition: Ready}", "needs an object"),
		Entry(nil, "expect: {object: pods, reason: Done}", "only with condition"),
		Entry(nil, "expect: {object: pods, cel: slef.a}", `did you mean "self"?`),
		Entry(nil, "expect: {object: pods, cel: status.ready == 2}", `did you mean "self.status"?`),
		Entry(nil, "expect: {object: pods, cel: self.a = 1}", "bad CEL"),
		Entry(nil, "expect: {object: pods, where: 1 + 1}", "true or false"),
		Entry(nil, "expect: {object: pods, as: own, cel: own == self}", `unknown name "own"`),
		Entry(nil, "expect: {object: pods, limit: 1, count: 2}", "can never be 2"),
		Entry(nil, "expect: {object: pods, request: {}}", "cannot stand beside request"),
		Entry(nil, "expect: {request: {verb: pach}}", `"patch"`),
		Entry(nil, "await: {object: pods, since: outage-begin}", `did you mean "outage-begins"?`),
		Entry(nil, "await: {object: pods, notBefore: 6m}", "later than within"),
		Entry(nil, "await: {object: pods, budget: {}}", "needs one of p50"),
		Entry(nil, "await: {object: pods, within: 5s, budget: {p95: 6s}}", "could never be exceeded"),
		Entry(nil, "await: {fault: outage, object: pods}", "cannot stand beside fault"),
		Entry(nil, "keep: {object: pods}", "more than 0s"),

		Entry(nil, "expect: {object: job/a, match: {status: {faild: 0}}}", `match.status.faild: unknown field "faild"; did you mean "failed"?`),
		Entry(nil, "expect: {object: jobs.batch, match: {status: {conditions: [{typ: Failed}]}}}", `conditions[0].typ: unknown field`),
		Entry(nil, "expect: {object: pods, match: {status: {conditions: {type: Ready}}}}", "must be a list"),
		Entry(nil, "expect: {object: pods, match: {status: 'phase:Failed'}}", "must be a map"),
		Entry(nil, "expect: {object: pods, match: {}}", "names no value"),
		Entry(nil, "expect: {object: widgets, match: {status: {}}}", "names no value"),
		Entry(nil, "expect: {object: widgets, match: {status: {ready: }}}", "write null"),
		Entry(nil, "expect: {object: pods, condition: }", "is empty"),
		Entry(nil, "expect: {object: pods, condition: ''}", "is empty"),
		Entry(nil, "expect: {object: pods, cel: null}", "is empty"),
		Entry(nil, "expect: {object: pods, match: }", "is empty"),
		Entry(nil, "expect: {object: pods, count: }", "is empty"),
		Entry(nil, "delete: {object: pods, ownedBy: }", "is empty"),
		Entry(nil, "await: {object: pods, within: }", "is empty"),
		Entry(nil, "{delete: {object: pods}, rejected: }", "is empty"),
		Entry(nil, "expect: {request: {from: , verb: get}}", "is empty"),
		Entry(nil, "expect: {object: pods, cel: ! has(self.status)}", "reads ! as a tag"),
		Entry(nil, "expect: {object: pods, where: &a ! has(self.status)}", "reads ! as a tag"),
		Entry(nil, "expect: {object: pods, condition: ! Ready}", "reads ! as a tag"),
		Entry(nil, "expect: {object: pods, condition: Ready!=True}", "is not a condition's type"),
		Entry(nil, "expect: {object: pods, condition: '!Ready'}", "is not a condition's type"),
		Entry(nil, "expect: {object: pods, condition: not Ready}", "is not a condition's type"),
		Entry(nil, "patch: {object: pods, condition: Ready!=True}", "is not a condition's type"),
		Entry(nil, "expect: {request: {from: job-controler}}", `unknown caller "job-controler"; did you mean "job-controller"?`),
		Entry(nil, "inject: {name: b, request: {from: nobody}, do: refuse}", `unknown caller "nobody"`),
		Entry(nil, "inject: {name: b, request: {resource: pod/status}, do: refuse}", `did you mean "pods/status"?`),
		Entry(nil, "inject: {name: b, watch: {resource: job.batch}, do: close}", `did you mean "jobs.batch"?`),
		Entry(nil, `expect: {request: {where: 'resource == "jobs" && subresource == "status"'}}`, "can never be true"),
		Entry(nil, `expect: {request: {where: 'subresource != "" && (resource in ["jobs", "pods"] || name == "a")'}}`, "can never be true"),
		Entry(nil, `expect: {request: {resource: jobs/status, where: '"jobs" == resource'}}`, "can never be true"),
		Entry(nil, `expect: {request: {resource: jobs, where: 'subresource == "status"'}}`, "jobs/* selects"),
		Entry(nil, `expect: {request: {where: 'verb == "pacth"'}}`, `did you mean "patch"?`),
	)

	DescribeTable("reports any other mistake once, at its line",
		func(line, problem string) {
			enter(files{"s.yaml": heading + "steps: [{name: settled, sleep: 1s}]\n" + line, "notes.txt": "text"})
			Expect(mistakesIn("s.yaml")).To(ConsistOf(And(HavePrefix("s.yaml:5: "), ContainSubstring(problem))))
		},
		EntryDescription("%s: %s"),
		Entry(nil, "kubernetes: '1.34'", `did you mean "v1.34.0"?`),
		Entry(nil, "controllers: [{use: kueu}]", `kueue`),
		Entry(nil, "controllers: [{use: ./widget.yaml}]", "no such file"),
		Entry(nil, "controllers: [{use: kueue}, {use: kueue}]", "already a controller"),
		Entry(nil, "controllers: [{use: kueue, version: latest}]", "not an exact module version"),
		Entry(nil, "controllers: [{use: kueue, replicas: 10}]", "from 1 to 9"),
		Entry(nil, "controllers: [{use: etcd, replicas: 3}]", "runs as one replica"),
		Entry(nil, "controllers: [{use: kueue, patch: notes.txt}]", "not a unified diff"),
		Entry(nil, "nodes: [{name: a, count: 9000000000}]", "limit of 5000 nodes"),
		Entry(nil, "nodes: [{name: a, count: 2}, {name: a-1}]", `already a node "a-1"`),
		Entry(nil, "nodes: [{name: Big_One}]", "is not valid"),
		Entry(nil, "nodes: [{name: a, allocatable: {cpus: 1}}]", `did you mean "cpu"?`),
		Entry(nil, "nodes: [{name: a, taints: [{key: k, effect: NoSchedul}]}]", `did you mean "NoSchedule"?`),
		Entry(nil, "pods: [{exit: 1}]", "never exits"),
		Entry(nil, "pods: [{run: 10, exit: 1}]", `did you mean "10s"?`),
		Entry(nil, "pods: [{times: 0}]", "must be from 1"),
		Entry(nil, "pods: [{per: pods}]", `did you mean "pod"?`),
		Entry(nil, "pods: [{where: oldSelf.a}]", "unknown name"),
		Entry(nil, "never: [{object: pods}]", "name: is missing"),
		Entry(nil, "never: [{name: settled, object: pods}]", "already a step"),
		Entry(nil, "reproduces: setled", `did you mean "settled"?`),
		Entry(nil, "instead: {object: pods}", "only with reproduces"),
		Entry(nil, "variants: [{name: a, instead: {object: pods}}]", "only with reproduces"),
		Entry(nil, "variants: [{name: a}, {name: a}]", "already a variant"),
		Entry(nil, "variants: [{name: ../Before Fix}]", `did you mean "before-fix"?`),
		Entry(nil, "variants: ["+strings.Repeat("{name: a}, ", scenarios.MaxVariants+1)+"]", "limit of 100"),
	)

	It("names the variants in which a reference is wrong, unless it is all", func() {
		enter(files{"s.yaml": heading + `variants: [{name: a}, {name: b}]
steps:
- {inject: {name: outage, webhook: a.example, do: refuse}, only: [a]}
- heal: outage
- heal: other`})
		Expect(mistakesIn(".")).To(HaveExactElements(HaveSuffix(`"outage" (in variant b)`), HaveSuffix(`"other"`)))
	})

	DescribeTable("accepts", func(step string) { Expect(runsOf("steps:\n- " + step)).To(HaveLen(1)) },
		Entry(nil, "expect: {object: pods, match: {metadata: {labels: {any: thing}}, status: {startTime: null}, spec: {containers: [{resources: {}}]}}}"),
		Entry(nil, "expect: {object: workloads, match: {status: {admission: {clusterQueue: a}}}}"),
		Entry(nil, "get: {object: deployment/a, subresource: scale, match: {status: {selector: a}}}"),
		Entry(nil, `expect: {object: pods, cel: "! has(self.status) || 'a! b' == ''"}`),
		Entry(nil, `expect: {request: {from: generic-garbage-collector, where: 'resource == "jobs/status" && subresource == "status"'}}`),
		Entry(nil, `expect: {request: {resource: jobs/*, where: 'resource == "jobs" || subresource == "status"'}}`),
	)

	DescribeTable("loses nothing of a file in silence", func(body, problem string) {
		enter(files{"s.yaml": heading + oneStep + body})
		Expect(mistakesIn(".")).To(ContainElement(MatchRegexp(problem)))
	},
		Entry(nil, "---\nnever: [{name: a, object: pods}]", "^s.yaml:6: .*remove the ---"),
		Entry(nil, "---\n- sleep: 1s", "^s.yaml:6: .*remove the ---"),
		Entry(nil, "never: [{name: a, object: widgets, match: {status: {ready:2}}}]", `^s.yaml:5: put a space after the colon of "ready"`),
		Entry(nil, "never:\n- name: a\n  object: pods\n  cel: !\n", "^s.yaml:8: .*reads ! as a tag"),
		Entry(nil, "...\n%YAML 1.2\n---\n"+configMap, "^s.yaml:6: remove the %YAML directive"),
		Entry(nil, "never: ["+strings.Repeat("{name: a, object: pods},", 10_001)+"]", "10001 checks under never are more than the limit"),
		Entry(nil, strings.Repeat("---\n"+heading+oneStep, 1000), "limit of 1000 scenarios|too many mistakes"),
	)

	It("reads tabs on blank lines and before comments, and keeps those of a block scalar", func() {
		run := runsOf("steps:\n\t\n  - sleep: 1s\n \t# why\n  - apply:\n      apiVersion: v1\n      kind: ConfigMap\n      metadata: {name: a}\n" +
			"      data:\n        make: |\n          all:\n          \t\n\t\n          \t# kept\n\t\n  - sleep: 2s\n")[0]
		Expect(run.Steps).To(HaveLen(3))
		Expect(string((*run.Steps[1].Apply)[0].Object)).To(ContainSubstring(`"all:\n\t\n\n\t# kept\n"`))
	})

	It("adds up simulated time", func() {
		enter(files{"s.yaml": heading + "steps:\n- sleep: 400h\n- keep: {object: pods, for: 400h}\n- sleep: 400h"})
		Expect(mistakesIn(".")).To(ConsistOf(And(HavePrefix("s.yaml:6:"), ContainSubstring("limit of 720h"))))
	})

	It("stops listing when a file is wrong throughout", func() {
		enter(files{"s.yaml": heading + "steps:\n" + strings.Repeat("- heal: a\n", 1000)})
		Expect(mistakesIn(".")).To(And(HaveLen(201), ContainElement(ContainSubstring("too many mistakes"))))
	})
})
