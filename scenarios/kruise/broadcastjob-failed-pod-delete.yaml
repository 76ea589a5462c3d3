# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-failed-pod-delete
description: >
  A BroadcastJob fails fast, and the deletion of its other pod fails. That pod must still be stopped. Kruise's
  Reconcile marks the job as failed all the same, and never looks at the pods of a finished job, so it runs on.
tags: [kruise, lost-retry, known-bug]

controllers:
  - use: kruise

nodes:
  - {name: node, count: 2}

reproduces: stopped
instead: {object: pods, match: {status: {phase: Running}}, count: 1}

steps:
  - apply: manifests/sweep.yaml
  - await: {object: pods, match: {status: {phase: Running}}, count: 2, within: 10s}
  - sleep: 1s
  # The failing pod's events may make Kruise try again at once, so the fault outlasts them.
  - inject: {name: outage, request: {from: kruise, verb: delete, resource: pods}, do: error, code: 500, for: 1s}
  - exit: {object: pods, limit: 1, code: 1}
  - await: {object: broadcastjob/sweep, condition: Failed, within: 10s}
  - name: stopped
    await: {object: pods, match: {status: {phase: Running}}, count: 0, within: 1m}
