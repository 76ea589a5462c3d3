# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-paused
description: >
  A paused BroadcastJob lets its running pod finish, and starts no other until it is resumed.
tags: [kruise, pause]

controllers:
  - use: kruise

pods:
  - {run: 10s}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        parallelism: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - await: {object: pods, match: {status: {phase: Running}}, count: 1, within: 10s}
  - patch: {object: broadcastjob/sweep, merge: {spec: {paused: true}}}
  - await: {object: broadcastjob/sweep, match: {status: {phase: paused, active: 1}}, within: 5s}
  - await: {object: broadcastjob/sweep, match: {status: {phase: paused, active: 0, succeeded: 1}}, within: 15s}
  - keep: {object: pods, count: 1, for: 30s}

  - patch: {object: broadcastjob/sweep, merge: {spec: {paused: false}}}
  - name: resumed
    await: {object: broadcastjob/sweep, match: {status: {phase: running, active: 1}}, within: 5s}
  - await: {object: broadcastjob/sweep, condition: Complete, match: {status: {succeeded: 3}}, within: 30s}

never:
  - {name: extra-pod, object: pods, count: 4}
