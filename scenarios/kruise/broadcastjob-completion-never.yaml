# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-completion-never
description: >
  With the completion policy Never, a BroadcastJob keeps running after its pods have succeeded, and runs on a
  node that joins later.
tags: [kruise, completion-policy]

controllers:
  - use: kruise

pods:
  - {run: 5s}

steps:
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        completionPolicy: {type: Never}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: sweeper}]
  - await: {object: broadcastjob/sweep, match: {status: {desired: 3, active: 0, succeeded: 3}}, within: 15s}
  - keep: {object: broadcastjob/sweep, match: {status: {phase: running}}, for: 30s}

  - apply: {apiVersion: v1, kind: Node, metadata: {name: late}}
  - name: runs-on-new-node
    await: {object: pods, match: {spec: {nodeName: late}, status: {phase: Succeeded}}, count: 1, within: 30s}
  - await:
      object: broadcastjob/sweep
      match: {status: {phase: running, desired: 4, active: 0, succeeded: 4}}
      within: 5s

never:
  - {name: complete, object: broadcastjob/sweep, condition: Complete}
  - {name: extra-pod, object: pods, count: 5}
