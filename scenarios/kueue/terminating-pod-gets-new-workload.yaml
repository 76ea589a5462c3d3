# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: terminating-pod-gets-new-workload
description: >
  A pod is terminating on a node that does not answer, and its Workload has been deleted. That should stay gone.
  After a restart, Kueue makes a new one.
source: https://github.com/kubernetes-sigs/kueue/issues/15148
tags: [kueue, restart, known-bug]

controllers:
  - use: kueue
    config: {integrations: {frameworks: [batch/job, pod]}}
nodes: [{name: only}]
reproduces: stays-gone
instead: {object: workloads, count: 1}

steps:
  - apply:
      - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: plain}}
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: pool}
        spec:
          namespaceSelector: {}
          resourceGroups: [{coveredResources: [cpu], flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]}]
      - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: line}, spec: {clusterQueue: pool}}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: task
          labels: {kueue.x-k8s.io/queue-name: line, kueue.x-k8s.io/pod-group-name: task}
          annotations: {kueue.x-k8s.io/pod-group-total-count: "1"}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: work, resources: {requests: {cpu: 1}}}]
  - await: {object: pod/task, condition: Ready, within: 20s}
  - node: {name: only, state: down}   # stands in for a teardown that hangs
  - delete: {object: pod/task}
  - delete: {object: workloads}
  - await: {object: workloads, count: 0, within: 1m}
  - keep: {object: workloads, count: 0, for: 70s}   # Kueue waits twice the grace period
  - restart: kueue
  - name: stays-gone
    keep: {object: workloads, count: 0, for: 1m}
