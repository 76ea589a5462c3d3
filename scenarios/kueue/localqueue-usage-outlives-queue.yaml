# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: localqueue-usage-outlives-queue
description: >
  A ClusterQueue in use is removed by force. Its LocalQueue must then count nothing. Two handlers get that event: one
  drops the queue from the scheduler's cache, and one has the LocalQueue's counts copied from there. If the first is
  late, the old counts stay.
source: https://github.com/kubernetes-sigs/kueue/pull/13708
tags: [kueue, status, race, known-bug]

# Three of the first eight seeds miss the race.
seed: 4

controllers:
  - use: kueue

variants:
  - name: no-stalls
  - name: affected
    reproduces: usage-cleared
    instead:
      object: localqueue/batch
      condition: Active=False
      reason: ClusterQueueDoesNotExist
      match: {status: {admittedWorkloads: 1}}

steps:
  - apply: [manifests/two-cpu-queue.yaml, manifests/low-workload.yaml]
  - await: {object: workload/low, condition: Admitted, within: 10s}
  - await: {object: localqueue/batch, match: {status: {admittedWorkloads: 1}}, within: 10s}
  - sleep: 2s

  # Kueue gets these events all at once. The first handler takes far more locks for each, so stalls make it fall behind.
  - inject: {name: lag, watch: {from: kueue, resource: clusterqueues}, do: freeze}
  - apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: spare, labels: {role: spare}}, spec: {}}
    copies: 100
  - patch: {object: clusterqueues, merge: {metadata: {finalizers: null}}}
  - delete: {object: clusterqueues, labels: {role: spare}, collection: true}
  - delete: {object: clusterqueue/two-cpus}
  - stall: {process: kueue, for: 10s}
    only: [affected]
  - heal: lag
  - name: usage-cleared
    await:
      object: localqueue/batch
      condition: Active=False
      reason: ClusterQueueDoesNotExist
      match: {status: {admittedWorkloads: 0, reservingWorkloads: 0}}
      within: 20s
