apiVersion: lockstep/v1
kind: Scenario
name: two-replicas
description: failover-stale-quota without the failover, on the affected Kueue.

controllers:
  - {use: kueue, version: v0.17.0, replicas: 2}

steps:
  - apply:
      - ../../../scenarios/kueue/manifests/two-cpu-queue.yaml
      - ../../../scenarios/kueue/manifests/two-pod-job.yaml
  - await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
  - delete: {object: job/pair}
  - await: {object: workloads, count: 0, within: 15s}
  - sleep: 20s
  - apply: ../../../scenarios/kueue/manifests/next-job.yaml
  - name: next-admitted
    await: {object: workloads, ownedBy: job/next, condition: Admitted, within: 30s}
