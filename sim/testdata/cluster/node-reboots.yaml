apiVersion: lockstep/v1
kind: Scenario
name: node-reboots
description: The containers of a node that was switched off start again.
nodes: [{name: only}]
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: main, image: app}]}}
  - await: {object: pod/app, condition: Ready, within: 10s}
  - node: {name: only, state: poweredOff}
  - sleep: 1m
  - node: {name: only, state: up}
  - await: {object: pod/app, match: {status: {containerStatuses: [{restartCount: 1, lastState: {terminated: {exitCode: 255}}}]}}, within: 1m}
