# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-failed-ttl-delete
description: >
  The deletion of a BroadcastJob whose time to live is over fails once, and must be tried again. Kruise's Reconcile
  logs that error and returns none, so the job stays.
tags: [kruise, lost-retry, known-bug]

controllers:
  - use: kruise

reproduces: deleted
instead: {object: broadcastjob/sweep, condition: Complete}

steps:
  - inject: {name: hiccup, request: {from: kruise, verb: delete, resource: broadcastjobs}, do: error, code: 500, times: 1}
  - apply:
      apiVersion: apps.kruise.io/v1beta1
      kind: BroadcastJob
      metadata: {name: sweep}
      spec:
        completionPolicy: {type: Always, ttlSecondsAfterFinished: 5}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: ["true"]}]
  - await: {fault: hiccup, within: 20s}
  - name: deleted
    await: {object: broadcastjob/sweep, count: 0, within: 1m}
