# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: failed-delete-drops-finalizer
description: >
  A Workload loses its admission while its Job runs with the flavor's tolerations, so the two no longer match. Kueue stops the
  Job, removes the Workload's finalizer, and fails to delete it. The stopped Job matches again, so the Workload stays. It must
  get its finalizer back.
source: lockstep test --faults, on Kueue's own suite jobs/job
tags: [kueue, lost-retry, known-bug]

controllers:
  - use: kueue

variants:
  - name: undisturbed
  - name: affected
    reproduces: protected
    instead: {object: workloads, ownedBy: job/pair, count: 1}

steps:
  - apply: manifests/two-cpu-queue.yaml
  - patch: {object: resourceflavor/any-node, merge: {spec: {tolerations: [{key: spot, operator: Exists}]}}}
  - sleep: 1s
  - apply: manifests/two-pod-job.yaml
  - await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
  - inject: {name: failure, request: {from: kueue, verb: delete, resource: workloads}, do: error, code: 500, times: 1}
    only: [affected]
  - patch: {object: localqueue/batch, merge: {spec: {stopPolicy: Hold}}}
  - sleep: 1s
  # The write that says why it waits would make the removal of the finalizer conflict.
  - inject: {name: slow-status, request: {from: kueue, verb: patch, resource: workloads/status}, do: delay, by: 1s, times: 1}
  - patch: {object: workloads, ownedBy: job/pair, subresource: status, merge: {status: {admission: null, conditions: null}}}
  - await: {object: job/pair, match: {spec: {suspend: true}}, within: 10s}
  - sleep: 5s
  - name: protected
    await: {object: workloads, ownedBy: job/pair, match: {metadata: {finalizers: [kueue.x-k8s.io/resource-in-use]}}, within: 1m}
