package scenarios_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lockstep/lockstep/scenarios"
)

func applied(manifests string) scenarios.Apply {
	GinkgoHelper()
	enter(files{"s.yaml": heading + "steps: [{apply: m.yaml}]", "m.yaml": manifests})
	return *runsIn("s.yaml")[0].Steps[0].Apply
}

const pastedJob = `
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: "{}"
  creationTimestamp: "2025-01-01T00:00:00Z"
  generation: 1
  labels: {batch.kubernetes.io/controller-uid: 1a, batch.kubernetes.io/job-name: a, controller-uid: 1a, job-name: a, team: x}
  managedFields: [{manager: kubectl}]
  name: a
  ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: nightly, uid: 2b}]
  resourceVersion: "7"
  uid: 1a
spec:
  manualSelector: false
  selector: {matchLabels: {batch.kubernetes.io/controller-uid: 1a}}
  template:
    metadata:
      creationTimestamp: null
      labels: {batch.kubernetes.io/controller-uid: 1a, batch.kubernetes.io/job-name: a, controller-uid: 1a, job-name: a}
    spec: {restartPolicy: Never}
status: {succeeded: 1}
`

var _ = Describe("Manifests", func() {
	DescribeTable("come as single objects",
		func(text string, count int) {
			Expect(applied(text)).To(And(HaveLen(count), HaveEach(HaveField("Object", MatchYAML(configMap)))))
		},
		Entry("from documents", "---\n"+configMap+"\n---\n# nothing\n---\n"+configMap, 2),
		Entry("from a plain list", "["+configMap+", "+configMap+"]", 2),
		Entry("from nested Lists", "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: List, items: ["+configMap+"]}]}", 1),
		Entry("from a typed List", "{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: settings}}]}", 1),
	)

	DescribeTable("lose what another cluster has set",
		func(pasted, clean string) {
			Expect(applied(pasted)).To(ConsistOf(HaveField("Object", MatchYAML(clean))))
		},
		Entry("a claim", `{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: pvc-1, storageClassName: standard}, metadata: {name: data, uid: "1",
  annotations: {pv.kubernetes.io/bind-completed: "yes", pv.kubernetes.io/bound-by-controller: "yes", volume.kubernetes.io/selected-node: old}}}`,
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: standard}}`),
		Entry("a load balancer", `{apiVersion: v1, kind: Service, metadata: {name: web, uid: "1", finalizers: [service.kubernetes.io/load-balancer-cleanup]},
  spec: {type: LoadBalancer, clusterIP: 172.20.0.9, healthCheckNodePort: 31000, ports: [{port: 80, nodePort: 31001}]}}`,
			`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`),
		Entry("a Job", pastedJob,
			"{apiVersion: batch/v1, kind: Job, metadata: {name: a, labels: {team: x}}, spec: {manualSelector: false, template: {spec: {restartPolicy: Never}}}}"),
		Entry("a Pod",
			"{apiVersion: v1, kind: Pod, metadata: {name: a, uid: u, finalizers: [batch.kubernetes.io/job-tracking]}, spec: {nodeName: far, hostname: a}}",
			"{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {hostname: a}}"),
		Entry("a Service",
			"{apiVersion: v1, kind: Service, metadata: {name: a, uid: u}, spec: {type: ClusterIP, clusterIP: 10.1.1.1, clusterIPs: [10.1.1.1]}}",
			"{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: ClusterIP}}"),
		Entry("a Node, but for its size",
			"{apiVersion: v1, kind: Node, metadata: {name: a, uid: u}, status: {allocatable: {cpu: 8}, conditions: [{type: Ready}]}}",
			"{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 8}}}"),
		Entry("a custom resource",
			"{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, resourceVersion: '3'}, status: {ok: true}}",
			"{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"),
	)

	DescribeTable("keep what their author wrote",
		func(manifest string) {
			Expect(applied(manifest)).To(ConsistOf(HaveField("Object", MatchYAML(manifest))))
		},
		Entry(nil, "{apiVersion: v1, kind: Pod, metadata: {generateName: a-, ownerReferences: [{name: b}]}, spec: {nodeName: node-0}}"),
		Entry(nil, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {ok: true}}"),
		Entry(nil, "{apiVersion: example.com/v1, kind: AllowList, metadata: {name: a}, spec: {}}"),
		Entry(nil, "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {manualSelector: true, selector: {matchLabels: {controller-uid: x}}}}"),
	)

	It("are blamed in their own file", func() {
		enter(files{
			"s.yaml": heading + "steps: [{apply: m.yaml}, {apply: m.yaml}]",
			"m.yaml": configMap + "\n---\napiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metdata: {name: a}",
		})
		Expect(mistakesIn(".")).To(ConsistOf(`m.yaml:8: items[0].metdata: unknown key "metdata"; did you mean "metadata"?`))
	})
})
