# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-completion-always
description: >
  By default a BroadcastJob runs one pod on each node that it fits, and completes when they have ended.
  Without a TTL it stays, and ignores a node that joins afterwards.
tags: [kruise, completion-policy]

controllers:
  - use: kruise

nodes:
  - {name: node, count: 3}
  - name: reserved
    taints: [{key: dedicated, value: gpu, effect: NoSchedule}]

pods:
  - {run: 10s}

steps:
  - apply: manifests/sweep.yaml
  - name: defaulted
    expect:
      object: broadcastjob/sweep
      match: {spec: {completionPolicy: {type: Always}, failurePolicy: {type: FailFast}}}
  - await: {object: pods, match: {status: {phase: Running}}, count: 3, within: 10s}
  - expect: {object: pods, match: {spec: {nodeName: node-0}}, count: 1}
  - expect: {object: pods, match: {spec: {nodeName: node-1}}, count: 1}
  - expect: {object: pods, match: {spec: {nodeName: node-2}}, count: 1}
  - name: complete
    await:
      object: broadcastjob/sweep
      condition: Complete
      match: {status: {phase: completed, desired: 3, active: 0, succeeded: 3, failed: 0}}
      notBefore: 9s
      within: 15s

  - apply: {apiVersion: v1, kind: Node, metadata: {name: late}}
  - keep: {object: broadcastjob/sweep, condition: Complete, match: {status: {desired: 3}}, for: 30s}

never:
  - {name: extra-pod, object: pods, count: 4}
