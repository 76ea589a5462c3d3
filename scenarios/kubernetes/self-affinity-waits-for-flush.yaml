# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: self-affinity-waits-for-flush
description: >
  A pod must sit beside its own kind, and its only peer is on a cordoned node. Once that peer is gone, it may go
  anywhere. But the scheduler does not try it again until its periodic flush.
source: https://github.com/kubernetes/kubernetes/issues/141354
tags: [scheduler, affinity, known-bug]

reproduces: placed
instead: {object: pods, condition: PodScheduled=False, reason: Unschedulable}

steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: herd}
      spec:
        selector: {matchLabels: {app: herd}}
        template:
          metadata: {labels: {app: herd}}
          spec:
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {labelSelector: {matchLabels: {app: herd}}, topologyKey: kubernetes.io/hostname}
            containers: [{name: main, image: "busybox:1.36", command: [sh, -c, "sleep 2d"]}]
  - await: {object: pods, condition: Ready, as: old, within: 10s}
  - patch: {object: nodes, where: self.metadata.name == old.spec.nodeName, merge: {spec: {unschedulable: true}}}
  - sleep: 5s
  - delete: {object: $old}
  - await: {object: $old, count: 0, notBefore: 29s, within: 35s}
  - name: placed
    await: {object: pods, condition: PodScheduled, within: 4m}
