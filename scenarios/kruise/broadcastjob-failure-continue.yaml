# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-failure-continue
description: >
  With the failure policy Continue, a BroadcastJob goes on to the other nodes after a pod fails, and
  completes. The failed pod is not replaced.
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
        failurePolicy: {type: Continue}
        parallelism: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - await: {object: broadcastjob/sweep, match: {status: {phase: running, active: 1, failed: 1}}, within: 15s}
  - name: complete
    await:
      object: broadcastjob/sweep
      condition: Complete
      match: {status: {phase: completed, active: 0, succeeded: 2, failed: 1}}
      within: 20s

never:
  - {name: failed, object: broadcastjob/sweep, condition: Failed}
  - {name: replaced, object: pods, count: 4}
