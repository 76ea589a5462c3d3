# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: pod-group-ready-too-early
description: >
  With fast admission, a group of three is admitted as soon as its first pod exists. The other two never
  come, so the group is not ready, and must give up its quota at the waitForPodsReady timeout.
source: https://github.com/kubernetes-sigs/kueue/issues/11595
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
    reproduces: ready-with-one-pod
    instead:
      object: workload/group
      condition: PodsReady
      reason: Started
      match: {spec: {podSets: [{count: 3}]}}

steps:
  - apply:
      - manifests/two-cpu-queue.yaml
      - apiVersion: v1
        kind: Pod
        metadata:
          name: first
          labels: {kueue.x-k8s.io/queue-name: batch, kueue.x-k8s.io/pod-group-name: group}
          annotations:
            kueue.x-k8s.io/pod-group-total-count: "3"
            kueue.x-k8s.io/pod-group-fast-admission: "true"
        spec:
          restartPolicy: Never
          containers: [{name: worker, image: worker, resources: {requests: {cpu: 500m}}}]
  - name: admitted
    await: {object: workload/group, condition: Admitted, within: 10s}
  - await: {object: pod/first, condition: Ready, within: 10s}
  - name: evicted
    await:
      {object: workload/group, condition: Evicted, reason: PodsReadyTimeout, since: admitted, notBefore: 58s, within: 65s}

never:
  - {name: ready-with-one-pod, object: workload/group, condition: PodsReady}
