# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: failover-stale-quota
description: >
  A Job is deleted while it runs, and later the leader dies. The replica that takes over must have
  dropped the deleted Workload from its cache, or that Workload holds its quota for good.
source: https://github.com/kubernetes-sigs/kueue/issues/10495
tags: [kueue, leader-election, known-bug]

controllers:
  - {use: kueue, version: v0.17.8, replicas: 2}

variants:
  - name: fixed
  - name: affected
    controllers: [{use: kueue, version: v0.17.0}]
    reproduces: next-admitted
    instead:
      object: clusterqueue/two-cpus
      match:
        status:
          admittedWorkloads: 1
          pendingWorkloads: 1
          flavorsUsage: [{resources: [{name: cpu, total: "2"}]}]

steps:
  - apply: [manifests/two-cpu-queue.yaml, manifests/two-pod-job.yaml]
  - await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
  - delete: {object: job/pair}
  - await: {object: workloads, count: 0, within: 15s}
  - await: {object: clusterqueue/two-cpus, match: {status: {admittedWorkloads: 0}}, within: 10s}
  # A follower puts each reconcile off by 15s. One that came due after the election would hide the bug.
  - sleep: 20s

  - kill: kueue/leader
  - apply: manifests/next-job.yaml
  - name: new-leader-acts
    await: {object: workloads, ownedBy: job/next, count: 1, within: 1m}
  - name: next-admitted
    await: {object: workloads, ownedBy: job/next, condition: Admitted, within: 30s}
  - await: {object: job/next, match: {status: {ready: 1}}, within: 15s}
