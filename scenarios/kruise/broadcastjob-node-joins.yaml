# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-node-joins
description: >
  A node that joins while a BroadcastJob runs gets a pod too, and the job waits for that pod.
tags: [kruise, nodes]

controllers:
  - use: kruise

steps:
  - apply: manifests/sweep.yaml
  - await: {object: pods, match: {status: {phase: Running}}, count: 3, within: 10s}

  - apply: {apiVersion: v1, kind: Node, metadata: {name: late}}
  - name: runs-on-new-node
    await: {object: pods, match: {spec: {nodeName: late}, status: {phase: Running}}, count: 1, within: 30s}
  - exit: {object: pods, where: self.spec.nodeName != "late", code: 0}
  - await: {object: broadcastjob/sweep, match: {status: {desired: 4, active: 1, succeeded: 3}}, within: 5s}
  - keep: {object: broadcastjob/sweep, match: {status: {phase: running}}, for: 10s}

  - exit: {object: pods, where: self.spec.nodeName == "late", code: 0}
  - await: {object: broadcastjob/sweep, condition: Complete, match: {status: {succeeded: 4}}, within: 5s}

never:
  - {name: extra-pod, object: pods, count: 5}
