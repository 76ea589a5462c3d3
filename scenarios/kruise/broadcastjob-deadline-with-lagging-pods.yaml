# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-deadline-with-lagging-pods
description: >
  A BroadcastJob must fail at its deadline, also if Kruise sees its new pods 50ms late. While Kruise waits for
  them it asks to be woken in five minutes. The work queue keeps only the earliest timer, so a later deadline
  is forgotten.
tags: [kruise, deadline, stale-cache, known-bug]

controllers:
  - use: kruise

reproduces: deadline
instead: {object: broadcastjob/sweep, match: {status: {phase: running, active: 3}}}

steps:
  - inject: {name: lag, watch: {from: kruise, resource: pods}, do: delay, by: 50ms, for: 1s}
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        completionPolicy: {type: Always, activeDeadlineSeconds: 330}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - await: {object: pods, match: {status: {phase: Running}}, count: 3, within: 10s}
  - name: deadline
    await: {object: broadcastjob/sweep, condition: Failed, within: 6m}
