# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: podsready-backoff
description: >
  A Job's pods never become ready. Kueue evicts it a minute after each admission, requeues it after 10s
  and then after 20s, and deactivates it at the third timeout.
tags: [kueue, pods-ready]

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
  - {ready: false}

# Kueue counts from timestamps that are cut to whole seconds, so each wait may end up to a second early.
steps:
  - apply: [manifests/two-cpu-queue.yaml, manifests/two-pod-job.yaml]
  - await: {object: workloads, condition: Admitted, within: 10s}

  - name: first-timeout
    await: &timeout {object: workloads, condition: Evicted, reason: PodsReadyTimeout, notBefore: 58s, within: 62s}
  - await: {object: workloads, condition: Admitted=False, match: {status: {requeueState: {count: 1}}}, within: 5s}
  - expect: {object: job/pair, match: {spec: {suspend: true}}}
  - name: first-back-off
    await: {object: workloads, condition: Admitted, since: first-timeout, notBefore: 9s, within: 12s}

  - name: second-timeout
    await: *timeout
  - await: {object: workloads, condition: Admitted=False, match: {status: {requeueState: {count: 2}}}, within: 5s}
  - name: second-back-off
    await: {object: workloads, condition: Admitted, since: second-timeout, notBefore: 19s, within: 22s}

  - name: deactivated
    await: {object: workloads, cel: self.spec.active == false, notBefore: 58s, within: 62s}
  - await: {object: pods, count: 0, within: 10s}
  - keep: {object: job/pair, match: {spec: {suspend: true}}, for: 1m}
  - expect: {object: clusterqueue/two-cpus, match: {status: {reservingWorkloads: 0, pendingWorkloads: 0}}}

never:
  - {name: ready, object: workloads, condition: PodsReady}
