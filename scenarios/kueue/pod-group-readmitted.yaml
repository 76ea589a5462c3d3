# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: pod-group-readmitted
description: >
  One pod of a group fails and nobody replaces it, so Kueue evicts the group. It cannot run until its
  replacements exist, and must not take quota before then.
source: https://github.com/kubernetes-sigs/kueue/issues/12656
tags: [kueue, pod-group, known-bug]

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

variants:
  - name: fixed
  - name: affected
    controllers: [{use: kueue, version: v0.17.0}]
    reproduces: stays-unreserved
    instead:
      object: workload/group
      match:
        status:
          requeueState: {count: 1}
          conditions:
            - {type: QuotaReserved, status: "True"}
            - {type: WaitingForReplacementPods, status: "True"}

x-member: &member
  apiVersion: v1
  kind: Pod
  metadata: &metadata
    name: member
    labels: {kueue.x-k8s.io/queue-name: batch, kueue.x-k8s.io/pod-group-name: group}
    annotations: {kueue.x-k8s.io/pod-group-total-count: "2"}
  spec:
    restartPolicy: Never
    containers: [{name: worker, image: worker, resources: {requests: {cpu: 1}}}]

steps:
  - apply: manifests/two-cpu-queue.yaml
  - {apply: *member, copies: 2}
  - await: {object: workload/group, condition: PodsReady, within: 15s}

  - exit: {object: pod/member-0, code: 1}
  - await: {object: workload/group, condition: WaitingForReplacementPods, within: 10s}
  - await: {object: workload/group, condition: Evicted, reason: PodsReadyTimeout, within: 70s}
  - await: {object: workload/group, condition: QuotaReserved=False, within: 10s}
  # The back-off is 10s.
  - name: stays-unreserved
    keep: {object: workload/group, condition: QuotaReserved=False, for: 1m}

  - apply: {<<: *member, metadata: {<<: *metadata, name: replacement}}
    copies: 2
  - name: runs-once-replaced
    await: {object: workload/group, condition: PodsReady, within: 30s}
