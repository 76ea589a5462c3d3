# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: status-patch-conflict
description: >
  Kueue writes Workload status by server-side apply or, behind a gate, by merge patch. A third party sets
  a condition while the admission is on its way. The apply goes through; the merge patch gets 409 and is
  sent again. Both must end in the same conditions, the third party's among them.
source: https://github.com/kubernetes-sigs/kueue/pull/8063
tags: [kueue, status-patch, conflict]

controllers:
  - use: kueue
    version: v0.17.8
    config:
      waitForPodsReady: {timeout: 5m}

variants:
  - name: server-side-apply
  - name: merge-patch
    controllers:
      - {use: kueue, config: {featureGates: {WorkloadRequestUseMergePatch: true}}}

pods:
  - {run: 20s}

x-status-write: &status-write
  from: kueue
  verb: patch
  resource: workloads/status

steps:
  - apply: manifests/two-cpu-queue.yaml
  - await: {object: localqueue/batch, condition: Active, within: 10s}
  - inject:
      name: slow-admission
      request: {<<: *status-write, where: has(body.status.admission)}
      do: hold-request
      times: 1
  - apply: manifests/two-pod-job.yaml
  - await: {fault: slow-admission, within: 10s}
  - sleep: 1s # for Kueue's other writes to settle
  - patch:
      object: workloads
      condition: {type: Audited, status: "True", reason: Checked, message: Set by a third party}
  - heal: slow-admission

  - name: admitted
    await: {object: workloads, condition: Admitted, within: 5s}
  - only: [server-side-apply]
    expect: {request: {<<: *status-write, where: has(body.status.admission), code: 409}, count: 0}
  - only: [merge-patch]
    expect: {request: {<<: *status-write, where: has(body.status.admission), code: 409}, count: 1}

  # PodsReady and Finished name a resourceVersion in both modes.
  - inject: {name: rival-for-ready, request: *status-write, do: conflict, times: 2}
  - await: {object: workloads, condition: PodsReady, within: 10s}
  - inject: {name: rival-for-finished, request: *status-write, do: conflict, times: 2}
  - name: same-conditions
    await:
      object: workloads
      match:
        status:
          conditions:
            - {type: QuotaReserved, status: "True"}
            - {type: Admitted, status: "True"}
            - {type: PodsReady, status: "True"}
            - {type: Finished, status: "True", reason: Succeeded}
            - {type: Audited, status: "True"}
      cel: size(self.status.conditions) == 5
      within: 40s

never:
  - name: third-party-condition-lost
    object: workloads
    cel: >
      oldSelf.status.conditions.exists(c, c.type == "Audited") &&
      !self.status.conditions.exists(c, c.type == "Audited")
