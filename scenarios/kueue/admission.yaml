# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: admission
description: >
  Two Jobs each need the whole quota. The second stays suspended, with no pods, until the first finishes.
tags: [kueue, admission]

controllers:
  - use: kueue
    version: v0.17.8
    config:
      waitForPodsReady: {timeout: 5m}

pods:
  - {run: 30s}

steps:
  - apply: [manifests/two-cpu-queue.yaml, manifests/two-pod-job.yaml]
  - name: admitted
    await:
      object: workloads
      ownedBy: job/pair
      condition: Admitted
      match:
        status:
          admission:
            clusterQueue: two-cpus
            podSetAssignments: [{count: 2, flavors: {cpu: any-node}, resourceUsage: {cpu: "2"}}]
      within: 10s
  - await: {object: job/pair, match: {spec: {suspend: false}, status: {ready: 2}}, within: 10s}

  - apply: manifests/next-job.yaml
  - await: {object: workloads, ownedBy: job/next, condition: QuotaReserved=False, reason: Pending, within: 10s}
  - await: {object: localqueue/batch, match: {status: {admittedWorkloads: 1, pendingWorkloads: 1}}, within: 10s}
  - keep: {object: job/next, match: {spec: {suspend: true}, status: {active: 0}}, for: 20s}

  - await: {object: workloads, ownedBy: job/pair, condition: Finished, reason: Succeeded, within: 20s}
  - name: next-admitted
    await: {object: workloads, ownedBy: job/next, condition: Admitted, within: 5s}
  - await: {object: job/next, condition: Complete, within: 40s}
  - await: {object: clusterqueue/two-cpus, match: {status: {admittedWorkloads: 0, pendingWorkloads: 0}}, within: 10s}

never:
  - {name: over-quota, object: pods, match: {status: {phase: Running}}, count: 3}
  - {name: evicted, object: workloads, condition: Evicted}
