# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-failure-pause
description: >
  With the failure policy Pause, a failed pod pauses the BroadcastJob. Once that pod is deleted, its node gets
  another and the job completes.
tags: [kruise, failure-policy]

controllers:
  - use: kruise

pods:
  - {times: 1, run: 5s, exit: 1}
  - {run: 5s}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        failurePolicy: {type: Pause}
        parallelism: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - name: paused
    await: {object: broadcastjob/sweep, match: {status: {phase: paused, active: 0, failed: 1}}, within: 15s}
  - keep: {object: pods, count: 1, for: 30s}

  # Kruise pauses only the status, so there is no spec.paused to clear.
  - delete: {object: pods}
  - name: resumed
    await: {object: broadcastjob/sweep, match: {status: {phase: running, active: 1, failed: 0}}, within: 5s}
  - await: {object: broadcastjob/sweep, condition: Complete, match: {status: {succeeded: 3}}, within: 30s}

never:
  - {name: failed, object: broadcastjob/sweep, condition: Failed}
