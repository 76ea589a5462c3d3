# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-failed-status-write
description: >
  The write that completes a BroadcastJob fails, and must be tried again. Kruise's updateJobStatus overwrites
  that error with the result of reading the job from its cache, so the job stays running with no pod left to run.
tags: [kruise, lost-retry, known-bug]

controllers:
  - use: kruise

nodes:
  - {name: only}

pods:
  - {run: 5s}

reproduces: complete
instead: {object: broadcastjob/sweep, match: {status: {phase: running, active: 1}}}

steps:
  - apply: manifests/sweep.yaml
  - await: {object: pods, match: {status: {phase: Running}}, within: 10s}
  # A later event of the pod would wake Kruise and hide the bug, so the fault covers them all.
  - inject:
      name: outage
      request: {from: kruise, verb: update, resource: broadcastjobs/status, where: body.status.phase == "completed"}
      do: error
      code: 500
  - await: {fault: outage, within: 10s}
  - sleep: 1s
  - heal: outage
  - name: complete
    await: {object: broadcastjob/sweep, condition: Complete, within: 1m}
