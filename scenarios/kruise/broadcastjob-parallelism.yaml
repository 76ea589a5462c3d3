# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-parallelism
description: >
  A BroadcastJob covers five nodes, two at a time. A percentage counts the nodes, and is rounded up.
tags: [kruise, parallelism]

controllers:
  - use: kruise

nodes:
  - {name: node, count: 5}

pods:
  - {run: 10s}

variants:
  - name: number
  - name: percentage

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
    only: [number]
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        parallelism: 25%
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
    only: [percentage]
  - await: {object: broadcastjob/sweep, match: {status: {desired: 5, active: 2, succeeded: 0}}, within: 5s}
  - await: {object: broadcastjob/sweep, match: {status: {active: 2, succeeded: 2}}, within: 15s}
  - await: {object: broadcastjob/sweep, match: {status: {active: 1, succeeded: 4}}, within: 15s}
  - name: complete
    await: {object: broadcastjob/sweep, condition: Complete, match: {status: {succeeded: 5}}, within: 15s}

never:
  - {name: three-at-once, object: pods, cel: 'self.status.phase in ["Pending", "Running"]', count: 3}
  - {name: extra-pod, object: pods, count: 6}
