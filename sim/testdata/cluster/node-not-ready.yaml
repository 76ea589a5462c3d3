apiVersion: lockstep/v1
kind: Scenario
name: node-not-ready
description: A node that reports NotReady is tainted, and loses the taint when it recovers.
steps:
  - node: {name: node-1, state: notReady}
  - await: {object: node/node-1, condition: Ready=False, reason: KubeletNotReady, within: 5s}
  - await: {object: node/node-1, match: {spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]}}, within: 30s}
  - node: {name: node-1, state: up}
  - await: {object: node/node-1, condition: Ready, cel: "!has(self.spec.taints)", within: 30s}
