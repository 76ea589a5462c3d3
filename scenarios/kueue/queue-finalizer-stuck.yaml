# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: queue-finalizer-stuck
description: >
  A ClusterQueue is deleted while an admission to it is on its way, so Kueue keeps the finalizer. Then
  that write fails. The queue is empty now, and Kueue has to notice although no object changed.
source: https://github.com/kubernetes-sigs/kueue/pull/10821
tags: [kueue, finalizer, known-bug]

controllers:
  - use: kueue
    version: v0.17.8
    config:
      waitForPodsReady: {timeout: 5m}

variants:
  - name: fixed
  - name: affected
    controllers: [{use: kueue, version: v0.17.0}]
    reproduces: queue-gone
    instead:
      object: clusterqueue/two-cpus
      match: {metadata: {finalizers: [kueue.x-k8s.io/resource-in-use]}}
      cel: has(self.metadata.deletionTimestamp)

steps:
  - apply: manifests/two-cpu-queue.yaml
  - await: {object: localqueue/batch, condition: Active, within: 10s}
  - inject:
      name: slow-admission
      request: {from: kueue, verb: patch, resource: workloads/status}
      do: hold-request
      times: 1
  - apply: manifests/low-workload.yaml
  - await: {fault: slow-admission, within: 10s}

  - delete: {object: clusterqueue/two-cpus}
  # Kueue batches queue updates for a second. One that came after the failure would hide the bug.
  - keep: {object: clusterqueue/two-cpus, count: 1, for: 5s}
  - heal: {name: slow-admission, do: error, code: 500}

  - name: queue-gone
    await: {object: clusterqueue/two-cpus, count: 0, within: 30s}

never:
  - {name: quota-reserved, object: workload/low, condition: QuotaReserved}
