# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: status-patch-latency
description: >
  Kueue's status writes take 2s to arrive and its view of Workloads is 3s old, so it often writes from a
  stale copy. In both patch modes two Jobs must run one after the other and end in the same conditions.
source: https://github.com/kubernetes-sigs/kueue/pull/8063
tags: [kueue, status-patch, latency]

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
  - {run: 40s}

steps:
  - apply: manifests/two-cpu-queue.yaml
  - await: {object: localqueue/batch, condition: Active, within: 10s}
  - inject: {name: slow-writes, request: {from: kueue, resource: workloads/status}, do: delay, by: 2s}
  - inject: {name: stale-cache, watch: {from: kueue, resource: workloads}, do: delay, by: 3s}

  - apply: manifests/two-pod-job.yaml
  - name: admitted
    await: {object: workloads, ownedBy: job/pair, condition: Admitted, notBefore: 5s, within: 30s}
  - apply: manifests/next-job.yaml
  - name: pods-ready
    await: {object: workloads, ownedBy: job/pair, condition: PodsReady, within: 30s}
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
      count: 2
      within: 3m

never:
  - {name: over-quota, object: pods, match: {status: {phase: Running}}, count: 3}
  - {name: evicted, object: workloads, condition: Evicted}
