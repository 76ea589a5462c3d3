apiVersion: lockstep/v1
kind: Scenario
name: podsready
description: podsready-webhook-outage without the outage, on the Kueue that does not retry.

controllers:
  - use: kueue
    version: v0.17.8
    patch: ../../../scenarios/kueue/patches/podsready-no-retry.patch
    config:
      waitForPodsReady: {timeout: 5m}

pods:
  - {start: 5s}

steps:
  - apply:
      - ../../../scenarios/kueue/manifests/two-cpu-queue.yaml
      - ../../../scenarios/kueue/manifests/two-pod-job.yaml
  - name: admitted
    await: {object: workloads, ownedBy: job/pair, condition: Admitted, within: 10s}
  - await: {object: workloads, ownedBy: job/pair, condition: PodsReady=False, within: 10s}
  - await: {object: pods, ownedBy: job/pair, count: 2, within: 10s}
  - name: job-ready
    await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
  - name: pods-ready
    await: {object: workloads, ownedBy: job/pair, condition: PodsReady, within: 1m}

never:
  - {name: evicted, object: workloads, condition: Evicted}
