apiVersion: lockstep/v1
kind: Scenario
name: node-of-a-pod
description: A node step takes a remembered Node, or the node of a remembered Pod.
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: main, image: app}]}}
  - await: {object: pod/app, condition: Ready, as: app, within: 10s}
  - expect: {object: nodes, where: self.metadata.name == app.spec.nodeName, as: host}
  - node: {name: $host, state: down}
  - await: {object: pod/app, condition: Ready=False, within: 2m}
  - node: {name: $app, state: up}
  - await: {object: pod/app, condition: Ready, within: 1m}
