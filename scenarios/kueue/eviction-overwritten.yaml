# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: eviction-overwritten
description: >
  Kueue writes an admission in the background, and may preempt the Workload before that write lands.
  The late admission then erases the eviction. Unless Kueue evicts again, it waits for an eviction that
  it will never see, and the preemptor waits with it.
source: https://github.com/kubernetes-sigs/kueue/issues/11480
tags: [kueue, preemption, known-bug]

controllers:
  - use: kueue
    version: v0.17.8
    config:
      waitForPodsReady: {timeout: 5m}

variants:
  - name: fixed
  - name: affected
    controllers: [{use: kueue, version: v0.17.0}]
    reproduces: evicted-again
    instead:
      object: workload/high
      condition: QuotaReserved=False
      cel: self.status.conditions.exists(c, c.message.contains("Pending the preemption of 1 workload"))

steps:
  - apply: manifests/two-cpu-queue.yaml
  - patch: {object: clusterqueue/two-cpus, merge: {spec: {preemption: {withinClusterQueue: LowerPriority}}}}
  - await: {object: localqueue/batch, condition: Active, within: 10s}

  - inject:
      name: slow-admission
      request: {from: kueue, verb: patch, resource: workloads/status, name: low}
      do: hold-request
      times: 1
  - apply: manifests/low-workload.yaml
  - await: {fault: slow-admission, within: 10s}

  # The scheduler waits for this answer, so it cannot look at "low" while the eviction is there to see.
  - inject:
      name: slow-eviction
      request:
        from: kueue
        resource: workloads/status
        name: low
        where: body.status.conditions.exists(c, c.type == "Evicted" && c.status == "True")
      do: hold-response
      times: 1
  - apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata: {name: high}
      spec:
        queueName: batch
        priority: 100
        podSets:
          - name: main
            count: 1
            template:
              spec:
                restartPolicy: Never
                containers: [{name: worker, image: worker, resources: {requests: {cpu: 2}}}]
  - await: {object: workload/low, condition: Evicted, reason: Preempted, within: 10s}

  - heal: slow-admission
  - name: eviction-erased
    await:
      object: workload/low
      condition: Admitted
      cel: '!self.status.conditions.exists(c, c.type == "Evicted")'
      within: 10s
  - sleep: 1s # for Kueue's cache to see that too
  - heal: slow-eviction

  - name: evicted-again
    await: {object: workload/low, condition: Evicted, reason: Preempted, within: 30s}
  # With no Job to stop, nothing else would give up the quota.
  - delete: {object: workload/low}
  - await: {object: workload/high, condition: Admitted, within: 10s}
