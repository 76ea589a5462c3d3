# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: blocked-admission
description: >
  With blockAdmission, a Job that fits the quota still waits until the pods of the one before it are ready.
tags: [kueue, admission, pods-ready]

# Several scenarios have exactly this entry, so that they share one boot.
controllers:
  - use: kueue
    version: v0.17.8
    config:
      integrations: {frameworks: [batch/job, pod]}
      featureGates: {FailureRecoveryPolicy: true}
      waitForPodsReady:
        timeout: 1m
        blockAdmission: true
        requeuingStrategy: {backoffBaseSeconds: 10, backoffLimitCount: 2}

pods:
  - {labels: {job-name: pair}, start: 30s}

steps:
  - apply: manifests/two-cpu-queue.yaml
  - name: room-for-both
    patch:
      object: clusterqueue/two-cpus
      json: [{op: replace, path: /spec/resourceGroups/0/flavors/0/resources/0/nominalQuota, value: 4}]
  - apply: manifests/two-pod-job.yaml
  - await: {object: workloads, ownedBy: job/pair, condition: Admitted, within: 10s}

  - apply: manifests/next-job.yaml
  - name: blocked
    await: {object: workloads, ownedBy: job/next, condition: QuotaReserved=False, reason: Waiting, within: 5s}
  - await: {object: workloads, ownedBy: job/pair, condition: PodsReady, notBefore: 25s, within: 40s}
  - name: unblocked
    await: {object: workloads, ownedBy: job/next, condition: Admitted, within: 5s}
  - await: {object: workloads, condition: PodsReady, count: 2, within: 10s}

never:
  - name: two-starting-at-once
    object: workloads
    condition: Admitted
    cel: '!self.status.conditions.exists(c, c.type == "PodsReady" && c.status == "True")'
    count: 2
  - {name: evicted, object: workloads, condition: Evicted}
