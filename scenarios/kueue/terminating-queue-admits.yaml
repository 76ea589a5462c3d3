# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: terminating-queue-admits
description: >
  A deleted ClusterQueue that is still in use must admit nothing more, also after Kueue restarts. Only the queue's
  Reconcile marks it as terminating in the scheduler's cache, and a replica that does not lead yet puts that off for
  15s. So the new leader's scheduler comes first, and takes the queue for an active one.
tags: [kueue, leader-election, known-bug]

controllers:
  - use: kueue

variants:
  - name: undisturbed
  - name: restarted
    reproduces: admitted-late
    instead: {object: clusterqueue/two-cpus, cel: has(self.metadata.deletionTimestamp)}

steps:
  - apply: [manifests/two-cpu-queue.yaml, manifests/two-pod-job.yaml]
  - await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
  - name: room-for-more
    patch:
      object: clusterqueue/two-cpus
      json: [{op: replace, path: /spec/resourceGroups/0/flavors/0/resources/0/nominalQuota, value: 4}]
  - delete: {object: clusterqueue/two-cpus}
  - sleep: 1s
  - apply: manifests/low-workload.yaml
  - await: {object: workload/low, condition: QuotaReserved=False, within: 10s}

  - restart: kueue
    only: [restarted]
  - sleep: 45s

never:
  - {name: admitted-late, object: workload/low, condition: QuotaReserved}
