# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: preemption
description: >
  An urgent Job takes the quota of a running one, which is suspended, waits, and runs again afterwards.
tags: [kueue, preemption]

controllers:
  - use: kueue
    version: v0.17.8
    config:
      waitForPodsReady: {timeout: 5m}

variants:
  - name: server-side-apply
  - name: merge-patch
    controllers:
      - {use: kueue, config: {featureGates: {WorkloadRequestUseMergePatch: true}}}

pods:
  - {labels: {job-name: urgent}, run: 20s}

steps:
  - apply:
      - manifests/two-cpu-queue.yaml
      - {apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: high}, value: 100}
  - patch: {object: clusterqueue/two-cpus, merge: {spec: {preemption: {withinClusterQueue: LowerPriority}}}}
  - apply: manifests/two-pod-job.yaml
  - await: {object: workloads, ownedBy: job/pair, condition: PodsReady, within: 15s}

  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: urgent
        labels: {kueue.x-k8s.io/queue-name: batch, kueue.x-k8s.io/priority-class: high}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: worker, image: worker, resources: {requests: {cpu: 2}}}]
  - name: preempted
    await: {object: workloads, ownedBy: job/pair, condition: Preempted, reason: InClusterQueue, within: 5s}
  - name: urgent-admitted
    await: {object: workloads, ownedBy: job/urgent, condition: Admitted, within: 10s}
  - keep: {object: job/pair, match: {spec: {suspend: true}, status: {active: 0}}, for: 15s}

  - await: {object: job/urgent, condition: Complete, within: 15s}
  - name: resumed
    await: {object: job/pair, match: {spec: {suspend: false}, status: {ready: 2}}, within: 15s}
  - expect:
      object: workloads
      ownedBy: job/pair
      condition: Evicted=False
      match: {status: {schedulingStats: {evictions: [{reason: Preempted, count: 1}]}}}

never:
  - name: over-quota
    object: workloads
    condition: QuotaReserved
    cel: '!self.status.conditions.exists(c, c.type == "Finished")'
    count: 2
  - {name: urgent-evicted, object: workloads, ownedBy: job/urgent, condition: Evicted}
