# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-pod-after-completion
description: >
  A node joins just after a BroadcastJob has completed, and must get no pod. Kruise's Reconcile goes by its cache of
  jobs alone, so while that lags behind its own last write, it runs the finished job's pod there.
tags: [kruise, stale-cache, known-bug]

controllers:
  - use: kruise

nodes:
  - {name: first}

pods:
  - {run: 5s}

reproduces: extra-pod
instead: {object: broadcastjob/sweep, condition: Complete}

steps:
  - apply: manifests/sweep.yaml
  - await: {object: broadcastjob/sweep, match: {status: {active: 1}}, within: 10s}
  - sleep: 2s
  - inject: {name: lag, watch: {from: kruise, resource: broadcastjobs}, do: delay, by: 2s}
  - await: {object: broadcastjob/sweep, condition: Complete, within: 10s}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: late}}
  - sleep: 10s

never:
  - {name: extra-pod, object: pods, count: 2}
