# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-restart-limit
description: >
  A pod that restarts in place counts as failed once it has restarted more often than restartLimit.
tags: [kruise, failure-policy]

controllers:
  - use: kruise

nodes:
  - {name: worker}

pods:
  - {run: 5s, exit: 1}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        failurePolicy: {type: FailFast, restartLimit: 2}
        template:
          spec:
            restartPolicy: OnFailure
            containers: [{name: main, image: sweeper}]
  - await: {object: pods, match: {status: {containerStatuses: [{restartCount: 2}]}}, within: 40s}
  - keep: {object: broadcastjob/sweep, match: {status: {phase: running, active: 1, failed: 0}}, for: 20s}
  - await: {object: pods, match: {status: {containerStatuses: [{restartCount: 3}]}}, within: 15s}
  - name: failed
    await: {object: broadcastjob/sweep, condition: Failed, match: {status: {active: 0, failed: 1}}, within: 5s}

never:
  - {name: replaced, object: pods, count: 2}
