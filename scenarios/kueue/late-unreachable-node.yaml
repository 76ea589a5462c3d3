# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: late-unreachable-node
description: >
  FailureRecoveryPolicy removes a terminating pod from an unreachable node, 60s after its deletion
  timestamp. Here the kubelet hangs first and the node drops out only after that moment, so Kueue has to
  look at the pod again when the taint comes.
source: https://github.com/kubernetes-sigs/kueue/pull/10500
tags: [kueue, node, known-bug]

# Several scenarios have exactly this entry, so that they share one boot.
controllers:
  - use: kueue
    version: v0.17.8
    config:
      integrations: {frameworks: [batch/job, pod]}
      featureGates: {FailureRecoveryPolicy: true}
      waitForPodsReady:
        timeout: 1m
        blockAdmission: true
        requeuingStrategy: {backoffBaseSeconds: 10, backoffLimitCount: 2}

variants:
  - name: fixed
  - name: affected
    controllers: [{use: kueue, version: v0.17.0}]
    reproduces: forced-to-fail
    instead:
      object: pod/stuck
      match: {status: {phase: Running}}
      cel: has(self.metadata.deletionTimestamp)

steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata:
        name: stuck
        annotations: {kueue.x-k8s.io/safe-to-forcefully-delete: "true"}
      spec:
        nodeName: node-0
        containers: [{name: worker, image: worker}]
  - await: {object: pod/stuck, condition: Ready, within: 10s}

  # The kubelet still renews its Lease, but never hears of the deletion.
  - inject: {name: hung-kubelet, watch: {from: kubelet, resource: pods}, do: freeze}
  - delete: {object: pod/stuck, gracePeriod: 1s}
  - name: spared-while-reachable
    keep: {object: pod/stuck, match: {status: {phase: Running}}, for: 65s}

  - node: {name: node-0, state: down}
  - await: {object: node/node-0, match: {spec: {taints: [{key: node.kubernetes.io/unreachable}]}}, within: 90s}
  - name: forced-to-fail
    await: {object: pod/stuck, condition: KueueFailureRecovery, match: {status: {phase: Failed}}, within: 90s}
  - await: {object: pod/stuck, count: 0, within: 10s}
