# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-command-exits
description: >
  The BroadcastJob of broadcastjob-deadline, with a command that exits. It completes long before its
  deadline, which is what the reporter expected, and is removed after its TTL.
source: https://github.com/openkruise/kruise/issues/1704
tags: [kruise, deadline]

controllers:
  - use: kruise

nodes:
  - {name: worker, count: 1, labels: {node-role.kubernetes.io/worker: "true"}}
  - {name: infra, count: 1}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1alpha1
      kind: BroadcastJob
      metadata: {name: preheat}
      spec:
        completionPolicy: {type: Always, activeDeadlineSeconds: 1800, ttlSecondsAfterFinished: 30}
        failurePolicy: {type: FailFast, restartLimit: 3}
        parallelism: 20
        template:
          spec:
            restartPolicy: Never
            nodeSelector: {node-role.kubernetes.io/worker: "true"}
            containers: [{name: preheat, image: nginx, command: [sh, -c, echo pulled]}]
  - name: complete
    await:
      object: broadcastjob/preheat
      condition: Complete
      match: {status: {phase: completed, desired: 1, succeeded: 1, failed: 0}}
      within: 15s
  - name: ttl
    await: {object: broadcastjob/preheat, count: 0, notBefore: 28s, within: 40s}
  - await: {object: pods, count: 0, within: 40s}

never:
  - {name: failed, object: broadcastjob/preheat, condition: Failed}
  - {name: on-infra, object: pods, match: {spec: {nodeName: infra-0}}}
