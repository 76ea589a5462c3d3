# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: deployment-stuck-on-stale-annotation
description: >
  A Deployment and its ReplicaSet are scaled at the same moment, and later the Deployment gets a new image. A
  rollout should start. But the ReplicaSet has the right size and a stale desired-replicas annotation, so the
  controller takes every sync for a scaling event.
source: https://github.com/kubernetes/kubernetes/pull/138840
tags: [deployment, known-bug]

reproduces: rolled-out
instead: {object: replicasets, count: 1}
variants: [{name: affected}, {name: control, reproduces: ""}]

steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: front}
      spec:
        replicas: 3
        selector: {matchLabels: {app: front}}
        template:
          metadata: {labels: {app: front}}
          spec: {containers: [{name: main, image: "front:1"}]}
  - await: {object: deployment/front, match: {status: {availableReplicas: 3}}, within: 20s}
  # The steps stand in for the race: both are scaled before the controller looks. The control scales only the Deployment.
  - kill: kube-controller-manager
  - patch: {object: deployment/front, subresource: scale, merge: {spec: {replicas: 2}}}
  - patch: {object: replicasets, subresource: scale, merge: {spec: {replicas: 2}}}
    only: [affected]
  - start: kube-controller-manager
  - sleep: 40s
  - patch: {object: deployment/front, strategic: {spec: {template: {spec: {containers: [{name: main, image: "front:2"}]}}}}}
  - name: rolled-out
    await: {object: pods, match: {spec: {containers: [{image: "front:2"}]}}, within: 3m}
