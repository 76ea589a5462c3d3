# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: host-port-pods-pile-up
description: >
  Two replicas are pinned to one node and want the same host port. The kubelet rejects the second, and the
  ReplicaSet controller should slow down. It replaces each rejected pod at once instead, without end.
source: https://github.com/kubernetes/kubernetes/issues/120160
tags: [replicaset, backoff, known-bug]

reproduces: pile
instead:
  object: pods
  where: self.status.phase == "Failed"
  match: {status: {reason: NodePorts}}

steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: edge}
      spec:
        replicas: 2
        selector: {matchLabels: {app: edge}}
        template:
          metadata: {labels: {app: edge}}
          spec:
            nodeName: node-1
            hostNetwork: true
            containers: [{name: main, image: edge, ports: [{containerPort: 8088}]}]
  - sleep: 30s
never:
  - {name: pile, object: pods, match: {status: {phase: Failed}}, count: 100}
