# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-deadline-after-restart
description: >
  A BroadcastJob must fail at its deadline, also if Kruise restarts meanwhile. Kruise sets that timer only when
  it gives the job its start time, so after a restart the job runs on until some other event wakes it.
tags: [kruise, deadline, known-bug]

controllers:
  - use: kruise

variants:
  - name: undisturbed
  - name: restarted
    reproduces: deadline
    instead: {object: broadcastjob/sweep, match: {status: {phase: running, active: 3}}}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        completionPolicy: {type: Always, activeDeadlineSeconds: 60}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - await: {object: pods, match: {status: {phase: Running}}, count: 3, within: 10s}
  - restart: kruise
    only: [restarted]
  - name: deadline
    await: {object: broadcastjob/sweep, condition: Failed, within: 2m}
