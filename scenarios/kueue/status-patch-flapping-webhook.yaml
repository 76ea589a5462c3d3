# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: status-patch-flapping-webhook
description: >
  The Workload webhook refuses half of its calls, and the seed picks which. In both patch modes Kueue
  must retry until the Job is admitted, ready and finished, and must not evict it.
source: https://github.com/kubernetes-sigs/kueue/pull/8063
tags: [kueue, status-patch, webhook]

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

steps:
  - apply: manifests/two-cpu-queue.yaml
  - await: {object: localqueue/batch, condition: Active, within: 10s}
  - inject: {name: flapping, webhook: vworkload.kb.io, do: refuse, probability: 0.5}

  - apply: manifests/two-pod-job.yaml
  - name: admitted
    await: {object: workloads, condition: Admitted, within: 2m}
  - name: pods-ready
    await: {object: workloads, condition: PodsReady, within: 2m}
  - exit: {object: pods, ownedBy: job/pair, code: 0}
  - name: same-conditions
    await:
      object: workloads
      match:
        status:
          conditions:
            - {type: QuotaReserved, status: "True"}
            - {type: Admitted, status: "True"}
            - {type: PodsReady, status: "True"}
            - {type: Finished, status: "True", reason: Succeeded}
      cel: size(self.status.conditions) == 4
      within: 2m
  - await: {object: clusterqueue/two-cpus, match: {status: {reservingWorkloads: 0}}, within: 10s}

never:
  - {name: evicted, object: workloads, condition: Evicted}
