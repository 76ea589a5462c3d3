# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: terminating-queue-status
description: >
  A running Job keeps a deleted ClusterQueue alive. Meanwhile the queue's status must say that it is
  terminating, and go on counting its Workloads.
source: https://github.com/kubernetes-sigs/kueue/pull/13680
tags: [kueue, finalizer, known-bug]

controllers:
  - use: kueue
    version: v0.17.8
    config:
      waitForPodsReady: {timeout: 5m}

variants:
  - name: fix-applied
    description: This is v0.17.8 with the fix patched in, standing in for the releases that have it.
    controllers:
      - {use: kueue, patch: patches/terminating-queue-status.patch}
  - name: affected
    reproduces: status-follows
    instead: {object: clusterqueue/two-cpus, condition: Active, match: {status: {pendingWorkloads: 1}}}

steps:
  - apply: [manifests/two-cpu-queue.yaml, manifests/two-pod-job.yaml]
  - await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
  - apply: manifests/next-job.yaml
  - await: {object: clusterqueue/two-cpus, match: {status: {admittedWorkloads: 1, pendingWorkloads: 1}}, within: 10s}

  - delete: {object: clusterqueue/two-cpus}
  - delete: {object: job/next}
  - await: {object: workloads, count: 1, within: 15s}
  - name: status-follows
    await:
      object: clusterqueue/two-cpus
      condition: Active=False
      reason: Terminating
      match: {status: {admittedWorkloads: 1, pendingWorkloads: 0}}
      within: 30s

  - exit: {object: pods, ownedBy: job/pair, code: 0}
  - await: {object: clusterqueue/two-cpus, count: 0, within: 15s}
