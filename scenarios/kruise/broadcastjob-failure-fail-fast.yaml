# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-failure-fail-fast
description: >
  With the failure policy FailFast, one failed pod fails the BroadcastJob. The running pod is deleted, and
  the third node never gets one.
tags: [kruise, failure-policy]

controllers:
  - use: kruise

pods:
  - {times: 1, run: 10s, exit: 1}
  - {run: forever}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        failurePolicy: {type: FailFast}
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - await: {object: pods, match: {status: {phase: Running}}, count: 2, within: 10s}
  - name: failed
    await:
      object: broadcastjob/sweep
      condition: Failed
      match: {status: {phase: failed, desired: 3, active: 0, succeeded: 0}}
      notBefore: 9s
      within: 15s
  - name: other-deleted
    await: {object: pods, count: 1, within: 10s}
  - keep: {object: pods, match: {status: {containerStatuses: [{state: {terminated: {exitCode: 1}}}]}}, for: 20s}

never:
  - {name: third-pod, request: {from: kruise, verb: create, resource: pods}, count: 3}
